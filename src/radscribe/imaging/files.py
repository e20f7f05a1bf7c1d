"""Finding image files."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from radscribe.imaging.formats import IMAGE_SUFFIXES, is_dicom

__all__ = ["find_images", "group_by_study", "is_dicom"]


def find_images(paths: Iterable[Path]) -> list[Path]:
    """Files as given, even missing ones, and the images below each folder, sorted. Each is listed once."""
    found: dict[Path, Path] = {}
    for path in paths:
        for file in sorted(_images_below(path)) if path.is_dir() else [path]:
            found.setdefault(file.absolute(), file)
    return list(found.values())


def group_by_study(paths: Sequence[Path]) -> dict[str, list[Path]]:
    """The views of each study among these files and folders, under an id made from its first file's name.

    DICOM files that share a study UID are one study. Any other image, and any bad file, is a study alone.
    """
    # Imported here because the choice of views, which the corpus readers share, needs this module.
    from radscribe.imaging.grouping import group_files, name_files

    studies = group_files(find_images(paths), named=set(paths))
    return dict(zip(name_files([views[0] for views in studies]), studies, strict=True))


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
