"""Results that are reused row by row, so that a rerun works only on the rows that are new."""

import hashlib
import json
import sqlite3
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from radscribe.core.errors import RadscribeError
from radscribe.core.fingerprint import fingerprint

ROWS_FOLDER = "rows"
_FORMAT = 1
_ROWS_PER_COMMIT = 2000
_SCHEMA = "CREATE TABLE IF NOT EXISTS results (key BLOB PRIMARY KEY, value BLOB)"


@contextmanager
def reusing(
    function: Callable[..., Any], cache: Path | None, step: str, *made_with: Any
) -> Iterator[Callable[..., Any]]:
    """Yield `function`, with its results kept in `cache` under its arguments.

    Arguments and results are plain JSON values; a result may also be bytes. `made_with` is all else that
    shapes a result, such as a cache version: when it changes, the step's earlier results are deleted.
    """
    if cache is None:
        yield function
        return
    file = cache / ROWS_FOLDER / f"{step}-{fingerprint(_FORMAT, *made_with)}.sqlite"
    file.parent.mkdir(parents=True, exist_ok=True)
    for other in file.parent.glob(f"{step}-*"):
        if not other.name.startswith(file.name):
            other.unlink()
    with open_database(file, _SCHEMA) as database:
        # Outside a transaction, every look-up would take the file's lock anew.
        database.execute("BEGIN")
        yield _Reused(function, database)


@contextmanager
def open_database(file: Path, schema: str) -> Iterator[sqlite3.Connection]:
    """A cache in an SQLite file. What has been entered is committed, also after an interruption."""
    try:
        with closing(sqlite3.connect(file)) as database:
            database.executescript(schema)
            try:
                yield database
            finally:
                database.commit()
    except sqlite3.DatabaseError as error:
        way_out = (
            "Free some space and run the same command again; the work so far is kept."
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
            else "It is only a cache: delete it and run the same command again."
        )
        raise RadscribeError(f"{file}: {error}. {way_out}") from error


class _Reused:
    def __init__(self, function: Callable[..., Any], database: sqlite3.Connection) -> None:
        self._function, self._database, self._made = function, database, 0

    def __call__(self, *arguments: Any) -> Any:
        key = hashlib.sha256(json.dumps(arguments).encode()).digest()[:16]
        for (stored,) in self._database.execute("SELECT value FROM results WHERE key = ?", (key,)).fetchall():
            # zlib keeps a checksum, so a damaged row is made again.
            with suppress(zlib.error):
                return _decoded(zlib.decompress(stored))
        result = self._function(*arguments)
        content = b"b" + result if isinstance(result, bytes) else b"j" + json.dumps(result).encode()
        self._database.execute(
            "INSERT OR REPLACE INTO results VALUES (?, ?)", (key, zlib.compress(content, 1))
        )
        self._made += 1
        if self._made % _ROWS_PER_COMMIT == 0:
            self._database.commit()
            self._database.execute("BEGIN")
        return _decoded(content)


def _decoded(content: bytes) -> Any:
    return content[1:] if content.startswith(b"b") else json.loads(content[1:].decode())
