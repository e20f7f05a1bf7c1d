"""The model artefact: one folder with weights, tokenizer, `model.json` and `record.json`.

Reading the two JSON files needs no torch, so that checks before a run stay quick.
"""

import dataclasses
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from radscribe.errors import RadscribeError
from radscribe.imaging.settings import ImageSettings
from radscribe.models.settings import DecodingSettings, ModelSettings
from radscribe.storage import check_format, read_json, write_json

if TYPE_CHECKING:
    from radscribe.models.captioner import Captioner

MODEL_FORMAT = 1
INDEX_FOLDER = "index"
_MODEL, _RECORD = "model.json", "record.json"


@dataclass(frozen=True)
class Artefact:
    folder: Path
    model: ModelSettings
    decoding: DecodingSettings
    images: ImageSettings
    concepts: dict[str, str]
    record: dict[str, Any]  # how it was made: experiment, fingerprints, seed, library versions, history

    @classmethod
    def open(cls, path: Path) -> Self:
        """`path` is an artefact, one version's folder, or an experiment's folder for its newest version."""
        found = [*path.glob(_MODEL), *path.glob(f"[!.]*/{_MODEL}")]
        found = found or sorted(path.glob(f"[0-9][0-9][0-9][0-9]-*/[!.]*/{_MODEL}"))[-1:]
        if len(found) != 1:
            raise RadscribeError(
                f"{path} is not a model. Name a folder such as data/06_models/<corpus>/<experiment>."
            )
        try:
            stored, record = read_json(found[0]), read_json(found[0].with_name(_RECORD))
            check_format(path, stored["format"], MODEL_FORMAT)
            return cls(
                found[0].parent,
                ModelSettings.from_dict(stored["model"]),
                DecodingSettings.from_dict(stored["decoding"]),
                ImageSettings(**stored["images"]),
                stored["concepts"],
                record,
            )
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise RadscribeError(f"{path} is damaged ({error!r}). Copy or train the model again.") from error

    def write(self) -> None:
        """Write the two JSON files; the weights are the captioner's to save."""
        settings = {name: dataclasses.asdict(getattr(self, name)) for name in ("model", "decoding", "images")}
        write_json(self.folder / _MODEL, {"format": MODEL_FORMAT, **settings, "concepts": self.concepts})
        write_json(self.folder / _RECORD, self.record)

    def load(self) -> "Captioner":
        """The captioner, ready to write, on a GPU where there is one."""
        from radscribe.models.building import stored_captioner
        from radscribe.models.networks import best_device, loading
        from radscribe.models.retrieval import TextIndex

        with loading(str(self.folder)):
            captioner = stored_captioner(self.folder, self.model, self.images, self.concepts)
            if self.decoding.retrieves:
                captioner.index = TextIndex.load(self.folder / INDEX_FOLDER)
        return captioner.to(best_device()).eval()
