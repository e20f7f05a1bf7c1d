"""A CLAHE store that is built when it is first read, because most suites never train on one."""

import os
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from radscribe.core.fingerprint import fingerprint
from radscribe.core.storage import link_folder, replacing, write_json
from radscribe.imaging.building import equalise_store
from radscribe.imaging.preprocessing import prepare_view
from radscribe.imaging.store import INDEX_FILE, STORE_FORMAT, ImageStore, PackedPixels
from radscribe.imaging.view_cache import images_lock, open_view_cache

_PLAIN, _BUILT = "plain", "built"


class DeferredStore(ImageStore):
    """The CLAHE views of a plain store. `settings`, `rows` and `views` answer without building it.

    Published, its folder holds `plain/`, and later `built/`. Its index names the corpus's cache.
    """

    def __init__(self, plain: ImageStore, cache: Path, home: Path | None = None) -> None:
        self._plain, self._cache, self._home = plain, cache, home
        self.settings = replace(plain.settings, clahe=True)

    @property
    def _is_built(self) -> bool:
        return "_built" in vars(self) or bool(self._home and (self._home / _BUILT).exists())

    @property
    def is_prepared(self) -> bool:
        """Whether every view has been through CLAHE, so that building the store would only link files."""
        if self._is_built:
            return True
        with open_view_cache(self._cache, self.settings) as views:
            return views.equalised().keys() >= set(self._plain.digests)

    @property
    def folder(self) -> Path:
        return self._built.folder

    @property
    def content(self) -> str:
        return fingerprint(self._plain.content, self.settings)

    @cached_property
    def rows(self) -> dict[str, list[int]]:
        return self._built.rows if self._is_built else self._plain.rows

    def views(self, study_id: str) -> np.ndarray:
        if self._is_built:
            return super().views(study_id)
        return np.stack([prepare_view(view, self.settings) for view in self._plain.views(study_id)])

    def publish(self, target: Path) -> None:
        with replacing(target) as draft:
            self._plain.publish(draft / _PLAIN)
            cache = Path(os.path.relpath(self._cache, target)).as_posix()
            write_json(
                draft / INDEX_FILE,
                {"format": STORE_FORMAT, "settings": asdict(self.settings), "cache": cache},
            )

    @cached_property
    def _listing(self) -> tuple[dict[str, list[int]], list[str], np.ndarray | PackedPixels]:
        return self._built.rows, self._built.digests, self._built.pixels

    @cached_property
    def _built(self) -> ImageStore:
        if self._home is None:
            return equalise_store(self._plain, self._cache)
        if not self._is_built:
            with images_lock(self._cache):
                if not self._is_built:
                    link_folder(equalise_store(self._plain, self._cache).folder, self._home / _BUILT)
        return ImageStore(self._home / _BUILT)


def open_store(folder: Path) -> ImageStore:
    """A published store of either kind. Opening it builds nothing."""
    store = ImageStore(folder)
    if "cache" not in store.index:
        return store
    cache = Path(os.path.normpath(folder / store.index["cache"]))
    return DeferredStore(ImageStore(folder / _PLAIN), cache, folder)
