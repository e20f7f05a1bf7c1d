"""The training texts of a model, indexed by their images."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn import functional

from radscribe.models.inputs import Images
from radscribe.scoring.ngrams import Idf
from radscribe.scoring.protocols import Protocol
from radscribe.storage import read_json, replacing, write_json

_TEMPERATURE = 0.1


def outline(images: Images) -> Tensor:
    """(studies, 2, width): the summary and the mean token of each study's first view."""
    assert images.features is not None
    first = torch.stack([views[0] for views in images.features.split(images.counts)]).float().cpu()
    return torch.stack([first[:, 0], first.mean(1)], dim=1)


@dataclass(frozen=True)
class TextIndex:
    outlines: Tensor
    groups: Tensor  # a number per group
    checksums: Tensor  # of each study's pixels
    texts: list[str]

    def nearest(self, images: Images, count: int) -> list[tuple[list[str], Tensor]]:
        """Each study's neighbours' texts and weights. A training study finds neither itself nor its group."""
        found = []
        similarities = self._directions(outline(images)) @ self._known.T
        for similarity, checksum in zip(similarities, images.seeds(), strict=True):
            others = (~torch.isin(self.groups, self.groups[self.checksums == checksum])).nonzero()[:, 0]
            best = similarity[others].topk(min(count, len(others)))
            found.append(
                ([self.texts[n] for n in others[best.indices]], (best.values / _TEMPERATURE).softmax(0))
            )
        return found

    @cached_property
    def idf(self) -> Idf:
        return Idf(Protocol("plain").references(self.texts))

    @cached_property
    def _known(self) -> Tensor:
        return self._directions(self.outlines)

    def _directions(self, outlines: Tensor) -> Tensor:
        return functional.normalize(functional.normalize(outlines - self.outlines.mean(0), dim=2).flatten(1))

    def save(self, folder: Path) -> None:
        with replacing(folder) as draft:
            write_json(draft / "texts.json", self.texts)
            tensors = {"outlines": self.outlines, "groups": self.groups, "checksums": self.checksums}
            save_file(tensors, draft / "images.safetensors")

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(**load_file(folder / "images.safetensors"), texts=read_json(folder / "texts.json"))
