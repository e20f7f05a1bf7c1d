"""ImageCLEFmedical's submission files: UTF-8 without a mark, each official id once and in order."""

import csv
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from radscribe.errors import RadscribeError
from radscribe.scoring.ids import name_some
from radscribe.scoring.protocols import tidy
from radscribe.storage import replacing


def write_caption_submission(path: Path, ids: Sequence[str], texts_by_id: Mapping[str, str]) -> None:
    _write(path, "Caption", ids, {id_: tidy(text) for id_, text in texts_by_id.items()})


def write_concept_submission(path: Path, ids: Sequence[str], cuis_by_id: Mapping[str, Iterable[str]]) -> None:
    _write(path, "CUIs", ids, {id_: ";".join(dict.fromkeys(cuis)) for id_, cuis in cuis_by_id.items()})


def _write(path: Path, column: str, ids: Sequence[str], cells: Mapping[str, str]) -> None:
    if missing := [id_ for id_ in ids if id_ not in cells]:
        raise RadscribeError(
            f"{path} was not written: there is no prediction for {name_some(missing)} of the official list. "
            "Give an image for each id, named after it."
        )
    with replacing(Path(path)) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([("ID", column), *((id_, cells[id_]) for id_ in ids)])


def read_official_ids(path: Path) -> list[str]:
    """Read a bare list of ids, one to a line, or a table with an ID column."""
    from radscribe.tables import read_table

    ids = [id_ for id_ in read_table(path, ["id"])["id"] if id_]
    if repeated := [id_ for id_, count in Counter(ids).items() if count > 1]:
        raise RadscribeError(f"{path} repeats {name_some(repeated)}. Use the contest's list unchanged.")
    return ids
