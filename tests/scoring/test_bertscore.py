import shutil

import bert_score
import huggingface_hub
import numpy as np
import pytest
import torch
import transformers
from tokenizers.pre_tokenizers import ByteLevel

from radscribe import score
from radscribe.core.hub import pinning
from radscribe.core.storage import write_json
from radscribe.scoring.availability import unavailable
from radscribe.scoring.metrics.pairs import score_pairs, score_texts
from radscribe.scoring.settings import EvaluationSettings

PREDICTIONS = ["large pleural effusion", "the heart is normal", "no fracture", "no fracture"]
REFERENCES = ["no pleural effusion is seen", "normal heart size", "a rib is broken", "no fracture"]
DISTILBERT = "distilbert/distilbert-base-uncased"


def using(checkpoint, **more):
    return EvaluationSettings(bertscore={"checkpoint": str(checkpoint), **more})


@pytest.fixture(scope="module")
def distilbert():
    if reasons := unavailable(["bertscore"], using(DISTILBERT)):
        pytest.skip(reasons["bertscore"])
    return DISTILBERT


@pytest.fixture(scope="module", params=["Deberta", "Roberta"])
def tiny(request, tmp_path_factory):
    """A random three-layer checkpoint whose tokenizer states no length, in a folder with "t5" in its name."""
    folder = tmp_path_factory.mktemp("test5")
    special = ["[PAD]", "[CLS]", "[SEP]", "[UNK]", "[MASK]"]
    vocabulary = {token: index for index, token in enumerate([*special, *sorted(ByteLevel.alphabet())])}
    names = dict(
        zip(["pad_token", "cls_token", "sep_token", "unk_token", "mask_token"], special, strict=True)
    )
    tokenizer = getattr(transformers, f"{request.param}Tokenizer")(
        vocab=vocabulary, merges=[], bos_token="[CLS]", eos_token="[SEP]", **names
    )
    tokenizer.save_pretrained(folder)
    sizes = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 32}
    config = getattr(transformers, f"{request.param}Config")(
        vocab_size=len(tokenizer), pad_token_id=0, max_position_embeddings=514, initializer_range=0.2, **sizes
    )
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    return folder, " " if request.param == "Roberta" else ""


def from_embeddings(checkpoint, layer, prefix=""):
    model = transformers.AutoModel.from_pretrained(checkpoint).eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint)

    def embed(text):
        with torch.no_grad():
            states = model(**tokenizer(prefix + text, return_tensors="pt"), output_hidden_states=True)
        return torch.nn.functional.normalize(states.hidden_states[layer][0], dim=-1)

    scores = []
    for prediction, reference in zip(PREDICTIONS, REFERENCES, strict=True):
        cosines = embed(prediction) @ embed(reference).T
        precision, recall = cosines[1:-1].amax(1).mean(), cosines[:, 1:-1].amax(0).mean()
        scores.append(float(2 * precision * recall / (precision + recall)))
    return scores


def test_scores_agree_with_a_computation_from_the_embeddings(distilbert):
    found = score_pairs(PREDICTIONS, REFERENCES, "bertscore", using(distilbert))
    assert found == pytest.approx(from_embeddings(distilbert, 5), abs=1e-5)


def test_idf_scores_agree_with_the_library(distilbert):
    expected = bert_score.score(PREDICTIONS, REFERENCES, distilbert, num_layers=5, idf=True, nthreads=0)[2]
    found = score_pairs(PREDICTIONS, REFERENCES, "bertscore", using(distilbert, idf=True))
    assert found == pytest.approx(expected.numpy(), abs=1e-6)


@pytest.mark.parametrize(("layer", "used"), [(2, 2), (None, 3)])
def test_any_checkpoint_and_layer_agree_with_the_embeddings(tiny, layer, used):
    folder, prefix = tiny
    found = score_pairs(PREDICTIONS, REFERENCES, "bertscore", using(folder, layer=layer))
    assert found == pytest.approx(from_embeddings(folder, used, prefix), abs=1e-5)


def test_empty_texts_score_zero_and_long_ones_are_cut_with_a_warning(tiny, caplog):
    found = score_pairs(
        ["", "lung", "...", "lung " * 900], ["lung", "", "", "lung " * 999], "bertscore", using(tiny[0])
    )
    assert found == pytest.approx(np.array([0, 0, 0, 1]), abs=1e-5)
    assert "first 510 tokens of a text, which cuts 2" in caplog.text
    assert score_texts([""], ["lung"], ["bertscore"], settings=using(tiny[0])) == {"bertscore": 0}


def test_each_bertscore_has_its_own_checkpoint_and_failure(tiny):
    params = {
        "bertscore": {"checkpoint": str(tiny[0]), "layer": 9},
        "pubmedbertscore": {"checkpoint": str(tiny[0])},
    }
    scores = score({"a": "lung"}, {"a": "lung"}, metrics=["bertscore", "pubmedbertscore"], params=params)[
        "scores"
    ]
    assert "has 3 layers" in scores["bertscore"]["note"]
    assert scores["pubmedbertscore"]["value"] == pytest.approx(1)
    assert f"checkpoint={tiny[0]}|layer=3|idf=no|bert-score=" in scores["pubmedbertscore"]["signature"]


def test_the_checkpoint_loads_at_its_pinned_revision(tiny, tmp_path, monkeypatch):
    name, pinned = "made-up/scorer", "1" * 40
    shutil.copytree(tiny[0], tmp_path / f"models--made-up--scorer/snapshots/{pinned}")
    write_json(tmp_path / "pins.json", {name: pinned})
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    settings = EvaluationSettings(bertscore={"checkpoint": name})
    with pinning(tmp_path / "pins.json"):
        assert score_pairs(["a nodule"], ["a nodule"], "bertscore", settings=settings) == pytest.approx([1])


def test_a_checkpoint_that_cannot_be_had_is_known_beforehand(tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    reasons = unavailable(["bertscore", "cider"], EvaluationSettings())
    assert list(reasons) == ["bertscore"]
    assert "hf download microsoft/deberta-xlarge-mnli" in reasons["bertscore"]
    assert "config.json" in unavailable(["bertscore"], using(tmp_path))["bertscore"]
