from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge
from rouge_score.rouge_scorer import RougeScorer

from radscribe import score
from radscribe.scoring.metrics import blocks
from radscribe.scoring.metrics.pairs import Pairs
from radscribe.scoring.metrics.protocols import Protocol, plain

WORDS = st.sampled_from(["no", "left", "effusion", "cm", "the"])
TEXTS = st.lists(WORDS, min_size=1, max_size=9).map(" ".join)
STUDIES = st.lists(
    st.tuples(TEXTS, st.lists(TEXTS, min_size=1, max_size=4).map(tuple)), min_size=1, max_size=5
)


def library_scores(predictions, references):
    given_, wanted = dict(enumerate([text] for text in predictions)), dict(enumerate(map(list, references)))
    bleus = zip(*Bleu(4).compute_score(wanted, given_, verbose=0), strict=True)
    scorer = RougeScorer(["rouge1"], tokenizer=SimpleNamespace(tokenize=str.split))
    rouge1 = [
        scorer.score_multi(*pair)["rouge1"].fmeasure for pair in zip(references, predictions, strict=True)
    ]
    return {
        **{f"bleu{order}": scores for order, scores in enumerate(bleus, 1)},
        "rouge1": (np.mean(rouge1), rouge1),
        "rougeL": Rouge().compute_score(wanted, given_),
        "cider": Cider().compute_score(wanted, given_),
    }


@pytest.mark.parametrize("crossed", [False, True])
@pytest.mark.parametrize("most_references", [1, 3])
def test_scores_do_not_depend_on_how_many_studies_are_read_at_once(monkeypatch, crossed, most_references):
    draw = np.random.default_rng(0)
    texts = (" ".join(draw.choice(["no", "left", "effusion", "cm"], 6)) for _ in range(99))
    references = [tuple(next(texts) for _ in range(1 + n % most_references)) for n in range(7)]
    predictions = [next(texts) for _ in range(2 * len(references))]

    def parts():
        pairs = Pairs(predictions, references, Protocol("plain"), crossed=crossed)
        return [pairs.tally(metric).parts.tolist() for metric in ("bleu4", "rouge1", "cider")]

    at_once = parts()
    monkeypatch.setattr(blocks, "_TEXTS_AT_ONCE", 4)
    assert parts() == at_once


@given(STUDIES)
def test_scores_agree_with_the_libraries_for_systems_and_for_constants(studies):
    predictions, references = zip(*studies, strict=True)
    systems = [predictions, predictions[::-1]]
    constants = [[text] * len(studies) for text in predictions[:2]]
    for expected, pairs in (
        (systems, Pairs([*systems[0], *systems[1]], references, Protocol("none"))),
        (constants, Pairs(predictions[:2], references, Protocol("none"), crossed=True)),
    ):
        scores = [library_scores(texts, references) for texts in expected]
        for metric in scores[0]:
            per_study = np.concatenate([each[metric][1] for each in scores])
            assert pairs.tally(metric).per_study == pytest.approx(per_study, abs=1e-9), metric


def test_a_file_with_several_references_scores_as_in_pycocoevalcap():
    case = Path(__file__).parent / "cases/several-references"
    predictions, references = (
        pd.read_csv(case / name).groupby("id")["text"].agg(lambda texts: list(map(plain, texts)))
        for name in ("pred.csv", "multi.csv")
    )
    expected = library_scores(predictions.str[0], references)
    found = score(case / "pred.csv", case / "multi.csv", metrics=list(expected), several_references=True)
    for metric, (value, _) in expected.items():
        assert found["scores"][metric]["value"] == pytest.approx(value, abs=1e-9)
        assert "references=several" in found["scores"][metric]["signature"]


def test_meteor_takes_the_reference_that_its_program_takes(meteor):
    predictions = ["the lungs are clear", "left effusion is seen", "a nodule"]
    references = [
        ("clear lungs", "the lungs are clear"),
        ("no effusion", "seen is a left effusion"),
        ("mass",),
    ]
    lines = [
        " ||| ".join(["SCORE", *wanted, text]) for text, wanted in zip(predictions, references, strict=True)
    ]
    counts = [" ".join(map(str, meteor.ask(line)[0])) for line in lines]
    *per_study, corpus = (row[0] for row in meteor.ask(" ||| ".join(["EVAL", *counts]), len(lines) + 1))
    tally = Pairs(predictions, references, Protocol("none")).tally("meteor")
    assert [*tally.per_study, tally.value] == pytest.approx([*per_study, corpus], abs=1e-9)
