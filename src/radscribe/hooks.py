"""Checks made before any node runs."""


class ProjectHooks:
    pass
