"""One leaderboard of every current model of the corpus, whichever suite scored it."""

import json
import logging
from typing import Any

import pandas as pd
from kedro.pipeline import Node, Pipeline

from radscribe.core.errors import RadscribeError
from radscribe.core.fingerprint import fingerprint
from radscribe.core.settings import merge
from radscribe.experiments.suites import read_suite
from radscribe.pipelines.run import Run
from radscribe.reports.results import KIND_HEADINGS, Results
from radscribe.reports.score_tables import LEADERBOARD_COLUMNS
from radscribe.scoring.metrics.table import in_column_order
from radscribe.scoring.systems import SHUFFLED

logger = logging.getLogger(__name__)

Kept = dict[str, dict[str, Any]]


def create_pipeline(run: Run) -> Pipeline:
    def keep(results: Results, scores: pd.DataFrame) -> Kept:
        return keep_scores(results, scores, run)

    def rank(results: Results, scores: pd.DataFrame, kept: Kept) -> pd.DataFrame:
        return rank_every_model(results, scores, kept, run)

    return Pipeline(
        [
            Node(keep, ["results", "scores"], "kept_scores", name="keep_scores"),
            Node(
                rank,
                ["results", "scores", "kept_scores"],
                "leaderboard_all",
                name="rank_every_model",
            ),
        ]
    )


def keep_scores(results: Results, scores: pd.DataFrame, run: Run) -> Kept:
    """Each system's rows, with what they were made from. They replace those of the same system and split."""
    given, data = run.given.get("experiments", {}), _data_fingerprint(results)
    return {
        f"{results.split}-{system}": {
            "system": system,
            "family": record["family"],
            "suite": results.model_records["suite"],
            "split": results.split,
            "data": data,
            "given": given,
            "definition": _definition(run, given, record["family"]),
            "rows": json.loads(
                scores[scores["system"].isin([system, system + SHUFFLED])].to_json(
                    orient="records", double_precision=15
                )
            ),
        }
        for system, record in results.records.items()
        if system in results.kinds
    }


def rank_every_model(results: Results, scores: pd.DataFrame, kept: Kept, run: Run) -> pd.DataFrame:
    """In the columns and the order of `leaderboard.csv`. The shared baselines are this run's."""
    data, tables = _data_fingerprint(results), [scores.assign(suite=results.model_records["suite"])]
    signature_of = (
        scores.dropna(subset="value").groupby(["references", "metric"])["signature"].first().to_dict()
    )
    for each in kept.values():
        if each["split"] != results.split or each["system"] in results.records:
            continue
        rows = [
            row
            for row in each["rows"]
            if signature_of.get((row["references"], row["metric"]), row["signature"]) == row["signature"]
        ]
        if each["data"] != data:
            cause = "the corpus or the scored studies have changed"
        elif _definition(run, each["given"], each["family"]) not in (each["definition"], None):
            cause = "its experiment has changed"
        else:
            cause = "some of its scores were computed in another way" if rows != each["rows"] else ""
            tables += [pd.DataFrame(rows).assign(suite=each["suite"])] if rows else []
        if cause:
            logger.info(
                "leaderboard_all.csv leaves out scores of %s, because %s. Run suite=%s again.",
                each["system"],
                cause,
                each["suite"],
            )
    table = pd.DataFrame([row for each in tables for row in each.to_dict("records")])
    return _ordered(table, results.headline).assign(corpus=results.corpus, split=results.split)[
        LEADERBOARD_COLUMNS
    ]


def _ordered(table: pd.DataFrame, headline: str) -> pd.DataFrame:
    value = table[(table["references"] == "raw") & (table["metric"] == headline)].set_index("system")["value"]
    keys = {
        "references": table["references"] != "raw",
        "kind": table["kind"].map(list(KIND_HEADINGS).index),
        "value": -table["system"].map(value).astype(float),
        "system": table["system"],
        "metric": table["metric"].map(in_column_order(table["metric"]).index),
    }
    return table.loc[pd.DataFrame(keys).sort_values(list(keys)).index]


def _data_fingerprint(results: Results) -> str:
    """Of all that a model learns from or is scored against."""
    studies = results.studies.set_index("id").sort_index()
    cleaned, concepts = results.cleaned_texts.set_index("id"), results.study_concepts.set_index("id")
    table = studies.filter(
        ["split", "fold", "group", "text", "labels", "uncertain_labels", "context"]
    ).assign(
        cleaned=cleaned["text"],
        cuis=concepts["all_cuis"].map(list),
        views=[results.images_plain.view_digests(study) for study in studies.index],
    )
    return fingerprint(table.drop(results.model_records.get("seen_ids", [])).reset_index().to_numpy())


def _definition(run: Run, given: dict[str, Any], family: str) -> str | None:
    """Of an experiment as the configuration has it now, under the `--params` that it was run with.

    None where it is no longer defined, which makes its scores no less true.
    """
    parameters: dict[str, Any] = merge(run.parameters, {"experiments": given})
    parameters |= {"overrides": {}, "suites": {}}
    try:
        suite = read_suite(parameters, family)
        if family in suite.outside:
            return suite.outside[family].identity()
    except RadscribeError:
        return None
    experiment = next(iter(suite.experiments.values()))
    size = {"image_size": experiment.image_size} if experiment.image_size else {}
    weights = experiment.what_shapes_weights() | size
    return fingerprint(weights, experiment.decoding.changes(), experiment.tuned_from)
