"""GPT-2, one token at a time, for searches that hold many texts of each study.

It computes what transformers does. But that library's cache copies every text's keys at every step, the
image's included, and for a small decoder the copies and the calls take longer than the arithmetic.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention as attend

from radscribe.models.decoder import Memory

_POSITIONS_AT_ONCE = 32


class Gpt2Steps:
    """The image's keys are held once for each study, and a text's stay in their slot while it lives."""

    def __init__(self, network: Any, memory: Memory) -> None:
        self._network, self._heads, self._length = network, network.config.n_head, 0
        # For each layer: (keys and values, studies, heads, tokens, width).
        self._image = [
            self._by_head(block.crossattention.c_attn(memory.states), 2).permute(2, 0, 3, 1, 4).contiguous()
            for block in network.h
        ]
        self._is_state = memory.is_state[:, None, None]
        # For each layer: (keys and values, slots, heads, positions, width).
        self._past = [each.new_empty(*each.shape[:3], 0, each.shape[4]) for each in self._image]
        self._slots = np.arange(len(memory.states))  # of each row
        self._studies = np.arange(len(memory.states))  # of each slot

    def step(self, tokens: Tensor) -> Tensor:
        """(rows,) to (rows, width). Within it, texts are in the order of their slots."""
        network, position, count = self._network, self._length, len(tokens)
        self._make_room(count, position + 1)
        self._length += 1
        ranks = _ranks(self._studies)
        places = self._tensor(self._studies), self._tensor(ranks)
        hidden = network.wte(tokens[self._tensor(self._slots.argsort())]) + network.wpe.weight[position]
        for layer, block in enumerate(network.h):
            scale, past = self._scale(layer), self._past[layer][:, :count, :, : self._length]
            projected = self._by_head(block.attn.c_attn(block.ln_1(hidden)), 3)  # (texts, 3, heads, width)
            past[:, :, :, position] = projected[:, 1:].transpose(0, 1)
            read = attend(projected[:, 0, :, None], past[0], past[1], scale=scale)
            hidden = hidden + block.attn.c_proj(read.flatten(1))

            own = self._by_head(block.crossattention.q_attn(block.ln_cross_attn(hidden)), 1)[:, 0]
            queries = own.new_zeros(len(self._is_state), ranks.max() + 1, *own.shape[1:])
            queries[places] = own  # (studies, most texts, heads, width)
            keys, values = self._image[layer]
            seen = attend(queries.transpose(1, 2), keys, values, self._is_state, scale=scale)
            hidden = hidden + block.crossattention.c_proj(seen.transpose(1, 2)[places].flatten(1))
            hidden = hidden + block.mlp(block.ln_2(hidden))
        return network.ln_f(hidden)[self._tensor(self._slots)]

    def reorder_cache(self, rows: Tensor) -> None:
        """Go on with these rows. A text is copied only where it branches, or to fill a gap."""
        sources, count = self._slots[rows.cpu().numpy()], len(rows)
        moves = (_ranks(sources) > 0) | (sources >= count)
        self._slots = sources.copy()
        self._slots[moves] = np.setdiff1d(np.arange(count), sources[~moves])
        self._make_room(count, self._length)
        source, target = self._tensor(sources[moves]), self._tensor(self._slots[moves])
        for past in self._past:
            for part in past[:, :, :, : self._length]:
                part.index_copy_(0, target, part.index_select(0, source))
        left, self._studies = np.unique(self._studies[sources[self._slots.argsort()]], return_inverse=True)
        if len(left) < len(self._is_state):
            self._image = [each[:, self._tensor(left)] for each in self._image]
            self._is_state = self._is_state[self._tensor(left)]

    def _make_room(self, slots: int, positions: int) -> None:
        for layer, past in enumerate(self._past):
            parts, held, heads, room, width = past.shape
            if slots > held or positions > room:
                kept = past[:, :slots, :, : self._length]
                self._past[layer] = past.new_empty(
                    parts, slots, heads, self._length + _POSITIONS_AT_ONCE, width
                )
                self._past[layer][:, : kept.shape[1], :, : self._length] = kept

    def _scale(self, layer: int) -> float:
        config = self._network.config
        scale = (config.n_embd // self._heads) ** -0.5 if config.scale_attn_weights else 1.0
        return scale / (layer + 1 if config.scale_attn_by_inverse_layer_idx else 1)

    def _by_head(self, states: Tensor, parts: int) -> Tensor:
        return states.unflatten(-1, (parts, self._heads, -1))

    def _tensor(self, indices: np.ndarray) -> Tensor:
        return torch.from_numpy(indices).to(self._is_state.device)


def _ranks(values: np.ndarray) -> np.ndarray:
    """How often each value has come before."""
    order = values.argsort(kind="stable")
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(values)) - np.searchsorted(values[order], values[order])
    return ranks
