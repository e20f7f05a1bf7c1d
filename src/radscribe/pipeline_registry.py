"""The project's pipelines."""

import importlib
import logging

from kedro.pipeline import Pipeline


def register_pipelines() -> dict[str, Pipeline]:
    pipelines = {}
    for name in ("data_engineering", "concept_annotation", "llm_cleaning", "evaluation", "reporting"):
        try:
            pipelines[name] = importlib.import_module(
                f"radscribe.pipelines.{name}.pipeline"
            ).create_pipeline()
        except Exception as error:
            logging.getLogger(__name__).warning("Pipeline %s does not load: %s", name, error)
    return {**pipelines, "__default__": sum(pipelines.values(), Pipeline([]))}
