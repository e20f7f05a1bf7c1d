"""Finding image files."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from radscribe.imaging.formats import IMAGE_SUFFIXES, is_dicom

__all__ = ["find_images", "is_dicom"]


def find_images(paths: Iterable[Path]) -> list[Path]:
    """Files as given, even missing ones, and the images below each folder, sorted. Each is listed once."""
    found: dict[Path, Path] = {}
    for path in paths:
        for file in sorted(_images_below(path)) if path.is_dir() else [path]:
            found.setdefault(file.absolute(), file)
    return list(found.values())


def _images_below(folder: Path) -> Iterator[Path]:
    visited = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        real = os.path.realpath(parent)
        if real in visited:
            folders.clear()
            continue
        visited.add(real)
        # Hidden entries include the `._scan.png` companions that macOS adds to every copy and archive.
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for file in (Path(parent, name) for name in names if not name.startswith(".")):
            if file.suffix.lower() in IMAGE_SUFFIXES or (file.is_file() and is_dicom(file)):
                yield file
