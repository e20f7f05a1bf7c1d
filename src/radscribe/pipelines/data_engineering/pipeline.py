"""From a corpus's folder to the study table and the image stores."""

from kedro.pipeline import Node, Pipeline

from radscribe.pipelines.data_engineering import nodes


def create_pipeline() -> Pipeline:
    return Pipeline(
        [
            Node(
                nodes.locate_corpus,
                ["params:corpus", "raw_folder", "cache"],
                "corpus_source",
                name="locate_corpus",
            ),
            Node(nodes.read_studies, "corpus_source", "unchecked_studies", name="read_studies"),
            Node(
                nodes.check_studies,
                ["unchecked_studies", "corpus_source", "params:images", "raw_folder"],
                ["studies", "left_out", "corpus_summary"],
                name="check_studies",
            ),
            Node(
                nodes.store_images,
                ["studies", "corpus_source", "params:images"],
                ["images_plain", "images_clahe"],
                name="store_images",
            ),
            Node(
                nodes.audit_leakage,
                ["studies", "images_plain", "cache"],
                "leakage_audit",
                name="audit_leakage",
            ),
        ]
    )
