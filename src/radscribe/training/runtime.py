import logging
import os
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from datetime import timedelta
from typing import Any

import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel

from radscribe.core.device import choose_device, cpu_has_bf16
from radscribe.core.errors import RadscribeError
from radscribe.models.networks import overflows_in_fp16

logger = logging.getLogger(__name__)
_GPU_BACKEND = "cpu:gloo,cuda:nccl"
# The others wait while the main process downloads and runs BERTScore. NCCL would give up in ten minutes.
_PATIENCE = timedelta(hours=12)
# On a CPU, bf16 speeds up only matrix products, and a small network spends little of its time on those.
_MANY_WEIGHTS = 100_000_000


def own_device() -> torch.device:
    """The chosen device. Under torchrun, each process of a machine takes a GPU of its own."""
    device = choose_device()
    if device.type == "cuda" and "LOCAL_RANK" in os.environ:
        number, cards = int(os.environ["LOCAL_RANK"]), torch.cuda.device_count()
        if number >= cards:
            raise RadscribeError(
                f"Each process needs its own GPU, and this machine has {cards}. Lower modeling.processes."
            )
        torch.cuda.set_device(number)
    return device


def _in_float32(_: nn.Module, inputs: tuple[Tensor]) -> Tensor:
    """As CUDA's autocast does. A CPU would sum a layer norm's gradient in bf16, where 256 + 1 is 256."""
    return inputs[0].float()


class Runtime:
    """Where a training runs: its device and precision, and its place among torchrun's processes."""

    def __init__(self, mixed_precision: bool) -> None:
        self.device, self.precision, self._mixed = own_device(), None, mixed_precision
        self.rank, self.processes = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
        self.is_main, on_gpu = self.rank == 0, self.device.type == "cuda"
        if mixed_precision and on_gpu:
            has_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
            self.precision = torch.bfloat16 if has_bf16 else torch.float16
        self.scaler = torch.amp.GradScaler(self.device.type, enabled=self.precision == torch.float16)
        if self.processes > 1:
            if self.device.type == "mps":
                raise RadscribeError("A Mac's GPU takes one process. Set modeling.processes=1.")
            distributed.init_process_group(_GPU_BACKEND if on_gpu else "gloo", timeout=_PATIENCE)

    def choose_precision(self, network: nn.Module) -> None:
        """No fp16 for a network that overflows in it. bf16 on a CPU that has it, if many weights learn."""
        if self.precision == torch.float16 and overflows_in_fp16(network):
            logger.warning(
                "This GPU has no bf16, and Gemma overflows in fp16. So it trains in float32, "
                "which is slower and takes 4 GB for each billion weights."
            )
            self.precision, self.scaler = None, torch.amp.GradScaler(self.device.type, enabled=False)
        if self.device.type != "cpu" or not self._mixed:
            return
        learning = sum(each.numel() for each in network.parameters() if each.requires_grad)
        if learning >= _MANY_WEIGHTS and cpu_has_bf16():
            self.precision = torch.bfloat16
            for module in network.modules():
                if isinstance(module, nn.LayerNorm) and any(w.requires_grad for w in module.parameters()):
                    module.register_forward_pre_hook(_in_float32)

    def autocast(self) -> AbstractContextManager[Any]:
        return torch.autocast(self.device.type, self.precision) if self.precision else nullcontext()

    def distribute(self, network: nn.Module) -> nn.Module:
        """The network, averaging over all processes the gradients of the weights that learn now."""
        if self.processes == 1:
            return network
        # A pooler, for one, gets no gradient. Validation shares the buffers.
        return DistributedDataParallel(network, find_unused_parameters=True, broadcast_buffers=False)

    def share(self, tensors: Iterable[Tensor]) -> None:
        """Give every process the main one's values."""
        for each in tensors if self.processes > 1 else ():
            distributed.broadcast(each, 0)

    def gather(self, items: list[Any]) -> list[Any]:
        """Every process's items, the main one's first. It waits for them all."""
        parts = [items] * self.processes
        if self.processes > 1:
            distributed.all_gather_object(parts, items)
        return [item for part in parts for item in part]

    def wait(self) -> None:
        self.gather([])

    def close(self) -> None:
        if self.processes > 1:
            distributed.destroy_process_group()
