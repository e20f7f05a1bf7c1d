import pytest
from pydantic import ValidationError

from radscribe.scoring.settings import EvaluationSettings


def test_metrics_can_be_joined_by_plus_and_count_once():
    assert EvaluationSettings(metrics="cider+bleu4+cider").metrics == ("cider", "bleu4")


@pytest.mark.parametrize("given", [{"metrics": "blue4"}, {"metrics": []}, {"split": "train"}])
def test_a_wrong_parameter_is_refused(given):
    with pytest.raises(ValidationError, match=next(iter(given))):
        EvaluationSettings(**given)
