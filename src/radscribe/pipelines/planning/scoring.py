"""The cost of scoring and reporting, from the real nodes on a sample, with other studies' texts to score."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from kedro.io import CatalogProtocol
from kedro.pipeline import Pipeline

from radscribe.core.timing import extrapolate
from radscribe.experiments.outside import Outside
from radscribe.experiments.suites import Suite
from radscribe.pipelines.evaluation import pipeline as evaluation
from radscribe.pipelines.planning.rehearsal import Rehearsal
from radscribe.pipelines.planning.steps import Step
from radscribe.pipelines.run import Run
from radscribe.scoring.metrics.table import METRICS

# The others load a network, Java or the user's own code.
_TIMED_MODULES = ("overlap", "findings", "concept_sets")
_FIRST_SCORED = 50


def untimed_metrics(metrics: list[str]) -> list[str]:
    return [name for name in metrics if METRICS[name].module not in _TIMED_MODULES]


def scoring_steps(
    catalog: CatalogProtocol,
    pipelines: Mapping[str, Pipeline],
    run: Run,
    suite: Suite,
    sample: Rehearsal,
    count: int,
    folder: Path,
) -> list[Step]:
    """`count` studies are scored."""
    settings, studies = catalog.load("params:evaluation"), sample.load("studies")
    untimed = untimed_metrics(settings.metrics)
    metrics = tuple(name for name in settings.metrics if name not in untimed) or ("cider",)
    given = sample.values | {
        "params:evaluation": settings.model_copy(
            update={"metrics": metrics, "nearest_encoder": None, "split": "test"}
        ),
        "params:reporting": catalog.load("params:reporting").model_copy(update={"study_ids": []}),
    }
    studies = studies.drop(columns="fold", errors="ignore").sample(frac=1, random_state=0, ignore_index=True)
    seen = max(2, len(studies) // 2)
    studies["split"] = np.where(
        studies.index >= seen, "test", np.where(studies.index % 8 == 1, "validation", "train")
    )
    files = {name: folder / f"{name}.csv" for name in suite.systems}
    stand_ins = Suite(suite.name, {}, {name: Outside(predictions=str(file)) for name, file in files.items()})
    pipeline, scored = evaluation.create_pipeline(stand_ins, run), []
    folder.mkdir()

    def score(size: int) -> None:
        table = studies[: seen + size]
        for shift, file in enumerate(files.values(), 1):
            table[["id"]].assign(text=np.roll(table["text"], shift))[seen:].to_csv(file, index=False)
        scored.append(Rehearsal(catalog, folder, given | {"studies": table}))
        scored[-1].run(pipeline)

    most = len(studies) - seen
    seconds = extrapolate(score, count, min(_FIRST_SCORED, most), most)
    return [
        Step("evaluation", f"score {len(files)} system{'s' * (len(files) > 1)} and the baselines", seconds),
        *(
            [Step("evaluation", f"score {', '.join(untimed)}, which a plan does not load", None)]
            if untimed
            else []
        ),
        Step("reporting", "write the report", scored[-1].run(pipelines["reporting"])[0]),
    ]
