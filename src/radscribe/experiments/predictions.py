"""A trained model's captions and embeddings for one split, cached beside its training."""

import logging
from pathlib import Path
from typing import Any

import numpy as np

from radscribe.experiments.material import Material
from radscribe.fingerprint import fingerprint
from radscribe.models.artefact import Artefact
from radscribe.storage import read_json, write_json

logger = logging.getLogger(__name__)
_VERSION = 2
_EMBEDDED_STUDIES = 300


def predict_or_reuse(
    name: str, artefact: Artefact, material: Material, split: str, cache: Path
) -> dict[str, Any]:
    """`captions` (id, text, concepts) for every study of the split, and `embeddings` for a sample."""
    key = fingerprint(
        _VERSION,
        artefact.record["fingerprint"],
        artefact.record["history"],
        material.split_fingerprint(split),
    )
    path = cache / "predictions" / f"{key}.json"
    if not path.exists():
        logger.info("Captioning the %s split with %s.", split, name)
        write_json(path, _predict(artefact, material, split, cache))
    return read_json(path)


def _predict(artefact: Artefact, material: Material, split: str, cache: Path) -> dict[str, Any]:
    import torch

    from radscribe.training.batches import chunks
    from radscribe.training.examples import Study, stored_feeder
    from radscribe.training.prediction import predict, predict_as_oracle

    captioner, size = artefact.load(), material.experiment.training.inference_batch_size
    studies = [Study(**study) for study in material.split(split)]
    feeder = stored_feeder(captioner, material.store, [study.id for study in studies], cache)
    if artefact.model.oracle:
        captions = predict_as_oracle(captioner, feeder, studies, artefact.decoding, size)
    else:
        captions = predict(captioner, feeder, [study.id for study in studies], artefact.decoding, size)
    # The references are embedded for a picture only, after every caption has been written.
    sample = [studies[n] for n in np.random.default_rng(0).permutation(len(studies))[:_EMBEDDED_STUDIES]]
    embeddings = []
    for part in chunks(sample, size):
        with torch.no_grad():
            vectors = captioner.embed(feeder.batch([feeder.example(s) for s in part]).to(captioner.device))
        for source, rows in zip(("image", "text"), vectors, strict=True):
            embeddings += [
                {"id": study.id, "source": source, "vector": [round(x, 4) for x in row]}
                for study, row in zip(part, rows.tolist(), strict=True)
            ]
    return {
        "captions": [
            {
                "id": study.id,
                "text": each.text,
                "concepts": None if each.concepts is None else list(each.concepts),
            }
            for study, each in zip(studies, captions, strict=True)
        ],
        "embeddings": embeddings,
    }
