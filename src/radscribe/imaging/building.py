"""Preparing a corpus's views and laying them out as an image store."""

import json
import logging
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import numpy as np

from radscribe.core.errors import RadscribeError
from radscribe.core.fingerprint import fingerprint
from radscribe.core.parts import cut, write_parts
from radscribe.core.storage import link_file, replacing, write_json
from radscribe.imaging.decoding import decode_image
from radscribe.imaging.levels import Remark
from radscribe.imaging.preprocessing import prepare_view
from radscribe.imaging.settings import ImageSettings
from radscribe.imaging.store import INDEX_FILE, STORE_FORMAT, ImageStore
from radscribe.imaging.view_cache import PackedView, ViewCache, open_view_cache, pack, stamp_of
from radscribe.imaging.workers import map_files, map_views

logger = logging.getLogger(__name__)


def prepare_views(paths: Sequence[Path], settings: ImageSettings, cache: Path) -> dict[Path, str]:
    """Cache the plain view of each new or changed file. Returns the problem of each bad file."""
    distinct = dict.fromkeys(paths)
    problems = {}
    with open_view_cache(cache, settings) as views:
        new = views.refresh(distinct)
        if new:
            logger.info("Decoding %d images; %d are already prepared.", len(new), len(distinct) - len(new))
        prepare = partial(_prepare_file, settings=replace(settings, clahe=False))
        for path, result in map_files(prepare, new, "Preparing images"):
            if isinstance(result, RadscribeError):
                problems[path] = str(result)
            else:
                views.add(path, *result)
    return problems


def remarks_on(paths: Sequence[Path], settings: ImageSettings, cache: Path) -> dict[Path, Remark]:
    """The blank and the otherwise odd among files that `prepare_views` has seen."""
    with open_view_cache(cache, settings) as views:
        return views.remarks(paths)


def build_store(studies: Mapping[str, Sequence[Path]], settings: ImageSettings, cache: Path) -> ImageStore:
    """The store of these studies' views. It takes the place of the cache's last store of the same variant."""
    files = [path for paths in studies.values() for path in paths]
    if problems := prepare_views(files, settings, cache):
        raise RadscribeError("\n".join(problems.values()))
    with open_view_cache(cache, settings) as views:
        digests = iter(views.digests(files))
        listed = {study_id: [next(digests) for _ in paths] for study_id, paths in studies.items()}
        plain = _lay_out(listed, replace(settings, clahe=False), views)
    return equalise_store(plain, cache) if settings.clahe else plain


def equalise_store(plain: ImageStore, cache: Path) -> ImageStore:
    """The CLAHE store of a plain one. It needs none of the corpus's files."""
    settings = replace(plain.settings, clahe=True)
    with open_view_cache(cache, settings) as views:
        held = views.equalised()
        new = {digest: row for row, digest in enumerate(plain.digests) if digest not in held}
        if new:
            logger.info("Applying CLAHE to %d views.", len(new))
        pixels = map(plain.checked_view, new.values())
        made = map_views(partial(_equalise, settings=settings), pixels, len(new), "Applying CLAHE")
        for view, digest in zip(made, new, strict=True):
            views.add_equalised(digest, view)
            held[digest] = view.digest
        views.commit()
        listed = {study: [held[digest] for digest in plain.view_digests(study)] for study in plain.rows}
        return _lay_out(listed, settings, views)


def _prepare_file(path: Path, settings: ImageSettings) -> tuple[str | None, PackedView, Remark | None]:
    # Taken first, so that a file which changes while it is read is decoded again next time.
    stamp = stamp_of(path)
    image = decode_image(path)
    return stamp, pack(prepare_view(image.pixels, settings)), image.remark


def _equalise(view: np.ndarray, settings: ImageSettings) -> PackedView:
    # A plain view has its size already, so this gives what preparing the file with CLAHE would.
    return pack(prepare_view(view, settings))


def _lay_out(studies: Mapping[str, list[str]], settings: ImageSettings, views: ViewCache) -> ImageStore:
    """`studies` has the digests of each one's views."""
    ids, places = list(studies), views.places()
    parts = (
        json.dumps([[study, [[digest, *places[digest]] for digest in studies[study]]] for study in ids[part]])
        for part in cut(ids)
    )
    content = fingerprint(settings, list(studies.items()))
    packs = sorted({places[digest].pack for digests in studies.values() for digest in digests})
    variant = "clahe" if settings.clahe else "plain"
    folder = views.folder.with_name(f"{variant}-{fingerprint(content, packs)}")
    if not folder.exists():
        with replacing(folder) as draft:
            earlier = next(folder.parent.glob(f"{variant}-*"), None)
            names = write_parts(draft, map(str.encode, parts), ".json", earlier)
            for name in packs:
                link_file(views.folder / name, draft / name)
            index = {"format": STORE_FORMAT, "settings": asdict(settings), "content": content, "parts": names}
            write_json(draft / INDEX_FILE, index)
    # This also takes in what a killed run left half written. Published stores keep their own links.
    for other in folder.parent.glob(f"*{variant}-*"):
        if other != folder:
            shutil.rmtree(other, ignore_errors=True)
    return ImageStore(folder)
