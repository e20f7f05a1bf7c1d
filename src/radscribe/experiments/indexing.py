"""Building the index of training texts that consensus decoding retrieves from."""

from pathlib import Path

import pandas as pd
import torch

from radscribe.experiments.material import Material
from radscribe.models.artefact import Artefact
from radscribe.models.retrieval import TextIndex, outline
from radscribe.progress import track
from radscribe.training.batches import chunks
from radscribe.training.examples import stored_feeder


@torch.no_grad()
def build_index(artefact: Artefact, material: Material, cache: Path) -> TextIndex:
    captioner, studies = artefact.load(), material.retrievable
    feeder = stored_feeder(captioner, material.store, [study["id"] for study in studies], cache)
    outlines, checksums = [], []
    for part in track(chunks(studies, material.experiment.training.inference_batch_size), "Indexing"):
        images = feeder.images([feeder.rows(study["id"]) for study in part])
        outlines.append(outline(captioner.encoded(images.to(captioner.device))))
        checksums += images.seeds()
    groups = pd.Series([study["group"] for study in studies]).factorize()[0]
    texts = [study["text"] for study in studies]
    return TextIndex(torch.cat(outlines), torch.from_numpy(groups), torch.tensor(checksums), texts)
