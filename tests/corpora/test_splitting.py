from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from radscribe.corpora.corpus import Corpus, Study
from radscribe.corpora.settings import CorpusSettings
from radscribe.corpora.splitting import assign_splits, check_groups, seeded_split


def split(rows, **settings):
    """`rows` are each study's group and official split."""
    corpus = Corpus(
        [Study(f"s{n}", f"row {n}", "x", [], given, group) for n, (group, given) in enumerate(rows)]
    )
    assign_splits(corpus, CorpusSettings(**settings))
    check_groups(corpus, CorpusSettings(**settings))
    return corpus


def splits(corpus):
    return [study.split for study in corpus.studies]


def test_a_made_split_is_80_10_10_and_follows_the_seed():
    first, second = ([seeded_split(str(n), seed) for n in range(20_000)] for seed in (0, 1))
    shares = {name: count / 20_000 for name, count in Counter(first).items()}
    assert shares == pytest.approx({"train": 0.8, "validation": 0.1, "test": 0.1}, abs=0.01)
    assert first != second


@given(*[st.lists(st.tuples(st.integers(0, 40).map(str), st.none()), max_size=40)] * 2)
def test_adding_rows_moves_no_study_and_parts_no_group(rows, added):
    grown = split(added + rows)
    assert splits(grown)[len(added) :] == splits(split(rows))
    assert grown.problems == []


def test_an_official_split_is_kept_unless_a_random_one_is_asked_for():
    rows = [(f"p{n}", name) for n, name in enumerate(["test"] * 30 + ["validation", "train"])]
    assert splits(split(rows)) == [name for _, name in rows]
    assert splits(split(rows, split="random")) == [seeded_split(group, 0) for group, _ in rows]


def test_a_lacking_split_is_taken_from_training_alone():
    rows = [(f"p{n}", "train") for n in range(100)] + [(f"q{n}", "test") for n in range(50)]
    corpus = split(rows)
    assert set(splits(corpus)[:100]) == {"train", "validation"}
    assert set(splits(corpus)[100:]) == {"test"}
    assert "no validation split" in corpus.warnings[0]
    assert "validation" not in splits(split(rows, split="official"))


def test_a_study_without_a_split_joins_its_group():
    rows = [("a", "test"), ("b", "validation"), ("a", None), ("b", None)]
    assert splits(split(rows)) == ["test", "validation"] * 2
    assert "2 studies have no split" in split(rows, split="official").problems[0]


@pytest.mark.parametrize("other", ["train", "validation"])
def test_a_group_in_two_splits_is_a_problem(other):
    rows = [("a", other), ("a", "test")]
    (problem,) = split(rows, split="official").problems
    assert f"'a' lies in {other} (row 0) and test (row 1)" in problem
    tolerated = split(rows, split="official", on_shared_group="warn")
    assert tolerated.problems == []
    assert "1 groups (a)" in tolerated.warnings[0]


def test_unknown_groups_are_warned_of():
    assert "known for 1 of 2 studies" in split([("a", None), (None, None)]).warnings[0]
    assert split([("a", None)]).warnings == []


@pytest.mark.parametrize(("chosen", "others"), [("test", "validation"), ("validation", "test")])
def test_studies_without_a_split_never_swell_a_chosen_one(chosen, others):
    corpus = split([("a", chosen)] + [(f"p{n}", None) for n in range(100)])
    assert set(splits(corpus)[1:]) == {"train", others}
