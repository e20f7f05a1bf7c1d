"""A beam search in which the model proposes each token, and a judge ranks the texts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache

import numpy as np
import torch
from torch import Tensor

from radscribe.decoding.consensus import Judge
from radscribe.decoding.search import Search
from radscribe.models.decoder import Memory, State
from radscribe.models.tokens import TextCodec

# A beam goes on with its likeliest tokens, down to this distance from the first in log probability.
_CHOICES, _DISTANCE, _DISTANCE_TO_END = 8, 2.0, 0.0
# A search that has a whole text stops after this many tokens that bring no better one in sight.
_PATIENCE = 4
# A text, the part of it that no later token can change, and the tokens of the rest.
_Spelling = tuple[str, str, tuple[int, ...]]


@dataclass
class _Study:
    judge: Judge
    best: list[int] = field(default_factory=list)
    merit: float = -np.inf  # of `best`
    hope: float = -np.inf  # the highest merit of an unfinished text so far
    waited: int = 0

    def go_on(self, written: np.ndarray, merits: np.ndarray, ends: np.ndarray, beams: int) -> np.ndarray:
        """Keep the best finished text, and give the rows of the beams that are worth another token."""
        order = np.argsort(-merits, kind="stable")
        finished, unfinished = order[ends[order]], order[~ends[order]]
        if len(finished) and merits[finished[0]] > self.merit:
            self.best, self.merit = written[finished[0]].tolist(), merits[finished[0]]
        hope = merits[unfinished].max(initial=-np.inf)
        self.hope, self.waited = max(hope, self.hope), 0 if hope > self.hope else self.waited + 1
        return unfinished[: 0 if self.waited >= _PATIENCE and hope < self.merit else beams]


class _Speller:
    """Decodes growing texts a word at a time, so that a token costs the same however long its text is."""

    def __init__(self, codec: TextCodec) -> None:
        self._decode, self._opens_a_word = lru_cache(2**16)(codec.decode), cache(self._stands_apart)

    def add(self, spelling: _Spelling, token: int) -> _Spelling:
        text, stem, last = spelling
        stem, last = (text, (token,)) if self._opens_a_word(token) else (stem, (*last, token))
        return f"{stem} {self._decode(last)}".strip(), stem, last

    def _stands_apart(self, token: int) -> bool:
        word = self._decode((token,))
        return word.isalpha() and self._decode((token, token)) == f"{word} {word}"


_speller_of = lru_cache(maxsize=1)(_Speller)


def steer(search: Search, memory: Memory, judges: Sequence[Judge]) -> list[list[int]]:
    """For each study, the text with the best sum of its judge's score and `fluency` × its log probability."""
    codec, settings, device = search.codec, search.settings, memory.states.device
    studies = [_Study(judge) for judge in judges]
    state, written = State(memory), search.start(memory)
    owners, likelihoods = np.arange(len(studies)), np.zeros(len(studies))
    speller = _speller_of(codec)
    spellings: list[_Spelling] = [("", "", ())] * len(studies)
    for length in range(1, codec.max_tokens + 1):
        parents, tokens, steps = _proposals(search.next(written, state), codec.end)
        longer = np.column_stack([written.cpu().numpy()[parents], tokens])
        spellings = list(map(speller.add, [spellings[row] for row in parents.tolist()], tokens.tolist()))
        owners, likelihoods = owners[parents], likelihoods[parents] + steps
        ends = (tokens == codec.end) | (length == codec.max_tokens)
        kept = []
        for owner, first, count in zip(
            *np.unique(owners, return_index=True, return_counts=True), strict=True
        ):
            rows, study = slice(first, first + count), studies[owner]
            merits = (
                study.judge([text for text, _, _ in spellings[rows]]) + settings.fluency * likelihoods[rows]
            )
            kept += (first + study.go_on(longer[rows, 1:], merits, ends[rows], settings.beams)).tolist()
        if not kept:
            break
        state.select(torch.from_numpy(parents[kept]).to(device))
        written = torch.from_numpy(longer[kept]).to(device)
        owners, likelihoods, spellings = owners[kept], likelihoods[kept], [spellings[row] for row in kept]
    return [_whole_sentences(study.best, codec) for study in studies]


def _proposals(following: Tensor, end: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The row, token and log probability of each way to go on: row by row, and the likeliest first."""
    steps, tokens = (each.cpu().numpy() for each in following.topk(_CHOICES))
    # The judge does not mind a text that breaks off, so only the model may end one.
    chosen = np.nonzero(steps >= steps[:, :1] - np.where(tokens == end, _DISTANCE_TO_END, _DISTANCE))
    return chosen[0], tokens[chosen], steps[chosen]


def _whole_sentences(tokens: list[int], codec: TextCodec) -> list[int]:
    """A text that the limit cut goes back to its last full stop, if it has one."""
    if tokens[-1] == codec.end:
        return tokens
    stops = [n for n in range(1, len(tokens) + 1) if re.search(r"\D\.$", codec.decode(tokens[:n]))]
    return tokens[: max(stops, default=None)]
