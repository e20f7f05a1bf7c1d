"""What makes kept predictions and scores out of date."""

from types import SimpleNamespace

from radscribe.pipelines.reporting.every_model import _definition
from radscribe.workspace.reuse import predictions_file
from tests.configured import CONFIGURED


def test_an_untrained_model_of_another_revision_predicts_again(tmp_path):
    records = [{"fingerprint": "f", "history": [], "revisions": {"owner/encoder": each}} for each in "aab"]
    first, same, newer = (predictions_file(record, "studies", tmp_path) for record in records)
    assert first == same != newer


def test_another_image_size_is_another_experiment_on_the_leaderboard_of_all():
    run = SimpleNamespace(parameters=CONFIGURED)
    changes = [{}, {"description": "Reworded."}, {"image_size": 448}]
    first, same, larger = (_definition(run, {"laptop_greedy": each}, "laptop_greedy") for each in changes)
    assert first == same != larger
