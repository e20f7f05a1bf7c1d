"""Large linear layers through oneDNN. PyTorch gives them to MKL, which is slower on AMD's processors."""

from typing import Any

import torch
from torch import Tensor, nn

# Multiplications. Below this, preparing a kernel for each new shape costs more than it saves.
_LEAST_WORK = 10**8
# On Intel's processors MKL is the faster. The operator is private to torch, so a release may drop it.
_HELPS = "AMD" in torch.cpu.get_capabilities().get("cpu_name", "") and hasattr(
    torch.ops.mkldnn, "_linear_pointwise"
)


def speed_up_linear_layers(network: nn.Module) -> None:
    """The weights, their names and, but for rounding, the results stay as they are."""
    for module in network.modules():
        if _HELPS and type(module) is nn.Linear:
            module.__class__ = _Linear


class _Linear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        if torch.compiler.is_compiling() or not torch.backends.mkldnn.enabled:
            return super().forward(input)
        plain = input.is_cpu and input.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
        if not plain or input.numel() * self.out_features < _LEAST_WORK:
            return super().forward(input)
        rows = _Product.apply(input.reshape(-1, self.in_features), self.weight, self.bias)
        return rows.view(*input.shape[:-1], -1)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(rows if weight.requires_grad else None, weight)
        return _multiply(rows, weight, bias)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (rows, weight), (gradient,) = ctx.saved_tensors, gradients
        for_rows, for_weight, for_bias = ctx.needs_input_grad
        return (
            _multiply(gradient, weight.T, None) if for_rows else None,
            # oneDNN would first copy both of these into another layout.
            gradient.T @ rows if for_weight else None,
            gradient.sum(0) if for_bias else None,
        )


def _multiply(rows: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(rows.contiguous(), weight, bias, "none", [], "")
