"""Loading transformers and timm networks, with no silent random start."""

import re
from typing import Any

import torch
import transformers

from radscribe.core.errors import RadscribeError
from radscribe.core.hub import loading, revision
from radscribe.models.settings import NetworkSettings


def network_config(settings: NetworkSettings, **fixed: Any) -> Any:
    """The network's configuration, with the user's changes and then the `fixed` ones."""
    with loading(settings.checkpoint or settings.architecture):
        if settings.checkpoint:
            stock = transformers.AutoConfig.from_pretrained(
                settings.checkpoint, revision=revision(settings.checkpoint)
            )
        else:
            stock = transformers.AutoConfig.for_model(settings.architecture)
        if unknown := [key for key in settings.config if not hasattr(stock, key)]:
            raise RadscribeError(f"A {stock.model_type} network has no setting {', '.join(unknown)}.")
        if not settings.checkpoint:
            # Built anew, because some configurations derive values from the others.
            return transformers.AutoConfig.for_model(settings.architecture, **settings.config | fixed)
        # timm saves this among a model's arguments, and transformers passes it a second time.
        (getattr(stock, "model_args", None) or {}).pop("num_classes", None)
        stock.update(settings.config | fixed)
        return stock


def load_network(auto_class: Any, checkpoint: str | None, config: Any, new: str = "pooler") -> Any:
    """Load `checkpoint`, or start from scratch without one. Only weights that match `new` may be absent."""
    with loading(checkpoint or config.model_type):
        if not checkpoint:
            return auto_class.from_config(config)
        network, report = auto_class.from_pretrained(
            checkpoint,
            config=config,
            dtype=torch.float32,
            output_loading_info=True,
            ignore_mismatched_sizes=True,
            revision=revision(checkpoint),
        )
    for name, stored, wanted in sorted(report["mismatched_keys"]):
        raise RadscribeError(
            f"{checkpoint} holds {name} in the shape {tuple(stored)}, and its configuration asks for "
            f"{tuple(wanted)}. Leave the network's sizes out of its `config`: a checkpoint has its own."
        )
    if missing := sorted(key for key in report["missing_keys"] if not re.search(new, key)):
        raise RadscribeError(
            f"{checkpoint} lacks {len(missing)} weights that the model needs, such as {missing[0]}. "
            "Name a checkpoint of the whole network."
        )
    return network


def overflows_in_fp16(network: torch.nn.Module) -> bool:
    kinds = (getattr(getattr(module, "config", None), "model_type", "") for module in network.modules())
    return any("gemma" in kind for kind in kinds)
