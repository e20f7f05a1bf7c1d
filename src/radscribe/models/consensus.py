"""Minimum-Bayes-risk decoding: the candidate that agrees most with what the reference might be."""

import numpy as np

from radscribe.scoring.ngrams import Idf, Overlap
from radscribe.scoring.protocols import Protocol

# Both were chosen on the validation split of a ROCO sample.
_NEIGHBOURS_SHARE = 0.9
_ROUGE_WEIGHT = 2.0


def choose(candidates: list[str], neighbours: list[str], weights: np.ndarray, idf: Idf | None) -> str:
    """The other candidates vote, and so do the texts of the nearest training images, by their `weights`.

    Agreement is ROUGE-1, and CIDEr too where there are training texts to give its idf.
    """
    count, words = len(candidates), Protocol("plain").predictions([*candidates, *neighbours])
    overlap = Overlap(words[:count], words, crossed=True)
    agreement = _ROUGE_WEIGHT * overlap.rouge1() + (overlap.cider(idf) if idf else 0)
    # A long text agrees with itself on more n-grams, so no candidate votes for itself.
    among = (agreement[:, :count].sum(1) - agreement.diagonal()) / max(count - 1, 1)
    votes = (1 - _NEIGHBOURS_SHARE) * among + _NEIGHBOURS_SHARE * agreement[:, count:] @ weights
    return candidates[int(votes.argmax())]
