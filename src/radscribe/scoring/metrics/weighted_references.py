"""The weighted mean of a text's ROUGE-1 and CIDEr over many references, at about the cost of a few.

Both are linear in a reference's n-grams once its length is fixed, so references of one length add up to one.
And a text's sums are those of the text without its last word, plus the four n-grams that end in that word.
"""

from collections.abc import Sequence
from itertools import count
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
        # The texts of the last call and their stems, each with a row of the two arrays.
        self._rows = {"": 0}
        self._sums = np.zeros((1, reference_set.width))
        # (texts, words, orders): the keys of the n-grams that end at each word, after zeros for a short text.
        self._grams = np.zeros((1, 1, _ORDERS), dtype=np.uint64)

    def scores(self, texts: Sequence[str]) -> ExpectedScores:
        """Of tokenized texts. They cost least where each changes only the end of one from the last call."""
        references = self._references
        self._learn(texts)
        sums = self._sums[[self._rows[text] for text in texts]]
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
        """Hold these texts and their stems, and forget the others."""
        splits = {text: text.rpartition(" ") for text in texts}
        held = {"", *splits, *(stem for stem, _, _ in splits.values())}
        waiting = []
        while new := {text: split for text, split in splits.items() if text not in self._rows}:
            waiting.append(new)
            splits = {stem: stem.rpartition(" ") for stem, _, _ in new.values() if stem not in self._rows}
        self._keep(held.union(stem for new in waiting for stem, _, _ in new.values()))
        for new in reversed(waiting):
            stems, _, words = zip(*new.values(), strict=True)
            # Read first: a text may be both new and the stem of another.
            rows = [self._rows[stem] for stem in stems]
            self._rows.update(zip(new, count(len(self._sums))))
            self._extend(rows, word_keys(words))

    def _keep(self, texts: set[str]) -> None:
        rows = {text: row for text, row in self._rows.items() if text in texts}
        self._rows, self._sums = dict(zip(rows, count())), self._sums[list(rows.values())]
        self._grams = self._grams[list(rows.values()), -1 - int(self._sums[:, _LENGTH].max()) :]

    def _extend(self, stems: list[int], words: np.ndarray) -> None:
        """Add a row for each of these rows with one more word."""
        sums, before = self._sums[stems], self._grams[stems]
        keys = np.column_stack([words, extend_keys(before[:, -1, :-1], words[:, None])])
        keys[sums[:, _LENGTH, None] < np.arange(_ORDERS)] = 0
        self._add_grams(sums, keys, (before == keys[:, None]).sum(1))
        grams = np.zeros((len(self._sums) + len(sums), before.shape[1] + 1, _ORDERS), dtype=np.uint64)
        grams[: -len(sums), 1:], grams[-len(sums) :, :-1], grams[-len(sums) :, -1] = self._grams, before, keys
        self._sums, self._grams = np.concatenate([self._sums, sums]), grams

    def _add_grams(self, sums: np.ndarray, keys: np.ndarray, earlier: np.ndarray) -> None:
        """`keys` are those of the n-grams that end each text, which has had each `earlier` times before."""
        references = self._references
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
