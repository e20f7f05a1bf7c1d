"""Where a training and all that is made from it lie in a corpus's cache, and whether each is reused.

Each place is named by a fingerprint of what it is made from, so whatever is found there is current.
"""

import logging
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

from filelock import Timeout

from radscribe.concepts.lexicon import built_in_lexicon
from radscribe.core import versions
from radscribe.core.checksums import find_damage, write_checksums
from radscribe.core.errors import RadscribeError
from radscribe.core.fingerprint import fingerprint
from radscribe.models.artefact import Artefact
from radscribe.scoring.metrics.imported import source_stamp
from radscribe.scoring.metrics.table import FINDING_METRICS, is_import_path
from radscribe.scoring.settings import EvaluationSettings
from radscribe.training.settings import Experiment
from radscribe.workspace.job_file import MODEL_FOLDER, job_lock
from radscribe.workspace.lineage import SEEN_FOLDER

logger = logging.getLogger(__name__)
_TRAININGS = "training"


class Fingerprinted(Protocol):
    """An experiment with its data, as `ExperimentData` has it."""

    @property
    def experiment(self) -> Experiment: ...
    @property
    def weights_fingerprint(self) -> str: ...
    @property
    def calibration_fingerprint(self) -> str: ...
    @property
    def fingerprint(self) -> str: ...
    @property
    def retrievable(self) -> list[dict[str, Any]]: ...
    def split_fingerprint(self, name: str) -> str: ...


class CachedTraining:
    """One experiment's places. Experiments that differ only in decoding share `folder`."""

    def __init__(self, data: Fingerprinted, cache: Path, evaluation: EvaluationSettings) -> None:
        self._data, self._cache = data, cache
        scores = _stopping_scores(data.experiment.training.metrics, evaluation)
        self.folder = cache / _TRAININGS / fingerprint(data.weights_fingerprint, *scores)
        self.model, self.seen, self.published = (
            self.folder / name for name in (MODEL_FOLDER, SEEN_FOLDER, "published")
        )

    @property
    def index(self) -> Path | None:
        if not self._data.experiment.decoding.retrieves:
            return None
        return self.folder / f"index-{fingerprint(self._data.retrievable, versions.DECODING)}"

    @property
    def estimator(self) -> Path | None:
        if not self._data.experiment.is_calibrated:
            return None
        return self.folder / f"confidence-{self._data.calibration_fingerprint}"

    def places(self, split: str) -> dict[str, Path]:
        """All that the experiment needs to be scored on that split. A run makes those that do not exist."""
        stored = Artefact.open(self.model).record if self.model.exists() else {"history": None}
        record = stored | {"fingerprint": self._data.fingerprint}
        captions = predictions_file(record, self._data.split_fingerprint(split), self._cache)
        places = {
            "model": self.model,
            "index": self.index,
            "calibration": self.estimator,
            "captions": captions,
        }
        return {part: place for part, place in places.items() if place}

    def has_model(self, name: str, discard: bool = False) -> bool:
        """Whether the weights are there and whole, once any job that is still training them has ended."""
        try:
            job_lock(self.folder).acquire(timeout=0).lock.release()
        except Timeout:
            logger.warning(
                "An earlier radscribe.job is still training %s. Waiting for it to end or be stopped.", name
            )
            job_lock(self.folder).acquire().lock.release()
        if discard and self.folder.exists():
            shutil.rmtree(self.folder)
        if damage := find_damage(self.model):
            raise RadscribeError(
                f"The cached model of {name} is damaged: {damage}. Restore {self.folder} from a backup, or "
                "delete it to train again."
            )
        return self.model.exists()


def cached_trainings(cache: Path) -> list[Path]:
    return sorted(cache.glob(f"{_TRAININGS}/*/"))


def predictions_file(record: dict[str, Any], studies: str, cache: Path) -> Path:
    """Of the model with this record, for the studies with this fingerprint."""
    # A model that trains nothing has no history, so only its revisions show that it was made anew.
    revisions = [] if record["history"] else sorted(record.get("revisions", {}).items())
    key = fingerprint(versions.DECODING, record["fingerprint"], record["history"], studies, *revisions)
    return cache / "predictions" / f"{key}.json"


def make_or_reuse(folder: Path, make: Callable[[Path], object]) -> Path:
    """`make` writes the folder, where it is absent or damaged."""
    if damage := find_damage(folder):
        logger.warning("%s is damaged, and is made again: %s.", folder, damage)
        shutil.rmtree(folder)
    if not folder.exists():
        make(folder)
        write_checksums(folder)
    return folder


def _stopping_scores(metrics: list[str], evaluation: EvaluationSettings) -> list[Any]:
    """The scores that stop a training and choose its epoch shape the weights too."""
    settings = [(metric, evaluation.protocol, evaluation.model_dump().get(metric)) for metric in metrics]
    annotates = set(metrics) & set(FINDING_METRICS)
    rules = [(versions.ANNOTATOR, fingerprint(built_in_lexicon()))] if annotates else []
    return [settings, *rules, *(source_stamp(metric) for metric in metrics if is_import_path(metric))]
