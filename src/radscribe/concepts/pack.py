"""The concept pack: a folder that holds what a corpus was annotated with.

`pack.json` lists the concepts as plain data. A MedCAT model pack lies beside it instead, unpacked.
"""

import shutil
import zipfile
from collections.abc import Sequence
from dataclasses import asdict
from importlib import metadata
from pathlib import Path

from radscribe.concepts.lexicon import Concept, built_in_lexicon, read_cui_table
from radscribe.core import versions
from radscribe.core.checksums import checksum
from radscribe.core.errors import RadscribeError
from radscribe.core.fingerprint import file_stamp, fingerprint
from radscribe.core.storage import check_format, read_json, replacing, write_json

PACK_FORMAT = 1
MODEL_PACK = "medcat"
_RECORD = "pack.json"


def build_pack(source: Path | None, cache: Path) -> Path:
    """Make a concept pack in `cache` from a CUI table, a MedCAT model pack or, by default, the lexicon."""
    if source is None:
        return _store_concepts(built_in_lexicon(), cache)
    source = source.expanduser()
    if not source.exists():
        raise RadscribeError(f"{source} does not exist. Give a table of CUIs or a MedCAT model pack.")
    if (source / _RECORD).is_file():
        return source
    if source.is_dir() or source.suffix.lower() == ".zip":
        return _store_model_pack(source, cache)
    return _store_concepts(read_cui_table(source), cache)


def read_concepts(folder: Path) -> tuple[Concept, ...] | None:
    """Give a pack's concepts, or None where it holds a MedCAT model pack."""
    record = read_json(folder / _RECORD)
    check_format(folder, record.get("format"), PACK_FORMAT)
    if record["concepts"] is None:
        return None
    return tuple(Concept(**{**entry, "terms": tuple(entry["terms"])}) for entry in record["concepts"])


def annotator_identity(pack: Path | None = None) -> tuple[object, ...]:
    """All that shapes a text's mentions, under a concept pack or else under the built-in lexicon."""
    paths = [*sorted(Path(__file__).parent.glob("*.yml")), *(sorted(pack.rglob("*")) if pack else ())]
    files = [checksum(path) for path in paths if path.is_file()]
    return versions.ANNOTATOR, metadata.version("medcat"), built_in_lexicon(), files


def _store_concepts(concepts: Sequence[Concept], cache: Path) -> Path:
    folder = cache / "concept_packs" / fingerprint(PACK_FORMAT, concepts)
    if not folder.exists():
        with replacing(folder) as draft:
            write_json(draft / _RECORD, {"format": PACK_FORMAT, "concepts": list(map(asdict, concepts))})
    return folder


def _store_model_pack(source: Path, cache: Path) -> Path:
    if source.is_dir() and not _is_model_pack(source):
        raise _not_a_model_pack(source)
    paths = sorted(source.rglob("*")) if source.is_dir() else [source]
    stamps = [(path.resolve(), *file_stamp(path)) for path in paths]
    folder = cache / "concept_packs" / fingerprint(PACK_FORMAT, stamps)
    if not folder.exists():
        with replacing(folder) as draft:
            if source.is_dir():
                shutil.copytree(source, draft / MODEL_PACK)
            else:
                _unpack(source, draft / MODEL_PACK)
            write_json(draft / _RECORD, {"format": PACK_FORMAT, "concepts": None})
    return folder


def _unpack(source: Path, target: Path) -> None:
    """MedCAT would unpack beside the archive, where the user may not write."""
    try:
        with zipfile.ZipFile(source) as archive:
            archive.extractall(target)
    except zipfile.BadZipFile as error:
        raise RadscribeError(f"{source} is not a whole zip file ({error}). Fetch it again.") from error
    if not _is_model_pack(target):
        raise _not_a_model_pack(source)


def _is_model_pack(folder: Path) -> bool:
    return (folder / "cdb").is_dir() or (folder / "cdb.dat").is_file()


def _not_a_model_pack(source: Path) -> RadscribeError:
    return RadscribeError(
        f"{source} is not a MedCAT model pack: it has no `cdb` at its top. "
        "Give the zip file or the folder that MedCAT's `save_model_pack` wrote."
    )
