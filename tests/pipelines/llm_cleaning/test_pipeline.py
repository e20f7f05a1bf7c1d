from pathlib import Path

import pandas as pd
import pytest
from kedro.config import OmegaConfigLoader
from kedro.io import DataCatalog, MemoryDataset
from kedro.runner import SequentialRunner

from radscribe.cleaning.settings import CleaningSettings
from radscribe.pipelines.llm_cleaning.pipeline import create_pipeline

TEXTS = ["Fig. 2: A left nodule (arrow).", "Figure 3.", "No effusion.", "A cyst (arrow). " * 2000]
STUDIES = pd.DataFrame({"id": list("abcd"), "text": TEXTS})
CONCEPTS = pd.DataFrame({"id": list("dcba"), "names": [["Cyst"], [], [], ["Nodule"]]})


def test_every_study_gets_a_text_and_keeps_its_raw_one(tmp_path):
    inputs = {
        "studies": STUDIES,
        "study_concepts": CONCEPTS,
        "params:cleaning": CleaningSettings(),
        "shared_cache": tmp_path,
        "cache": tmp_path,
    }
    catalog = DataCatalog({name: MemoryDataset(value) for name, value in inputs.items()})
    SequentialRunner().run(create_pipeline(), catalog)
    table, summary = catalog.load("cleaned_texts"), catalog.load("cleaning_summary")
    assert list(table["id"]) == list("abcd")
    assert list(table["raw"]) == TEXTS
    assert list(table["text"]) == ["A left nodule.", *TEXTS[1:]]
    assert list(table["fallback"]) == [None, "empty", None, "oversized"]
    assert (summary["backend"], summary["requests"], summary["changed"]) == ("rules", 0, 1)
    assert summary["fallbacks"] == {"empty": 1, "oversized": 1}
    assert summary["words_before"] - summary["words_after"] == 3 / 4


@pytest.mark.parametrize(
    ("env", "backend"), [("base", "rules"), ("own", "rules"), ("iu_xray", "rules"), ("rocov2", "gemini")]
)
def test_only_the_first_papers_environment_sends_texts_away(env, backend):
    loader = OmegaConfigLoader(
        str(Path(__file__).parents[3] / "conf"),
        env=env,
        base_env="base",
        config_patterns={"parameters": ["parameters_llm_cleaning*"]},
        merge_strategy={"parameters": "soft"},
    )
    assert CleaningSettings(**loader["parameters"]["cleaning"]) == CleaningSettings(backend=backend)
