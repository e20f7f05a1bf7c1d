"""From texts to mentions, a concept vocabulary and each study's concepts."""

from kedro.pipeline import Node, Pipeline

from radscribe.pipelines.concept_annotation.nodes import annotate_studies, build_concept_pack, choose_concepts


def create_pipeline() -> Pipeline:
    return Pipeline(
        [
            Node(build_concept_pack, ["params:concepts", "cache"], "concept_pack", name="build_concept_pack"),
            Node(annotate_studies, ["studies", "concept_pack", "cache"], "mentions", name="annotate_studies"),
            Node(
                choose_concepts,
                ["studies", "mentions", "corpus_summary", "params:concepts"],
                ["concept_vocabulary", "study_concepts"],
                name="choose_concepts",
            ),
        ]
    )
