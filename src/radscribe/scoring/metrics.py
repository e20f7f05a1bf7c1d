"""Every metric of texts, behind one interface. The n-gram metrics import only numpy and scipy."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from radscribe.errors import RadscribeError
from radscribe.scoring.names import BERT_METRICS, BLEU_METRICS, METRICS, NGRAM_METRICS, check_name
from radscribe.scoring.ngrams import Idf, Overlap, bleu
from radscribe.scoring.protocols import Protocol
from radscribe.scoring.signature import library, sign
from radscribe.scoring.subsequence import rouge_l
from radscribe.scoring.tally import Tally

if TYPE_CHECKING:
    from radscribe.scoring.settings import EvaluationSettings


def score_texts(
    predictions: Sequence[str],
    references: Sequence[str],
    metrics: Sequence[str],
    protocol: str = "plain",
    settings: "EvaluationSettings | None" = None,
) -> dict[str, float]:
    """Corpus scores without intervals. `settings` gives the BERTScore checkpoints, which stay loaded."""
    pairs = _pair_up(predictions, references, protocol, settings)
    return {metric: float(np.nan_to_num(pairs.tally(metric).value, nan=1.0)) for metric in metrics}


def score_pairs(
    predictions: Sequence[str],
    references: Sequence[str],
    metric: str,
    settings: "EvaluationSettings | None" = None,
) -> np.ndarray:
    """One score for each pair, under the protocol `plain`. For CIDEr as a reward, use `CiderScorer`."""
    return _pair_up(predictions, references, "plain", settings).tally(metric).per_study


def _pair_up(
    predictions: Sequence[str],
    references: Sequence[str],
    protocol: str,
    settings: "EvaluationSettings | None",
) -> "Pairs":
    if len(predictions) != len(references) or not len(references):
        raise ValueError(f"Got {len(predictions)} predictions for {len(references)} references.")
    return Pairs(predictions, references, Protocol(protocol), settings)


class Pairs:
    """The predictions of one or more systems, one system after another, beside their references.

    When `crossed`, each prediction is a system that gives that one text for every reference.
    """

    def __init__(
        self,
        predictions: Sequence[str],
        references: Sequence[str],
        protocol: Protocol,
        settings: "EvaluationSettings | None" = None,
        crossed: bool = False,
    ) -> None:
        self._raw_predictions, self._raw_references = list(predictions), list(references)
        self._protocol, self._given_settings, self._crossed = protocol, settings, crossed
        self._repeats = 1 if crossed else len(predictions) // len(references)

    def tally(self, metric: str) -> Tally:
        """One row for each system and reference. Raises `UnavailableError` if the metric cannot run."""
        check_name(metric, METRICS, "metric")
        if metric == "concept_f1":
            raise RadscribeError("concept_f1 compares sets of CUIs, not texts. Give it `ID,CUIs` tables.")
        if metric == "findings_f1":
            from radscribe.scoring.findings import findings_tally

            tally = findings_tally(self._raw_predictions, self._raw_references * self._repeats)
            return replace(tally, signature=sign(tally.signature))
        tally = self._count(metric) if metric in NGRAM_METRICS else self._run(metric)
        return replace(tally, signature=sign(self._protocol.signature, tally.signature))

    @cached_property
    def references(self) -> list[str]:
        """The references after the protocol, once each."""
        return self._protocol.references(self._raw_references)

    @cached_property
    def _sides(self) -> tuple[list[str], list[str]]:
        return self._protocol.predictions(self._raw_predictions), self.references * self._repeats

    @cached_property
    def _overlap(self) -> Overlap:
        return Overlap(*self._sides, self._crossed)

    def _count(self, metric: str) -> Tally:
        coco = library("pycocoevalcap")
        if metric in BLEU_METRICS:
            parts, order = self._overlap.bleu_parts, int(metric[-1])
            rows = parts.reshape(-1, parts.shape[-1])
            return Tally(rows, partial(bleu, order=order), coco, matches=order - 1)
        if metric == "rougeL":
            return Tally.of_mean(rouge_l(*self._sides, self._crossed).ravel(), coco)
        if metric == "cider":
            return Tally.of_mean(self._overlap.cider(Idf(self.references)).ravel(), f"idf=references|{coco}")
        return Tally.of_mean(self._rouge1().ravel(), library("rouge-score"))

    def _rouge1(self) -> np.ndarray:
        if self._protocol.name != "imageclef":
            return self._overlap.rouge1()
        from rouge_score.tokenize import tokenize

        # The contest keeps rouge-score's own tokenizer, which drops all but ASCII letters and digits.
        predictions, references = ([" ".join(tokenize(text, None)) for text in side] for side in self._sides)
        return Overlap(predictions, references, self._crossed).rouge1()

    def _run(self, metric: str) -> Tally:
        """The slow metrics see each distinct pair once, with the pairs of one reference side by side."""
        from radscribe.scoring import bertscore, meteor, spice
        from radscribe.scoring.settings import EvaluationSettings

        settings = self._given_settings or EvaluationSettings()
        pairs = list(zip(*self._sides, strict=True))
        distinct = sorted(set(pairs), key=lambda pair: (len(pair[1]), pair[1], pair[0]))
        if metric in BERT_METRICS:
            tally = bertscore.bertscore_tally(distinct, self.references, getattr(settings, metric))
        elif metric == "meteor":
            tally = meteor.meteor_tally(distinct)
        else:
            tally = spice.spice_tally(distinct, settings.corenlp)
        row_of = {pair: row for row, pair in enumerate(distinct)}
        return tally.take(np.array([row_of[pair] for pair in pairs]))
