import pytest

from radscribe import score
from radscribe.scoring.availability import unavailable
from radscribe.scoring.settings import EvaluationSettings

TEXTS = {"a": "Left pleural effusion.", "b": "Right pneumothorax."}
# Stands in for SPICE, which needs Java 8: it checks its arguments, and answers in reverse order.
SPICE = """
if "-version" in sys.argv:
    print('openjdk version "1.8.0_402"', file=sys.stderr)
    sys.exit()
classes, program, given, _, result, *flags = sys.argv[sys.argv.index("-cp") + 1 :]
assert "stanford-corenlp-3.6.0-models.jar" in classes and classes.endswith("spice-1.0.jar")
assert (program, flags) == ("edu.anu.spice.SpiceScorer", ["-subset", "-silent"])
f = lambda item: 0.5 if [item["test"]] == item["refs"] else None
items = json.load(open(given))[::-1]
json.dump([{"image_id": i["image_id"], "scores": {"All": {"f": f(i)}}} for i in items], open(result, "w"))
"""


@pytest.fixture
def corenlp(tmp_path):
    for name in ("stanford-corenlp-3.6.0.jar", "stanford-corenlp-3.6.0-models.jar"):
        (tmp_path / name).touch()
    return tmp_path


def test_without_java_only_its_metrics_are_unavailable(fake_java):
    settings = EvaluationSettings()
    reasons = unavailable([*settings.metrics, "meteor", "spice"], settings)
    assert list(reasons) == ["meteor", "spice"]
    assert "apt install" in reasons["meteor"]


def test_a_java_that_does_not_start_is_known_beforehand(fake_java):
    fake_java("sys.exit('Unable to locate a Java Runtime.')")
    assert "Unable to locate" in unavailable(["meteor"], EvaluationSettings())["meteor"]


def test_coco_without_java_is_not_imitated_and_leaves_findings_f1(fake_java):
    result = score(TEXTS, TEXTS, protocol="coco", metrics=["bleu1", "findings_f1"], train={"c": "Nodule."})
    assert "coco protocol needs Java" in result["scores"]["bleu1"]["note"]
    assert result["scores"]["findings_f1"]["value"] == 1
    assert result["constant"]["findings_f1"]["value"] == 0


def test_a_tokenizer_that_loses_a_line_shifts_no_row(fake_java):
    fake_java("print('one line')")
    assert (
        "1 lines for 2 texts"
        in score(TEXTS, TEXTS, protocol="coco", metrics=["bleu1"])["scores"]["bleu1"]["note"]
    )


def test_spice_refuses_a_newer_java(fake_java, corenlp):
    fake_java("""print('openjdk version "17.0.15"', file=sys.stderr)""")
    assert "only on Java 8" in unavailable(["spice"], EvaluationSettings(corenlp=corenlp))["spice"]


def test_spice_scores_are_read_back_by_id(fake_java, corenlp):
    fake_java(SPICE)
    found = score({**TEXTS, "b": ""}, TEXTS, metrics=["spice"], params={"corenlp": corenlp})["scores"][
        "spice"
    ]
    assert (found["value"], found["low"], found["high"]) == (0.25, 0, 0.5)
