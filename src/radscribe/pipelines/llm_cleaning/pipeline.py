"""Wiring of the llm_cleaning pipeline."""

from kedro.pipeline import Node, Pipeline

from radscribe.pipelines.llm_cleaning.nodes import clean_study_texts


def create_pipeline() -> Pipeline:
    return Pipeline(
        [
            Node(
                clean_study_texts,
                ["studies", "study_concepts", "params:cleaning", "shared_cache", "cache"],
                ["cleaned_texts", "cleaning_summary"],
                name="clean_study_texts",
            )
        ]
    )
