"""What a text says is there: its findings, anatomy and modality, set against the reference's."""

from collections import Counter, defaultdict
from collections.abc import Sequence, Set
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from radscribe.concepts.examinations import is_own_modality
from radscribe.concepts.lexicon import built_in_lexicon
from radscribe.concepts.mention import Mention
from radscribe.core.fingerprint import fingerprint
from radscribe.core.versions import ANNOTATOR
from radscribe.corpora.subjects import modality_in_words
from radscribe.scoring.metrics.pairs import Pairs
from radscribe.scoring.metrics.signature import library
from radscribe.scoring.metrics.table import FINDING_METRICS, UnavailableError
from radscribe.scoring.metrics.tally import Tally, divide

# Tubes and lines count as findings, as they do in CheXpert's labels.
_FINDINGS = ("finding", "device")
_SIDES = {"left": {"left"}, "right": {"right"}, "bilateral": {"left", "right"}}
_ALSO_CALLED = {"mammography": "radiograph", "fluoroscopy": "radiograph", "angiography": "fluoroscopy"}


class Stated(NamedTuple):
    """A mention that is present, without its place in the text."""

    cui: str
    name: str
    category: str
    side: str | None
    is_own_modality: bool


# One object for all the texts that state the same, so that those of twenty systems fit in memory.
_stated = cache(Stated)


@lru_cache(maxsize=2**20)
def stated_in(text: str) -> tuple[Stated, ...]:
    return tuple(
        _stated(each.cui, each.name, each.category, each.side, is_own_modality(text, each))
        for each in present_mentions(text)
    )


def present_mentions(text: str) -> list[Mention]:
    from radscribe.concepts.annotator import default_annotator

    return [mention for mention in default_annotator().annotate(text) if mention.is_affirmed]


def finding_mentions(text: str) -> list[Mention]:
    """Where the text states a finding as present."""
    return [mention for mention in present_mentions(text) if mention.category in _FINDINGS]


def present_findings(text: str) -> dict[str, set[str]]:
    """The name of each finding that the text states as present, with the sides given for it."""
    sides: dict[str, set[str]] = defaultdict(set)
    for each in stated_in(text):
        if each.category in _FINDINGS:
            sides[each.name] |= _SIDES.get(each.side or "", set())
    return dict(sides)


def _named(text: str, metric: str) -> Set[str]:
    if metric in FINDING_METRICS:
        return {each.name for each in stated_in(text) if each.category in _FINDINGS}
    return {each.cui for each in stated_in(text) if each.category in ("modality", "anatomy")}


def tally(texts: Pairs, metric: str) -> Tally:
    """Micro-averaged, so that studies with nothing to find earn nothing."""
    predictions, references = texts.texts
    named = {text: _named(text, metric) for text in set(references)}
    pairs = (
        (_named(text, metric), named[other]) for text, other in zip(predictions, references, strict=True)
    )
    parts = [(len(predicted & wanted), len(predicted), len(wanted)) for predicted, wanted in pairs]
    signature = (
        f"lexicon={fingerprint(built_in_lexicon())[:8]}|rules={ANNOTATOR}|average=micro|{library('medcat')}"
    )
    return Tally(np.array(parts, dtype=float), partial(_score, metric), signature)


def _score(metric: str, sums: np.ndarray) -> np.ndarray:
    """NaN where neither side names anything. Silence about what is there has a precision of 0."""
    shared, predicted, wanted = np.moveaxis(sums, -1, 0)
    whole = {"findings_precision": predicted, "findings_recall": wanted}.get(metric, (predicted + wanted) / 2)
    return np.where(predicted + wanted > 0, divide(shared, whole), np.nan)


def check_references(metric: str, references: Sequence[str], scores: Sequence[float]) -> None:
    """Where the references state nothing, keep only the 0 of systems that all invent findings."""
    from radscribe.concepts.annotator import default_annotator

    if not any(_named(text, metric) for text in references):
        # A finding that is denied or only asked for shows that the lexicon reads their language.
        mentions = chain.from_iterable(map(default_annotator().annotate, references))
        all_invent = metric in ("findings_f1", "findings_precision") and not np.isnan(scores).any()
        if all_invent and any(each.category in _FINDINGS for each in mentions):
            return
        what = "a finding" if metric in FINDING_METRICS else "a modality or anatomy"
        raise UnavailableError(f"No reference states {what} of the built-in English lexicon as present.")


def score_each_finding(predictions: Sequence[str], references: Sequence[str]) -> list[dict[str, Any]]:
    """One row for each finding on either side, the commonest first. A ratio of 0 to 0 is None."""
    hits: Counter[str] = Counter()
    predicted: Counter[str] = Counter()
    support: Counter[str] = Counter()
    for prediction, reference in zip(predictions, references, strict=True):
        said, wanted = present_findings(prediction).keys(), present_findings(reference).keys()
        hits.update(said & wanted)
        predicted.update(said)
        support.update(wanted)
    return [
        {
            "finding": name,
            "support": support[name],
            "precision": _share(hits[name], predicted[name]),
            "recall": _share(hits[name], support[name]),
            "f1": 2 * hits[name] / (predicted[name] + support[name]),
        }
        for name in sorted(predicted | support, key=lambda name: (-support[name], name))
    ]


@dataclass(frozen=True)
class Disagreement:
    """How one prediction differs from its reference. Findings go by name, in the order of their text."""

    stated: list[str]
    unsupported: list[str]
    missed: list[str]
    sided: list[str]  # with a side in both texts
    wrong_side: list[str]
    wrong_modality: bool | None  # None unless the prediction names one, and the true one is known


def compare(prediction: str, reference: str, modality: str | None = None) -> Disagreement:
    """`modality` is the corpus's own word for the study's. Without one, the reference's counts."""
    said, wanted = present_findings(prediction), present_findings(reference)
    sided = [name for name in said if said[name] and wanted.get(name)]
    named, true = _modalities(prediction), _recorded_modalities(modality) or _modalities(reference)
    return Disagreement(
        stated=list(said),
        unsupported=[name for name in said if name not in wanted],
        missed=[name for name in wanted if name not in said],
        sided=sided,
        wrong_side=[name for name in sided if not said[name] <= wanted[name]],
        wrong_modality=not named & true if named and true else None,
    )


def compare_all(
    predictions: Sequence[str], references: Sequence[str], modalities: Sequence[str | None] | None = None
) -> list[Disagreement]:
    recorded = [None] * len(references) if modalities is None else modalities
    return [compare(*study) for study in zip(predictions, references, recorded, strict=True)]


def rate_errors(
    predictions: Sequence[str], references: Sequence[str], modalities: Sequence[str | None] | None = None
) -> list[dict[str, Any]]:
    """Each error's rate among the `n` cases where both sides commit to a side, or to a modality."""
    studies = compare_all(predictions, references, modalities)
    wrong = {
        "wrong_side": [name in study.wrong_side for study in studies for name in study.sided],
        "wrong_modality": [study.wrong_modality for study in studies if study.wrong_modality is not None],
    }
    return [
        {"error": error, "n": len(cases), "rate": _share(sum(cases), len(cases))}
        for error, cases in wrong.items()
    ]


def _modalities(text: str) -> set[str]:
    return {each.name for each in stated_in(text) if each.is_own_modality}


@lru_cache(maxsize=2**10)
def _recorded_modalities(modality: object) -> set[str]:
    """What a text may call a study that the corpus files under `modality`."""
    if not isinstance(modality, str):
        return set()
    names = _modalities(modality_in_words(modality))
    return names | {_ALSO_CALLED[name] for name in names if name in _ALSO_CALLED}


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
