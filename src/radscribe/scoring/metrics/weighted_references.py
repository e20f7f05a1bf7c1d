"""The weighted mean of a text's ROUGE-1 and CIDEr over many references, at about the cost of a few.

Both are linear in a reference's n-grams once its length is fixed, so references of one length add up to one.
And a text's sums are those of the text without its last word, plus the four n-grams that end in that word.
"""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from radscribe.scoring.metrics.ngrams import Idf, extend_keys, length_penalty, stacked_occurrences, word_keys
from radscribe.scoring.metrics.tally import divide

_ORDERS = 4
# A text's sums are one row: its length, its new pairs, the squared norm of CIDEr's vector for each order,
# and then what it shares with the references of each length, for ROUGE-1 and for each order of CIDEr.
_LENGTH, _NEW_PAIRS, _NORMS, _SHARED = 0, 1, slice(2, 2 + _ORDERS), 2 + _ORDERS


class ReferenceSet:
    """Tokenized references, indexed once for any number of votes. Without an idf, CIDEr is 0."""

    def __init__(self, references: Sequence[str], idf: Idf | None) -> None:
        found = self.found = stacked_occurrences(references)
        columns, sizes = found.matrix.indices.astype(np.int64), np.diff(found.matrix.indptr)
        rows = np.arange(len(sizes)).repeat(sizes)
        orders, owners = np.divmod(rows, len(references))
        self.idf = idf
        self.lengths, length_of = np.unique(sizes[: len(references)], return_inverse=True)
        self.width = _SHARED + (1 + _ORDERS * bool(idf)) * len(self.lengths)
        # A cell is an occurrence of an n-gram, and the place in a text's sums that it adds to.
        cells = columns * self.width + _SHARED + length_of[owners]
        entries = [(cells[orders == 0], owners[orders == 0], np.ones((orders == 0).sum()))]
        if idf:
            keys = found.keys[found.grams]
            weights = np.concatenate([idf.weights(order, keys[orders == order]) for order in range(_ORDERS)])
            squares = found.counts * weights**2
            units = divide(squares, np.sqrt(np.bincount(rows, squares))[rows])
            entries.append((cells + (1 + orders) * len(self.lengths), owners, units))
        cells, owners, values = map(np.concatenate, zip(*entries, strict=True))
        cells, cell_of = np.unique(cells, return_inverse=True)
        self.cells = csr_array((values, (cell_of, owners)), shape=(len(cells), len(references)))
        self.places = cells % self.width
        self.first_cells = np.searchsorted(cells, np.arange(found.matrix.shape[1] + 1) * self.width)


class ExpectedScores(NamedTuple):
    """One value for each text."""

    rouge1: np.ndarray
    cider: np.ndarray
    new_pairs: np.ndarray  # how many of its pairs of words no reference has


class WeightedReferences:
    """A reference set with a weight for each of its references."""

    def __init__(self, reference_set: ReferenceSet, weights: np.ndarray) -> None:
        self._references, self._values = reference_set, reference_set.cells @ weights
        self._sums = {"": np.zeros(reference_set.width)}

    def scores(self, texts: Sequence[str]) -> ExpectedScores:
        """Of tokenized texts. They cost least where each changes only the end of one from the last call."""
        references, stems = self._references, [text.rpartition(" ")[0] for text in texts]
        self._learn(texts)
        self._sums = {text: self._sums[text] for text in ("", *stems, *texts) if text in self._sums}
        sums = np.array([self._sums[text] for text in texts])
        shared = sums[:, _SHARED:].reshape(len(texts), -1, len(references.lengths))
        lengths, length_of = np.unique(sums[:, _LENGTH], return_inverse=True)
        halves = 2 / np.maximum(lengths[:, None] + references.lengths, 1)
        rouge, cider = np.einsum("tl,tl->t", shared[:, 0], halves[length_of]), np.zeros(len(texts))
        if references.idf:
            penalties = length_penalty(lengths[:, None], references.lengths)[length_of]
            by_order = np.einsum("tol,tl->to", shared[:, 1:], penalties)
            cider = 10 / _ORDERS * divide(by_order, np.sqrt(sums[:, _NORMS])).sum(1)
        return ExpectedScores(rouge, cider, sums[:, _NEW_PAIRS])

    def _learn(self, texts: Sequence[str]) -> None:
        waiting = []
        while new := [text for text in dict.fromkeys(texts) if text not in self._sums]:
            texts = [text.rpartition(" ")[0] for text in new]
            waiting.append((new, texts))
        for new, stems in reversed(waiting):
            sums = np.array([self._sums[stem] for stem in stems])
            self._add_last_words(sums, [text.split() for text in new])
            self._sums.update(zip(new, sums, strict=True))

    def _add_last_words(self, sums: np.ndarray, texts: list[list[str]]) -> None:
        references = self._references
        keys, earlier = _last_grams(texts), np.array([_earlier(words) for words in texts])
        sums[:, _LENGTH] += 1
        exists = sums[:, _LENGTH, None] > np.arange(_ORDERS)
        columns = references.found.columns_of(keys, earlier)
        sums[:, _NEW_PAIRS] += exists[:, 1] & (columns[:, 1] < 0)
        if references.idf:
            weights = [references.idf.weights(order, keys[:, order]) for order in range(_ORDERS)]
            sums[:, _NORMS] += exists * (2 * earlier + 1) * np.transpose(weights) ** 2
        rows, orders = np.nonzero(exists & (columns >= 0))
        firsts, ends = (references.first_cells[columns[rows, orders] + n] for n in (0, 1))
        sizes = ends - firsts
        cells = np.arange(sizes.sum()) + (ends - sizes.cumsum()).repeat(sizes)
        places = (rows * references.width).repeat(sizes) + references.places[cells]
        sums.ravel()[places] += self._values[cells]


def _last_grams(texts: list[list[str]]) -> np.ndarray:
    """(texts, orders): the keys of the n-grams that end each text. Those longer than it mean nothing."""
    ends = [words[-_ORDERS:] if len(words) >= _ORDERS else (words * _ORDERS)[-_ORDERS:] for words in texts]
    words = word_keys(chain.from_iterable(ends)).reshape(-1, _ORDERS)
    keys = np.zeros_like(words)
    for place in range(_ORDERS):
        keys[:, _ORDERS - 1 - place :] = extend_keys(keys[:, _ORDERS - 1 - place :], words[:, place, None])
    return keys


def _earlier(words: list[str]) -> list[int]:
    """How often each of the n-grams that end a text has come before in it."""
    counts, last = [0] * _ORDERS, len(words) - 1
    place = words.index(words[last])
    while place < last:
        for back in range(min(_ORDERS, place + 1)):
            if words[place - back] != words[last - back]:
                break
            counts[back] += 1
        place = words.index(words[last], place + 1)
    return counts
