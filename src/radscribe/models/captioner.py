"""The few methods that every architecture offers to training, evaluation and the command line."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn

from radscribe.imaging.settings import ImageSettings
from radscribe.models.concepts import ConceptFusion
from radscribe.models.consensus import choose, equal_vote, judge_by
from radscribe.models.decoder import Decoder, Memory
from radscribe.models.encoder import Encoder
from radscribe.models.inputs import Batch, Images
from radscribe.models.retrieval import TextIndex
from radscribe.models.search import Search
from radscribe.models.settings import DecodingSettings, ModelSettings
from radscribe.models.steering import steer
from radscribe.models.tokens import TextCodec

# Each holds its beams and its voters' n-grams in memory.
_STEERED_AT_ONCE = 16


@dataclass(frozen=True)
class Caption:
    text: str
    concepts: dict[str, float] | None = None  # CUI to probability, where the model predicts concepts


class Output(NamedTuple):
    logits: Tensor  # (tokens, vocabulary): one row for each true entry of `batch.is_token`, in order
    extra_loss: Tensor  # the weighted concept and contrastive losses, summed over studies


class Captioner(nn.Module, ABC):
    codec: TextCodec
    decoder: Decoder
    encoder: Encoder | None  # None where the image cannot be encoded apart, so features are not cached
    fusion: ConceptFusion | None

    def __init__(self, settings: ModelSettings, images: ImageSettings, concepts: dict[str, str]) -> None:
        """`concepts` maps each CUI to its name, in the order of the vocabulary's indices from 1."""
        super().__init__()
        self.settings = settings
        self.images = images
        self.concepts = concepts
        self.index: TextIndex | None = None

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @abstractmethod
    def forward(self, batch: Batch) -> Output:
        """Predict each token of the references from the image and the tokens before it."""

    @abstractmethod
    def recall(self, images: Images) -> tuple[Memory, list[dict[str, float] | None]]:
        """What the decoder writes from, and the concepts predicted on the way."""

    @torch.no_grad()
    def generate(self, images: Images, decoding: DecodingSettings) -> list[Caption]:
        """Write one caption per study. The caller has set evaluation mode."""
        images = self.encoded(images)
        memory, concepts = self.recall(images)
        texts = self.write(memory, images, decoding)
        return [Caption(text, found) for text, found in zip(texts, concepts, strict=True)]

    def encoded(self, images: Images) -> Images:
        """The images with their features, where the model has an encoder of its own."""
        if self.encoder is None or images.features is not None:
            return images
        return replace(images, features=self.encoder(images.pixels))

    def write(self, memory: Memory, images: Images, decoding: DecodingSettings) -> list[str]:
        search = Search(self.decoder, self.codec, decoding)
        if decoding.method in ("consensus", "steered"):
            return self._agree(search, memory, images)
        if decoding.method == "sample":
            written = search.sample(memory, images.seeds())
        else:
            written = search.beam(memory) if decoding.method == "beam" else search.greedy(memory)
        return [self.codec.decode(tokens) for tokens in written]

    def _agree(self, search: Search, memory: Memory, images: Images) -> list[str]:
        """The texts that agree most with each study's neighbours and with the model's own samples."""
        decoding, seeds = search.settings, images.seeds()
        index = self.index if decoding.retrieves else None
        votes = index.votes(images, decoding.voters(len(index.texts))) if index else repeat(None)

        def samples(row: int) -> list[list[int]]:
            # One study at a time, to bound memory.
            own = memory.select(torch.tensor([row], device=self.device))
            return search.sample(own, [seeds[row]], decoding.candidates)

        if decoding.method == "consensus":
            return [
                choose(self._whole([greedy, *samples(row)]), next(votes), index.idf if index else None)
                for row, greedy in enumerate(search.greedy(memory))
            ]
        written = []
        for rows in torch.arange(len(images), device=self.device).split(_STEERED_AT_ONCE):
            judges = [judge_by(next(votes) or equal_vote(self._whole(samples(n)))) for n in rows.tolist()]
            written += steer(search, memory.select(rows), judges)
        return [self.codec.decode(tokens) for tokens in written]

    def _whole(self, written: list[list[int]]) -> list[str]:
        """The texts that were not cut at the limit, unless all were."""
        whole = [tokens for tokens in written if tokens[-1] == self.codec.end]
        return [self.codec.decode(tokens) for tokens in whole or written]

    @abstractmethod
    def embed(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """One vector per study for its image, and one of the same width for its text."""

    @abstractmethod
    def pretrained_parameters(self) -> list[nn.Parameter]:
        """What rests during the frozen epochs, while the new parts catch up."""

    @abstractmethod
    def save_weights(self, folder: Path) -> None:
        """Write weights and tokenizer, so that they load with no network and no pickle."""
