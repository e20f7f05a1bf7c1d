import dataclasses
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from radscribe.core.checksums import find_damage, write_checksums
from radscribe.core.errors import RadscribeError
from radscribe.core.hub import loading
from radscribe.core.storage import check_format, read_json, write_json
from radscribe.imaging.settings import ImageSettings
from radscribe.models.decoding_settings import DecodingSettings
from radscribe.models.settings import ModelSettings

if TYPE_CHECKING:
    from radscribe.models.captioner import Captioner

MODEL_FORMAT = 2  # in 1, LoRA adapters are merged into their network
INDEX_FOLDER, CONFIDENCE_FOLDER = "index", "confidence"
LOCAL_FOLDER = "(a local folder)"  # what an exported model says in place of a path
_MODEL, _RECORD = "model.json", "record.json"


@dataclass(frozen=True)
class Artefact:
    """A stored model: weights, tokenizer, `model.json` and `record.json`. Opening it needs no torch."""

    folder: Path
    model: ModelSettings
    decoding: DecodingSettings
    images: ImageSettings
    concepts: dict[str, str]
    record: dict[str, Any]  # how it was made: experiment, fingerprints, seed, library versions, history

    @staticmethod
    def find(path: Path) -> list[Path]:
        """The `model.json` files that `path` may mean."""
        found = [*path.glob(_MODEL), *path.glob(f"[!.]*/{_MODEL}")]
        return found or sorted(path.glob(f"[0-9][0-9][0-9][0-9]-*/[!.]*/{_MODEL}"))[-1:]

    @classmethod
    def open(cls, path: Path) -> Self:
        """`path` is an artefact, one version's folder, or an experiment's folder for its newest version."""
        found = cls.find(path)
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
        """Write the two JSON files, and the checksums of the weights that the captioner has saved."""
        settings = {name: dataclasses.asdict(getattr(self, name)) for name in ("model", "decoding", "images")}
        write_json(self.folder / _MODEL, {"format": MODEL_FORMAT, **settings, "concepts": self.concepts})
        write_json(self.folder / _RECORD, self.record)
        write_checksums(self.folder, skip=(_MODEL, _RECORD, "README.md"))

    def check(self) -> None:
        """Refuse a model whose files have changed. An older model has no checksums, and passes."""
        if damage := find_damage(self.folder):
            raise RadscribeError(f"{self.folder} is damaged: {damage}. Copy or train the model again.")

    def load(self) -> "Captioner":
        """The captioner, ready to write, on a GPU where there is one."""
        import torch

        from radscribe.core.device import choose_device
        from radscribe.models.building import stored_captioner
        from radscribe.models.networks import overflows_in_fp16

        self.check()
        with loading(str(self.folder)), torch.random.fork_rng(devices=[]):
            captioner = stored_captioner(self.folder, self.model, self.images, self.concepts)
        device = choose_device()
        if captioner.lora and device.type == "cuda":
            halves = [torch.bfloat16] if torch.cuda.is_bf16_supported(including_emulation=False) else []
            captioner.lora.halve(*halves, *([] if overflows_in_fp16(captioner) else [torch.float16]))
        return captioner.to(device).eval()
