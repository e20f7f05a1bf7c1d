"""BLEU, ROUGE-1 and CIDEr by the formulas of pycocoevalcap and rouge-score, for many pairs at once.

A text is a row of a sparse matrix with a column for each first, second, ... occurrence of an n-gram.
The dot product of two rows is then the clipped count of shared n-grams that all three metrics need.
"""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from radscribe.scoring.metrics.protocols import Protocol
from radscribe.scoring.metrics.tally import divide

_ORDERS = 4
_CIDER_SIGMA = 6.0
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@lru_cache(maxsize=2**17)
def _word_key(word: str) -> int:
    return int.from_bytes(hashlib.blake2b(word.encode(errors="replace"), digest_size=8).digest())


def word_keys(words: Iterable[str]) -> np.ndarray:
    return np.fromiter(map(_word_key, words), np.uint64)


def extend_keys(ngrams: np.ndarray, words: np.ndarray) -> np.ndarray:
    """The keys of n-grams with one more word. That of no words at all is 0."""
    return ngrams * _MIXER + words


def _ngram_keys(texts: Sequence[str]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For n from 1 to 4: the text of every n-gram, and its 64-bit key, which is the same in any corpus."""
    owners = np.repeat(np.arange(len(texts)), [len(text.split()) for text in texts])
    unigrams = word_keys(word for text in texts for word in text.split())
    keys = unigrams
    for extra in range(_ORDERS):
        if extra:
            keys = extend_keys(keys[:-1], unigrams[extra:])
        within_one_text = owners[: len(keys)] == owners[extra:]
        yield owners[extra:][within_one_text], keys[within_one_text]


class Occurrences(NamedTuple):
    """The n-grams of one order. `grams` and `counts` run parallel to the entries of `matrix`."""

    matrix: csr_array
    keys: np.ndarray
    grams: np.ndarray
    counts: np.ndarray
    starts: np.ndarray  # each key's first column
    widths: np.ndarray  # how many columns each key has

    def weighted(self, idf: "Idf", order: int) -> csr_array:
        """With a row of `matrix`, a row of this gives the dot product of CIDEr's clipped vectors."""
        weights = self.counts * idf.weights(order, self.keys)[self.grams] ** 2
        return csr_array((weights, self.matrix.indices, self.matrix.indptr), shape=self.matrix.shape)

    def unit_rows(self, idf: "Idf", order: int) -> csr_array:
        """`weighted`, with each row divided by the norm of its text's CIDEr vector."""
        rows = self.weighted(idf, order)
        rows.data = divide(rows.data, np.sqrt(rows.sum(axis=1)).repeat(np.diff(rows.indptr)))
        return rows

    def columns_of(self, keys: np.ndarray, earlier: np.ndarray) -> np.ndarray:
        """The column of each n-gram after `earlier` occurrences of it, or -1 where no text has that many."""
        if not len(self.keys):
            return np.full(keys.shape, -1)
        places = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        held = (self.keys[places] == keys) & (earlier < self.widths[places])
        return np.where(held, self.starts[places] + earlier, -1)


def occurrences(texts: Sequence[str]) -> list[Occurrences]:
    """Of tokenized texts, for n from 1 to 4."""
    return [_find_occurrences(*found, len(texts)) for found in _ngram_keys(texts)]


def stacked_occurrences(texts: Sequence[str]) -> Occurrences:
    """All four orders in one matrix: a row for each text's words, then one for its pairs, and so on."""
    owners, keys = zip(*_ngram_keys(texts), strict=True)
    rows = np.concatenate([order * len(texts) + each for order, each in enumerate(owners)])
    return _find_occurrences(rows, np.concatenate(keys), _ORDERS * len(texts))


def _find_occurrences(owners: np.ndarray, all_keys: np.ndarray, texts: int) -> Occurrences:
    keys, grams = np.unique(all_keys, return_inverse=True)
    runs, counts = np.unique(owners * len(keys) + grams, return_counts=True)
    run_grams = runs % max(len(keys), 1)
    widths = np.zeros(len(keys), dtype=np.int64)
    np.maximum.at(widths, run_grams, counts)
    grams = np.repeat(run_grams, counts)
    earlier = np.arange(len(grams)) - np.repeat(counts.cumsum() - counts, counts)
    starts = widths.cumsum() - widths
    columns = starts[grams] + earlier
    row_starts = np.searchsorted(owners, np.arange(texts + 1))
    matrix = csr_array((np.ones(len(grams)), columns, row_starts), shape=(texts, widths.sum()))
    return Occurrences(matrix, keys, grams, np.repeat(counts, counts), starts, widths)


class Idf:
    """CIDEr's weight of each n-gram, from the number of a corpus's studies that hold it.

    `counts` says how many of the texts belong to each study, where that is not one.
    """

    def __init__(self, corpus: Sequence[str], counts: np.ndarray | None = None) -> None:
        study_of = np.arange(len(corpus)) if counts is None else np.arange(len(counts)).repeat(counts)
        self._log_size = np.log(study_of.max(initial=0) + 1)
        self._tables: list[tuple[np.ndarray, np.ndarray]] = []
        for owners, all_keys in _ngram_keys(corpus):
            keys, grams = np.unique(all_keys, return_inverse=True)
            once_a_text, _ = np.unique(study_of[owners] * len(keys) + grams, return_counts=True)
            frequencies = np.bincount(once_a_text % max(len(keys), 1))
            # Most n-grams are in one text, and weigh what an unknown one does.
            self._tables.append((keys[frequencies > 1], frequencies[frequencies > 1]))

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = {"log_size": np.array([self._log_size])}
        for order, (keys, frequencies) in enumerate(self._tables):
            arrays |= {f"keys{order}": keys, f"frequencies{order}": frequencies}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "Idf":
        idf = cls([])
        idf._log_size = arrays["log_size"][0]
        idf._tables = [(arrays[f"keys{order}"], arrays[f"frequencies{order}"]) for order in range(_ORDERS)]
        return idf

    def weights(self, order: int, wanted: np.ndarray) -> np.ndarray:
        keys, frequencies = self._tables[order]
        if not len(keys):
            return np.full(wanted.shape, self._log_size)
        places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        return self._log_size - np.log(np.where(keys[places] == wanted, frequencies[places], 1))


class Overlap:
    """Shared n-grams of tokenized texts: pair by pair, or `crossed`, each prediction with each reference."""

    def __init__(self, predictions: Sequence[str], references: Sequence[str], crossed: bool = False) -> None:
        rows = {text: row for row, text in enumerate(dict.fromkeys([*predictions, *references]))}
        self._crossed = crossed
        self._predictions = np.array([rows[text] for text in predictions], dtype=np.int64)
        self._references = np.array([rows[text] for text in references], dtype=np.int64)
        self._orders = occurrences(list(rows))
        self._lengths = np.diff(self._orders[0].matrix.indptr)

    @cached_property
    def bleu_parts(self) -> np.ndarray:
        """(..., 10): the shared and the predicted n-grams of each order, then the two lengths."""
        predicted, wanted = self._sides(self._lengths)
        shared = [self._dot(order.matrix, order.matrix) for order in self._orders]
        guessed = [np.maximum(predicted - extra, 0) for extra in range(_ORDERS)]
        return np.stack(np.broadcast_arrays(*shared, *guessed, predicted, wanted), axis=-1)

    def pooled_bleu_parts(self, starts: np.ndarray) -> np.ndarray:
        """(studies, 10), where each run of pairs from `starts` is one prediction with several references.

        An n-gram counts as often as in the reference that has it most, and the closest length is taken.
        """
        parts = self.bleu_parts.reshape(-1, self.bleu_parts.shape[-1])
        sides = np.broadcast_arrays(*self._sides(np.arange(len(self._lengths))))
        predictions, references = (side.ravel() for side in sides)
        shape = len(starts), len(self._lengths)
        members = csr_array((np.ones(len(parts)), references, np.append(starts, len(parts))), shape=shape)
        study_of = np.arange(len(starts)).repeat(np.diff(members.indptr))
        pooled = parts[np.lexsort((parts[:, -1], np.abs(parts[:, -1] - parts[:, -2]), study_of))[starts]]
        for column, order in enumerate(self._orders):
            held = (members @ order.matrix) > 0
            pooled[:, column] = order.matrix[predictions[starts]].multiply(held).sum(axis=1)
        return pooled

    def rouge1(self) -> np.ndarray:
        predicted, wanted = self._sides(self._lengths)
        words = self._orders[0].matrix
        return divide(2 * self._dot(words, words), predicted + wanted)

    def cider(self, idf: Idf) -> np.ndarray:
        similarities = []
        for order, found in enumerate(self._orders):
            weighted = found.weighted(idf, order)
            predicted, wanted = self._sides(np.sqrt(weighted.sum(axis=1)))
            similarities.append(divide(self._dot(found.matrix, weighted), predicted * wanted))
        return 10 * np.mean(similarities, axis=0) * length_penalty(*self._sides(self._lengths))

    def _sides(self, of_text: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        predicted = of_text[self._predictions]
        return predicted[:, None] if self._crossed else predicted, of_text[self._references]

    def _dot(self, left: csr_array, right: csr_array) -> np.ndarray:
        predicted, wanted = left[self._predictions], right[self._references]
        return (predicted @ wanted.T).toarray() if self._crossed else predicted.multiply(wanted).sum(axis=1)


def length_penalty(predicted: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """CIDEr's, for lengths in words. pycocoevalcap measures a text's length in bigrams."""
    difference = np.maximum(predicted - 1.0, 0) - np.maximum(wanted - 1.0, 0)
    return np.exp(-(difference**2) / (2 * _CIDER_SIGMA**2))


def bleu(sums: np.ndarray, order: int) -> np.ndarray:
    """BLEU from sums of `Overlap.bleu_parts`, with pycocoevalcap's two guards against dividing by 0."""
    tiny, small = 1e-15, 1e-9
    precisions = (sums[..., :order] + tiny) / (sums[..., _ORDERS : _ORDERS + order] + small)
    length_ratio = (sums[..., -2] + tiny) / (sums[..., -1] + small)
    return precisions.prod(axis=-1) ** (1 / order) * np.exp(np.minimum(1 - 1 / length_ratio, 0))


class CiderScorer:
    """CIDEr with the weights of a fixed corpus, for rewards."""

    def __init__(self, corpus: Sequence[str], protocol: str = "plain") -> None:
        self._protocol = Protocol(protocol, corpus)
        self._idf = Idf(self._protocol.references(corpus))

    def score(self, predictions: Sequence[str], references: Sequence[str]) -> np.ndarray:
        """(pairs,): each prediction against its own reference."""
        if len(predictions) != len(references):
            raise ValueError(f"Got {len(predictions)} predictions for {len(references)} references.")
        tokenized = self._protocol.predictions(predictions), self._protocol.references(references)
        return Overlap(*tokenized).cider(self._idf)
