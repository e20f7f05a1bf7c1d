"""Short digests that key the caches."""

import dataclasses
import hashlib
import json
import os
from pathlib import Path
from typing import Any

import numpy as np


def fingerprint(*parts: Any) -> str:
    """Digest JSON-like values, dataclasses and arrays. The order of a mapping's keys does not count."""
    text = json.dumps(parts, sort_keys=True, default=_plain)
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def file_stamp(path: Path | bytes, strict: bool = False) -> tuple[int, ...]:
    """What changes when a file does. A copy can keep its size and modification time, but not the third."""
    status = os.stat(path)  # noqa: PTH116, as making a Path takes longer than the call
    return (status.st_size, status.st_mtime_ns, status.st_ctime_ns)[: 3 if strict else 2]


def folder_stamp(folder: Path) -> dict[str, tuple[int, ...]]:
    return {path.name: file_stamp(path) for path in sorted(folder.iterdir()) if path.is_file()}


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Path):
        return value.as_posix()
    raise TypeError(f"Cannot fingerprint a {type(value).__name__}.")
