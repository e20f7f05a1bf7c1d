"""The `evaluation` parameters."""

from pathlib import Path
from typing import Literal

from pydantic import Field, field_validator

from radscribe.parameters import Parameters
from radscribe.scoring.names import NGRAM_METRICS, Metric, ProtocolName


class BertScoreSettings(Parameters):
    checkpoint: str = "microsoft/deberta-xlarge-mnli"
    layer: int | None = Field(default=None, ge=1)
    idf: bool = False


class PubMedBertScoreSettings(BertScoreSettings):
    checkpoint: str = "microsoft/BiomedNLP-PubMedBERT-base-uncased-abstract"


class EvaluationSettings(Parameters):
    split: Literal["test", "validation"] = "test"
    protocol: ProtocolName = "plain"
    metrics: tuple[Metric, ...] = Field(default=(*NGRAM_METRICS, "findings_f1", "concept_f1"), min_length=1)
    resamples: int = Field(default=1000, ge=100, le=100_000)
    seed: int = Field(default=0, ge=0)
    nearest_encoder: str | None = None
    bertscore: BertScoreSettings = BertScoreSettings()
    pubmedbertscore: PubMedBertScoreSettings = PubMedBertScoreSettings()
    corenlp: Path | None = None

    @field_validator("metrics", mode="before")
    @classmethod
    def _list_each_once(cls, metrics: object) -> object:
        # `--params` cannot carry a list with commas, so it takes `bleu4+cider`.
        names = metrics.split("+") if isinstance(metrics, str) else metrics
        return tuple(dict.fromkeys(map(str, names))) if isinstance(names, list | tuple) else names
