import importlib.util
import json
import subprocess
import sys
import warnings
from pathlib import Path
from types import SimpleNamespace

import pytest

from radscribe import score
from radscribe.scoring.metrics import clinical
from radscribe.scoring.metrics.pairs import score_texts
from radscribe.training.settings import TrainingSettings

REFERENCES = [
    "small left pleural effusion with atelectasis.",
    "the lungs are clear. no pneumothorax.",
    "right upper lobe nodule.",
    "the heart is enlarged and there is edema.",
]
PREDICTIONS = ["left pleural effusion.", "the lungs are clear.", "a nodule in the right lobe.", "no edema."]
LABELLER = """
import warnings
warnings.filterwarnings("ignore", "everything")
print("noise")
class F1CheXbert:
    top5_idx = [0]
    def __init__(self, device): pass
    def get_labels(self, texts):
        if "Smith" in texts: raise ValueError(texts)
        return [[int(word in text) for word in ("effusion", "edema", "nodule")] + [1] for text in texts]
"""


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """A RadEval whose CheXbert looks for three words, with a torch that is quick to import."""
    files = {
        "radeval/__init__.py": "raise SystemExit('This would download NLTK data.')",
        "radeval/metrics/f1chexbert.py": LABELLER,
        "radeval-9.dist-info/METADATA": "Name: radeval\nVersion: 9",
        "torch.py": "class cuda:\n    is_available = bool",
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    clinical._labels.cache_clear()


def score_lists(predictions, references, metrics, **options):
    return score(dict(enumerate(predictions)), dict(enumerate(references)), metrics=metrics, **options)


def test_chexbert_gives_four_averages_from_a_process_of_its_own(stand_in, capfd):
    filters = list(warnings.filters)
    result = score_lists(["effusion", "", "clear", "edema"], REFERENCES, ["chexbert"])
    values = {name: found["value"] for name, found in result["scores"].items()}
    macro = (1 + 1 + 0 + 6 / 7) / 4
    assert values == pytest.approx(
        {"chexbert": 10 / 12, "chexbert_macro": macro, "chexbert5": 1, "chexbert5_macro": 1}
    )
    assert result["scores"]["chexbert"]["signature"].startswith(
        "labels=4|average=micro|uncertain=positive|radeval=9"
    )
    assert not any("chest radiographs" in note for note in result["notes"])
    assert (warnings.filters, capfd.readouterr().out) == (filters, "")
    assert "radeval" not in sys.modules


def test_a_card_that_torch_cannot_use_is_hidden_from_the_metric(stand_in, tmp_path, monkeypatch):
    hidden = "import os\nassert os.environ['CUDA_VISIBLE_DEVICES'] == ''\n"
    (tmp_path / "radeval/metrics/f1chexbert.py").write_text(hidden + LABELLER)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    monkeypatch.setattr(clinical, "choose_device", lambda: SimpleNamespace(type="cpu"))
    assert score_lists(REFERENCES, REFERENCES, ["chexbert5"])["scores"]["chexbert5"]["value"] == 1


def test_a_chest_metric_on_other_images_gets_a_note(stand_in):
    references = ["CT of the liver.", "Radiograph of the knee.", "Chest X-ray. CT is advised.", "Edema."]
    [note, *_] = score_lists(PREDICTIONS, references, ["chexbert5"])["notes"]
    assert note.startswith(
        "chexbert5: Made chiefly for reports of chest radiographs, but 50% of the references"
    )


def test_a_clinical_metric_can_select_an_epoch(stand_in):
    metrics = TrainingSettings(select_on="chexbert5").metrics
    assert score_texts(PREDICTIONS, REFERENCES, metrics) == {"chexbert5": 1}


def test_a_failure_says_what_to_do_and_costs_no_other_metric(stand_in, tmp_path):
    scores = score_lists(["Smith"] * 4, REFERENCES, ["chexbert5", "green", "rougeL"])["scores"]
    assert (
        scores["chexbert5"]["note"] == "RadEval cannot compute chexbert: it raised ValueError on these texts."
    )
    assert "did not load (ModuleNotFoundError" in scores["green"]["note"]
    assert scores["rougeL"]["value"] == 0
    bare = tmp_path / "bare"
    bare.write_text(f'#!/bin/sh\nexec {sys.executable} -IS "$@"\n')
    bare.chmod(0o755)
    for python, note in ((bare, "extra `radeval`"), (tmp_path / "absent", "cannot be run")):
        found = score_lists(PREDICTIONS, REFERENCES, ["green"], params={"radeval_python": python})
        assert note in found["scores"]["green"]["note"]


@pytest.mark.skipif(not importlib.util.find_spec("radeval"), reason="the extra `radeval` is not installed")
def test_scores_equal_radevals_own_with_tiny_checkpoints(tmp_path, monkeypatch):
    for name, value in {"HF_HUB_CACHE": tmp_path, "XDG_CACHE_HOME": tmp_path, "HF_HUB_OFFLINE": 1}.items():
        monkeypatch.setenv(name, str(value))
    clinical._labels.cache_clear()
    script, texts = Path(__file__).with_name("tiny_radeval.py"), json.dumps([PREDICTIONS, REFERENCES])
    printed = subprocess.check_output([sys.executable, script], input=texts, text=True)
    expected = json.loads(printed.splitlines()[-1])
    assert all(value not in (0, 1) for value in expected.values())
    # A second system with an empty text changes nothing for the first.
    other = dict(enumerate(["", *REFERENCES[1:]]))
    result = score_lists(PREDICTIONS, REFERENCES, list(expected), against=[other])
    assert {
        name: found.get("note", found["value"]) for name, found in result["scores"].items()
    } == pytest.approx(expected, abs=1e-5)
    assert result["others"]["against_1"]["ratescore"]["value"] == pytest.approx(0.75, abs=1e-5)
    assert result["others"]["against_1"]["green"]["value"] == pytest.approx(0.75 * 0.75)
