"""Which metrics cannot run on this machine, found quickly enough to be said before training."""

from collections.abc import Sequence

from radscribe.scoring.bertscore import check_checkpoint
from radscribe.scoring.java import run_java
from radscribe.scoring.names import BERT_METRICS, METRICS, UnavailableError, check_name
from radscribe.scoring.settings import EvaluationSettings
from radscribe.scoring.spice import check_spice


def unavailable(metrics: Sequence[str], settings: EvaluationSettings) -> dict[str, str]:
    """For each of `metrics` that cannot run, how to get it."""
    reasons = {}
    for metric in metrics:
        check_name(metric, METRICS, "metric")
        try:
            _check(metric, settings)
        except UnavailableError as error:
            reasons[metric] = str(error)
    return reasons


def _check(metric: str, settings: EvaluationSettings) -> None:
    # macOS has a `java` on the PATH even where none is installed, so it has to be run.
    if settings.protocol == "coco" and metric not in ("findings_f1", "concept_f1"):
        run_java("The coco protocol", ["-version"])
    if metric == "meteor":
        run_java("METEOR", ["-version"])
    elif metric == "spice":
        check_spice(settings.corenlp)
    elif metric in BERT_METRICS:
        check_checkpoint(getattr(settings, metric).checkpoint)
