import logging

import pytest

from tests.corpora.folders import by_id, read, reasons, write


@pytest.fixture(autouse=True)
def manifest(folder):
    write(
        folder / "manifest.csv",
        "id,image,text,modality,body_part,cuis\n"
        "film,1.png,x,DX,Thorax,\n"
        "scan,2.png,x,ct,,C0817096\n"
        "head,3.png,x,MR,cranium,C0006104\n"
        "teeth,4.png,x,X-ray,cranium,\n"
        "knee,5.png,x,MRI,Left knee,\n"
        "bare,6.png,brain,,,\n",
    )


@pytest.mark.parametrize(
    ("settings", "kept"),
    [
        ({}, "film scan head teeth knee bare"),
        ({"body_parts": "chest"}, "film scan"),
        ({"body_parts": "Chest+brain"}, "film scan head bare"),
        ({"body_parts": ["left knee"]}, "knee"),
        ({"body_parts": "C0817096"}, "film scan"),
        ({"modalities": "xray"}, "film teeth"),
        ({"modalities": "mri", "body_parts": "brain"}, "head"),
    ],
)
def test_studies_are_kept_by_column_concept_or_text(folder, settings, kept):
    corpus = read(folder, find_cuis=lambda text: ["C0006104"] * (text == "brain"), **settings)
    assert list(by_id(corpus)) == kept.split()
    assert len(corpus.left_out) == 6 - len(corpus.studies)


def test_the_kept_counts_are_printed(folder, caplog):
    with caplog.at_level(logging.INFO, "radscribe"):
        corpus = read(folder, body_parts="chest+brain")
    assert "kept 3 of 6 studies (chest 2, brain 1)" in caplog.text
    assert reasons(corpus)["knee"] == "other body part"


def test_a_name_that_matches_nothing_is_a_problem(folder):
    (problem,) = read(folder, body_parts="chest+brian").problems
    assert "no study matches 'brian'" in problem
    assert "Left knee" in problem
