"""CheXbert, RadGraph, RaTEScore, RadCliQ and GREEN, as RadEval computes them in a process of its own."""

import json
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from radscribe.core.device import choose_device, wanted_device
from radscribe.scoring.metrics.pairs import Pairs
from radscribe.scoring.metrics.protocols import tidy
from radscribe.scoring.metrics.table import CHEXBERT_METRICS, UnavailableError
from radscribe.scoring.metrics.tally import Tally, divide

_WORKER = Path(__file__).with_name("radeval_process.py")
_DETAILS = {
    "radgraph": "model=radgraph-xl|reward=partial",
    "ratescore": "affinity=long",
    "radcliq": "radcliq=v1|sign=reversed|idf=references",
    "green": "model=GREEN-radllama2-7b",
}
_BEYOND_THE_CHEST = {
    *("pelvis", "skull", "brain", "mandible", "maxilla", "tooth", "breast", "lumbar spine", "upper limb"),
    *("elbow", "wrist", "hand", "lower limb", "hip", "femur", "knee", "tibia", "ankle", "foot"),
}
_MOST_OTHER_IMAGES = 0.2


def check(python: Path | None) -> str:
    """RadEval's version, under the Python that is named or else this one."""
    if version := _ask(python, "version", [[]])[0]:
        return str(version)
    raise UnavailableError(
        f"RadEval is not installed{f' for {python}' if python else ''}. Install radscribe's extra "
        "`radeval`, or put RadEval in an environment of its own, whose Python you give as "
        "evaluation.radeval_python (for `radscribe score`, --params radeval_python=PATH)."
    )


def tally(pairs: Pairs, name: str) -> Tally:
    python = pairs.parameters(name)
    found = _chexbert(pairs, name, python) if name in CHEXBERT_METRICS else _averaged(pairs, name, python)
    return replace(found, signature=f"{found.signature}|radeval={check(python)}")


def _averaged(pairs: Pairs, name: str, python: Path | None) -> Tally:
    if name == "radcliq":
        # Its idf comes from the references of one call. Lower is better, so its sign is turned.
        return Tally.of_mean(-np.concatenate(_ask(python, name, pairs.by_system())), _DETAILS[name])

    def measure(distinct: list[tuple[str, str]]) -> Tally:
        [scores] = _ask(python, name, [list(zip(*distinct, strict=True))])
        return Tally.of_mean(np.array(scores), _DETAILS[name])

    return pairs.once_each(measure, prepared=False)


def beyond_the_chest(references: Sequence[str]) -> str | None:
    """A caution for the metrics of chest radiographs, where many references tell of other images."""
    from radscribe.scoring.statements import stated_in

    others = 0
    for mentions in map(stated_in, references):
        names = {mention.name for mention in mentions}
        other_modality = "radiograph" not in names and any(each.category == "modality" for each in mentions)
        others += other_modality or bool(names & _BEYOND_THE_CHEST and not names & {"chest", "lung"})
    if others <= _MOST_OTHER_IMAGES * len(references):
        return None
    return (
        f"Made chiefly for reports of chest radiographs, but {others / len(references):.0%} of the "
        "references name another modality or body part."
    )


def _chexbert(pairs: Pairs, name: str, python: Path | None) -> Tally:
    texts = tuple(sorted({*pairs.texts[0], *pairs.texts[1]}))
    labels, five = _labels(texts, python)
    row_of = {text: row for row, text in enumerate(texts)}
    columns = five if name.startswith("chexbert5") else slice(None)
    predicted, wanted = (labels[[row_of[text] for text in side]][:, columns] for side in pairs.texts)
    average = "macro" if name.endswith("macro") else "micro"
    parts = [2.0 * predicted * wanted, predicted + wanted]
    if average == "micro":
        parts = [part.sum(axis=1, keepdims=True) for part in parts]
    signature = f"labels={wanted.shape[1]}|average={average}|uncertain=positive"
    return Tally(np.hstack(parts), _mean_f1, signature)


def _mean_f1(sums: np.ndarray) -> np.ndarray:
    """As in scikit-learn, a label that neither side gives has an F1 of 0."""
    return divide(*np.split(sums, 2, axis=-1)).mean(axis=-1)


@lru_cache(maxsize=1)
def _labels(texts: tuple[str, ...], python: Path | None) -> tuple[np.ndarray, list[int]]:
    """(texts, 14), and the columns of the five. CheXbert's four averages share them."""
    [answer] = _ask(python, "chexbert", [[texts]])
    # CheXbert would call an empty text "No Finding".
    written = np.array([bool(tidy(text)) for text in texts])
    return np.array(answer["labels"]) * written[:, None], answer["five"]


def _ask(python: Path | None, metric: str, batches: Sequence[Sequence[Sequence[str]]]) -> list[Any]:
    """The process ends with the answer, so a training that selects on the metric gets its memory back."""
    tidied = [[list(map(tidy, side)) for side in batch] for batch in batches]
    # Another environment has its own torch, which may support a card that this one does not.
    device = wanted_device() if python else choose_device().type
    request = json.dumps({"metric": metric, "device": device, "batches": tidied})
    # -P keeps the modules beside the script from hiding a library's.
    command = [str(python.expanduser()) if python else sys.executable, "-P", str(_WORKER)]
    try:
        done = subprocess.run(command, input=request, stdout=subprocess.PIPE, text=True, check=False)
    except OSError as error:
        raise UnavailableError(
            f"radeval_python: {python} cannot be run ({error.strerror}). Give an environment's bin/python."
        ) from None
    answer = json.loads(done.stdout or "{}")
    if "results" not in answer:
        cause = answer.get("error", f"its process ended with status {done.returncode}")
        raise UnavailableError(f"RadEval cannot compute {metric}: {cause}.")
    return answer["results"]
