"""Writing files so that a killed run leaves the old one or the new one, never a part."""

import errno
import json
import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from radscribe.core.errors import RadscribeError

_LONGEST_DRAFT = 100  # bytes of a name


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path beside `target`; the file or folder written there becomes `target` on success.

    A file is replaced. A folder must not exist yet, because no rename can replace one in one step.
    """
    name = os.fsencode(target.name)
    # The draft of the longest name that a volume allows must fit too.
    short = target.name if len(name) <= _LONGEST_DRAFT else f"{zlib.crc32(name):x}{target.suffix[:20]}"
    draft = target.with_name(f".partial-{os.getpid()}-{short}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        _remove(draft)
        yield draft
        draft.replace(target)
    except Exception as error:
        # safetensors, torch and pyarrow each wrap the system's error in one of their own.
        if os.strerror(errno.ENOSPC) in f"{error} {error.__context__}":
            raise RadscribeError(
                f"{target}: the disk is full. Free some space and run the same command again; "
                "what was saved before is intact."
            ) from error
        if isinstance(error, OSError) and error.errno == errno.ENAMETOOLONG:
            raise RadscribeError(
                f"{target}: the name is too long for this file system. Shorten it."
            ) from error
        raise
    finally:
        # A failure to tidy up must not hide the error that matters.
        with suppress(OSError):
            _remove(draft)


def link_folder(source: Path, target: Path) -> None:
    """Give `target` the files of `source`, without using more disk where hard links can be made."""
    with replacing(target) as draft:
        _link_tree(source, draft)


def _link_tree(source: Path, target: Path) -> None:
    # Not `shutil.copytree`, which also copies permissions: a volume without links may refuse that too.
    target.mkdir()
    for path in source.iterdir():
        if path.is_dir():
            _link_tree(path, target / path.name)
        else:
            link_file(path, target / path.name)


def link_file(source: Path, target: Path) -> None:
    try:
        os.link(source, target)
    except OSError:
        # Another volume, Colab's Drive, exFAT or a network share.
        shutil.copyfile(source, target)


def write_json(path: Path, value: Any) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(value, indent=1, ensure_ascii=False), encoding="utf-8")


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def check_format(place: Path, found: object, newest: int) -> None:
    """Refuse what a later release stored, rather than misread it."""
    if not isinstance(found, int) or found > newest:
        raise RadscribeError(
            f"{place} has format version {found}, and this radscribe reads versions up to {newest}. "
            "Upgrade radscribe."
        )


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    elif path.exists():
        path.unlink()
