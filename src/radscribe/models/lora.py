from collections.abc import Collection
from typing import Any

import torch
from torch import nn

from radscribe.core.errors import RadscribeError


class Lora:
    """Low-rank adapters on a network's linear layers, added in place. The network itself is frozen."""

    def __init__(self, network: Any, rank: int, dropout: float, skip: Collection[nn.Parameter] = ()) -> None:
        import peft

        # The vocabulary projection is often the embedding matrix itself, which merging would then change too.
        layers = [
            name
            for name, layer in network.named_modules()
            if type(layer) is nn.Linear
            and not name.endswith(("lm_head", "predictions.decoder"))
            and layer is not network.get_output_embeddings()
            and layer.weight not in skip
        ]
        config = peft.LoraConfig(r=rank, lora_alpha=2 * rank, lora_dropout=dropout, target_modules=layers)
        try:
            self._adapted = peft.get_peft_model(network, config)
        except ValueError as error:
            raise RadscribeError(
                f"LoRA cannot adapt a {network.config.model_type} network, so set lora_rank to null: {error}"
            ) from error
        self._frozen = [weights for weights in network.parameters() if not weights.requires_grad]

    def halve(self) -> None:
        """Hold the frozen weights as bfloat16, if that rounds none: most checkpoints are published so."""
        if all(torch.equal(weights, weights.bfloat16().to(weights.dtype)) for weights in self._frozen):
            self._hold_as(torch.bfloat16)

    def merge(self) -> None:
        """Add the adapters into the network, in full precision: bfloat16 would round much of them away."""
        self._hold_as(torch.float32)
        self._adapted.merge_and_unload()

    def _hold_as(self, dtype: torch.dtype) -> None:
        # The weights alone: rotary frequencies are buffers, and need their full precision.
        for weights in self._frozen:
            weights.data = weights.data.to(dtype)
