"""The `radscribe` command, one file per subcommand. Each imports its libraries only when it runs."""

from typing import Any


def __getattr__(name: str) -> Any:
    """Kedro looks here for `cli`, the project's own versions of its commands."""
    if name != "cli":
        raise AttributeError(name)
    from radscribe.cli.kedro_run import cli

    return cli
