import numpy as np
import torch

from radscribe.models.consensus import choose
from radscribe.models.inputs import Images
from radscribe.models.retrieval import TextIndex, outline
from radscribe.scoring.ngrams import Idf

CANDIDATES = ["A rib fracture.", "Small left effusion.", "Left effusion.", "Large left effusion."]


def test_the_candidate_that_agrees_with_most_others_wins():
    assert choose(CANDIDATES, [], np.zeros(0), None) == "Left effusion."
    assert choose(CANDIDATES[:1], [], np.zeros(0), None) == CANDIDATES[0]


def test_neighbours_outvote_the_candidates_by_their_weights():
    neighbours, idf = (
        ["Rib fracture.", "Large left effusion."],
        Idf(["rib fracture", "large left effusion", "heart"]),
    )
    assert choose(CANDIDATES, neighbours, np.array([0.95, 0.05]), idf) == "A rib fracture."
    assert choose(CANDIDATES, neighbours, np.array([0.05, 0.95]), idf) == "Large left effusion."


def test_a_study_retrieves_its_nearest_but_never_itself_or_its_group(tmp_path):
    features = np.array([[1, 0, 0], [1, 0.1, 0], [1, 0.5, 0], [0, 0, 1]], np.float32)[:, None]
    pixels = [np.full((1, 2, 2, 1), n, np.uint8) for n in range(5)]
    known = Images.of(pixels[:4], features)
    TextIndex(outline(known), torch.tensor([0, 0, 1, 2]), torch.tensor(known.seeds()), list("abcd")).save(
        tmp_path / "i"
    )
    (itself, _), (new, weights) = TextIndex.load(tmp_path / "i").nearest(
        Images.of(pixels[::4], features[[0, 0]]), 3
    )
    assert (itself, new) == (["c", "d"], ["a", "b", "c"])
    assert weights[0] > weights[1] > weights[2] and np.isclose(weights.sum(), 1)
