"""Minimum-Bayes-risk decoding: judging a text by how well it agrees with what the reference might be."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from radscribe.scoring.metrics.ngrams import Idf, Overlap
from radscribe.scoring.metrics.protocols import plain
from radscribe.scoring.metrics.weighted_references import ReferenceSet, WeightedReferences

Judge = Callable[[Sequence[str]], np.ndarray]

# These were chosen on the validation split of a ROCO sample.
_NEIGHBOURS_SHARE = 0.9
_ROUGE_WEIGHT = 5.0
_NEW_PAIR_COST = 0.05
_BOTH_SIDES = re.compile(r"\b(left|right)\b([^.;]*?)\b(?!\1)(?:left|right)\b", re.IGNORECASE)
_plain_word = lru_cache(maxsize=2**16)(plain)


def judge_by(vote: WeightedReferences) -> Judge:
    """Agreement is ROUGE-1, and CIDEr too where there are training texts to give its idf.

    Both reward words in any order, so a pair that no voter wrote, such as "a the", has a cost.
    """

    def judge(texts: Sequence[str]) -> np.ndarray:
        scores = vote.scores(list(map(_judged_from_its_stem, texts)))
        return _ROUGE_WEIGHT * scores.rouge1 + scores.cider - _NEW_PAIR_COST * scores.new_pairs

    return judge


def judged_words(text: str) -> str:
    """Naming both sides would please the voters of each. So only a sentence's first side counts."""
    lower = text.lower()
    changes = int("left" in lower and "right" in lower)
    while changes:
        text, changes = _BOTH_SIDES.subn(r"\1\2", text)
    # `plain` looks across no space, so it is done once for each word.
    return " ".join(filter(None, map(_plain_word, text.split())))


_judged_stem = lru_cache(maxsize=2**10)(judged_words)


def _judged_from_its_stem(text: str) -> str:
    """The same, for a search, whose texts differ in their last word. Only a side there changes the rest."""
    stem, _, last = text.rpartition(" ")
    word = _plain_word(last)
    if "left" in word or "right" in word:
        return judged_words(text)
    return f"{_judged_stem(stem)} {word}".strip()


def equal_vote(texts: Sequence[str]) -> WeightedReferences:
    return WeightedReferences(
        ReferenceSet([judged_words(text) for text in texts], None), np.full(len(texts), 1 / len(texts))
    )


def choose(candidates: list[str], neighbours: WeightedReferences | None, idf: Idf | None) -> str:
    """The other candidates vote, and so do the texts of the nearest training images."""
    words = [plain(text) for text in candidates]
    overlap = Overlap(words, words, crossed=True)
    agreement = _ROUGE_WEIGHT * overlap.rouge1() + (overlap.cider(idf) if idf else 0)
    # A long text agrees with itself on more n-grams, so no candidate votes for itself.
    votes = (agreement.sum(1) - agreement.diagonal()) / max(len(words) - 1, 1)
    if neighbours:
        votes = (1 - _NEIGHBOURS_SHARE) * votes + _NEIGHBOURS_SHARE * judge_by(neighbours)(candidates)
    return candidates[int(votes.argmax())]
