"""Cutting a long list into parts, so that adding or dropping a row leaves the other parts as they were."""

import hashlib
import zlib
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path

from radscribe.core.storage import link_file

_MEAN_LENGTH = 1024
_LEAST_LENGTH = 128


def cut(keys: Sequence[str]) -> list[slice]:
    """A part starts where a key's hash says so. At a fixed count, an edit would move every later start."""
    starts = [0]
    for place, key in enumerate(keys):
        hashed = zlib.crc32(key.encode(errors="replace"))
        if hashed % _MEAN_LENGTH == 0 and place - starts[-1] >= _LEAST_LENGTH:
            starts.append(place)
    return [slice(*ends) for ends in pairwise([*starts, len(keys)])]


def write_parts(folder: Path, contents: Iterable[bytes], suffix: str, earlier: Path | None) -> list[str]:
    """Write a file for each part, and give their names, which sort in order.

    A part that the folder `earlier` holds too becomes a hard link to that.
    """
    held = {path.name.partition("-")[2]: path for path in earlier.glob(f"*-*{suffix}")} if earlier else {}
    folder.mkdir(exist_ok=True)
    names = []
    for number, content in enumerate(contents):
        name = hashlib.sha256(content).hexdigest()[:24] + suffix
        names.append(f"{number:05}-{name}")
        if name in held and held[name].read_bytes() == content:
            link_file(held[name], folder / names[-1])
        else:
            (folder / names[-1]).write_bytes(content)
    return names
