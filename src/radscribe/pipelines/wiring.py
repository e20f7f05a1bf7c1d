"""What the nodes that are made once per experiment share."""

from collections.abc import Callable
from typing import Any

from radscribe.experiments.material import Material
from radscribe.experiments.tuning import with_best_settings
from radscribe.training.settings import Experiment


def material_inputs(experiment: Experiment) -> list[str]:
    """The datasets that `material` takes."""
    tables = [
        "studies",
        "cleaned_texts",
        "study_concepts",
        "concept_vocabulary",
        f"images_{experiment.images}",
    ]
    return [*tables, f"tuning_{experiment.tuned_from}"] if experiment.tuned_from else tables


def material(experiment: Experiment, *inputs: Any) -> Material:
    plain, tuning = Material(experiment, *inputs[:5]), inputs[5:]
    return with_best_settings(plain, *tuning) if tuning else plain


def load_material(experiment: Experiment, load: Callable[[str], Any]) -> Material:
    return material(experiment, *map(load, material_inputs(experiment)))
