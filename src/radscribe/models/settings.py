"""What a captioner is made of, and how it writes."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Self, get_args, get_type_hints


@dataclass(frozen=True)
class Settings:
    """Plain dataclasses, which pydantic validates where it is installed."""

    __pydantic_config__: ClassVar = {"extra": "forbid"}

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> Self:
        """Rebuild settings that were validated before they were stored."""
        hints, nested = get_type_hints(cls), {}
        for name, value in values.items():
            for kind in (hints[name], *get_args(hints[name])):
                if isinstance(value, dict) and isinstance(kind, type) and issubclass(kind, Settings):
                    nested[name] = kind.from_dict(value)
        return cls(**{**values, **nested})

    def changes(self) -> dict[str, Any]:
        """The values that differ from the defaults. A setting added later leaves these as they were."""
        default, changed = type(self)(), {}
        for name in (each.name for each in dataclasses.fields(self)):
            value = getattr(self, name)
            if value != getattr(default, name):
                changed[name] = value.changes() if isinstance(value, Settings) else value
        return changed

    def _require(self, low: float, *names: str, high: float = float("inf")) -> None:
        for name in names:
            value = getattr(self, name)
            if value is not None and not low <= value <= high:
                bounds = f"at least {low}" if high == float("inf") else f"between {low} and {high}"
                raise ValueError(f"{name} must be {bounds}, not {value}")


@dataclass(frozen=True)
class NetworkSettings(Settings):
    """A transformers network: a `checkpoint` (hub name or folder), or an `architecture` from scratch."""

    checkpoint: str | None = None
    architecture: str | None = None
    config: dict[str, Any] = field(default_factory=dict)
    frozen: bool = False

    def __post_init__(self) -> None:
        if self.checkpoint and self.architecture:
            raise ValueError("give a checkpoint or an architecture, and set the other to null")

    @property
    def named(self) -> bool:
        return bool(self.checkpoint or self.architecture)


@dataclass(frozen=True)
class EncoderSettings(NetworkSettings):
    grid: int | None = None
    normalisation: Literal["checkpoint", "imagenet"] = "checkpoint"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require(0, "grid")


@dataclass(frozen=True)
class DecoderSettings(NetworkSettings):
    """A transformer, or a recurrent decoder whose network, if it names one, reads the words so far."""

    kind: Literal["transformer", "lstm", "gru"] = "transformer"
    hidden_size: int = 512
    vocabulary_size: int = 4000

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require(1, "hidden_size", "vocabulary_size")


@dataclass(frozen=True)
class ConceptSettings(Settings):
    fusion: Literal["none", "add", "concat"] = "none"
    append: bool = False
    embedding_size: int = 128
    loss_weight: float = 0.1
    predicted_share: float = 0.75

    def __post_init__(self) -> None:
        self._require(0, "predicted_share", high=1)
        self._require(0, "loss_weight")
        self._require(1, "embedding_size")


@dataclass(frozen=True)
class VisionLanguageSettings(Settings):
    checkpoint: str = ""
    lora_rank: int | None = None
    prompt: str = "Describe this radiology image."

    def __post_init__(self) -> None:
        self._require(1, "lora_rank")


@dataclass(frozen=True)
class ModelSettings(Settings):
    encoder: EncoderSettings = field(default_factory=EncoderSettings)
    decoder: DecoderSettings = field(default_factory=DecoderSettings)
    concepts: ConceptSettings = field(default_factory=ConceptSettings)
    vision_language: VisionLanguageSettings | None = None
    max_tokens: int = 128
    views: Literal["study", "image"] = "study"
    dropout: float = 0.1
    contrastive_weight: float = 0.0
    oracle: Literal["concepts", "text"] | None = None

    def __post_init__(self) -> None:
        self._require(2, "max_tokens")
        self._require(0, "dropout", high=0.9)
        self._require(0, "contrastive_weight")
        if self.oracle == "concepts" and self.concepts.fusion == "none":
            raise ValueError("oracle: concepts needs concepts.fusion")
        if self.oracle == "text" and (self.decoder.kind == "transformer" or not self.decoder.named):
            raise ValueError("oracle: text needs a recurrent decoder over a BERT")
        composed = self.encoder.named or self.decoder.named or self.concepts.fusion != "none"
        if self.vision_language and (composed or self.contrastive_weight):
            raise ValueError("a vision_language model takes no encoder, decoder, fusion or contrastive loss")


@dataclass(frozen=True)
class DecodingSettings(Settings):
    method: Literal["greedy", "beam", "sample", "consensus", "steered"] = "greedy"
    beams: int = 4
    length_penalty: float = 1.0
    temperature: float = 0.7
    candidates: int = 20
    neighbours: int = 0
    all_vote_up_to: int = 0
    fluency: float = 0.01
    no_repeat_ngram: int = 0
    seed: int = 0

    def __post_init__(self) -> None:
        self._require(1, "beams", "candidates", high=128)
        self._require(0.01, "temperature")
        self._require(0, "no_repeat_ngram", "seed", "fluency")
        self._require(0, "neighbours", "all_vote_up_to", high=20_000)

    def voters(self, training_studies: int) -> int:
        return training_studies if training_studies <= self.all_vote_up_to else self.neighbours

    @property
    def retrieves(self) -> bool:
        return self.method in ("consensus", "steered") and self.neighbours > 0
