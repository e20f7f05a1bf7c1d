"""A model's captions for one split, and the controls of one that reads context, each made once."""

import logging
import shutil
from collections import Counter
from pathlib import Path
from typing import Any

from radscribe.core.checksums import cached_json
from radscribe.core.device import advising_on_memory
from radscribe.experiments.data import ExperimentData
from radscribe.experiments.shared_images import audit
from radscribe.models.artefact import Artefact
from radscribe.scoring.baselines import shuffle_across_groups
from radscribe.workspace.reuse import predictions_file

logger = logging.getLogger(__name__)
_DRAWS = (1, 2, 3)  # of the swapped images; each costs as much as the model's own predictions


def predict_experiment(
    name: str, artefact: Artefact, data: ExperimentData, split: str, cache: Path, processes: int
) -> dict[str, Any]:
    """The predictions of a model that this corpus trained, with its `record`."""
    experiment = data.experiment
    record = artefact.record | {
        "kind": experiment.kind,
        "family": experiment.family,
        "reads_context": experiment.model.context,
        "split_fingerprint": data.split_fingerprint(split),
    }
    if data.start:
        checked = artefact.record.get("start_checked", False)
        record |= audit(f"The model that {name} began from", data.start, data, split, checked)
    return predict_or_reuse(name, artefact, data, split, cache, processes) | {"record": record}


def predict_or_reuse(
    name: str, artefact: Artefact, data: ExperimentData, split: str, cache: Path, processes: int = 1
) -> dict[str, Any]:
    """`captions` and `embeddings`. A caption with a `draw` was written from another group's images."""

    def cached(what: str, studies: list[dict[str, Any]], embed: bool) -> Any:
        file = predictions_file(artefact.record, data.fingerprint_of(studies), cache)
        parts = file.with_suffix("")

        def make() -> Any:
            from radscribe.experiments.prediction_job import spread
            from radscribe.inference.predictions import Captions, predict_split

            logger.info("Captioning the %s with %s.", what, name)
            data.store.check(study["id"] for study in studies)
            size = data.experiment.training.inference_batch_size
            captions = Captions(artefact, studies, data.store, size, cache, parts)
            if done := len(studies) - sum(map(len, captions.missing_parts())):
                logger.info("Resuming after %d of %d studies.", done, len(studies))
            with advising_on_memory("Captioning", data.experiment.family or name):
                spread(captions, processes)
                return predict_split(captions) if embed else captions.complete()

        predictions, reused = cached_json(file, make)
        shutil.rmtree(parts, ignore_errors=True)
        if reused:
            logger.info("Reused the predictions of %s: its model, decoding and %s are unchanged.", name, what)
        return predictions

    studies = data.split(split)
    result: dict[str, Any] = cached(f"{split} split", studies, embed=True)
    if artefact.model.has_decoder and artefact.decoding.min_confidence is not None:
        origins = Counter(row["origin"] for row in result["captions"])
        logger.info("The texts of %s: %s.", name, ", ".join(f"{n:,} {how}" for how, n in origins.items()))
    if data.experiment.model.context:
        rows = cached(f"{split} split's swapped images", _swapped(studies), embed=False)
        places = [{"id": study["id"], "draw": draw} for draw in _DRAWS for study in studies]
        result["captions"] += [row | place for row, place in zip(rows, places, strict=True)]
    return result


def _swapped(studies: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """For each draw, each study with its own context and, by way of its id, another group's images."""
    groups = [study["group"] for study in studies]
    return [
        study | {"id": studies[donor]["id"]}
        for draw in _DRAWS
        for study, donor in zip(studies, shuffle_across_groups(groups, draw), strict=True)
    ]
