"""The names of the metrics and protocols."""

from collections.abc import Sequence
from typing import Literal, get_args

from radscribe.errors import RadscribeError

Metric = Literal[
    "bleu1",
    "bleu2",
    "bleu3",
    "bleu4",
    "meteor",
    "rouge1",
    "rougeL",
    "cider",
    "spice",
    "bertscore",
    "pubmedbertscore",
    "findings_f1",
    "concept_f1",
]
ProtocolName = Literal["plain", "none", "coco", "r2gen", "imageclef"]

METRICS: tuple[Metric, ...] = get_args(Metric)
PROTOCOLS: tuple[ProtocolName, ...] = get_args(ProtocolName)
BLEU_METRICS: tuple[Metric, ...] = ("bleu1", "bleu2", "bleu3", "bleu4")
NGRAM_METRICS: tuple[Metric, ...] = (*BLEU_METRICS, "rouge1", "rougeL", "cider")
BERT_METRICS: tuple[Metric, ...] = ("bertscore", "pubmedbertscore")


class UnavailableError(RadscribeError):
    """One metric cannot run. The message says how to get it, and the other metrics go on."""


def check_name(name: str, known: Sequence[str], what: str) -> None:
    if name not in known:
        raise RadscribeError(f"There is no {what} {name!r}. Choose from {', '.join(known)}.")
