"""Dense operations on whole tables, where the obvious call is slow."""

import torch
from torch import Tensor


def inner_products(left: Tensor, right: Tensor) -> Tensor:
    """left · rightᵀ, without a gradient."""
    return left.detach() @ right.detach().T


def dropout(x: Tensor, rate: float, training: bool) -> Tensor:
    """F.dropout with 16 random bits a cell, which is several times faster on the CPU."""
    if not training or rate == 0:
        return x
    words = torch.empty((x.numel() + 3) // 4, dtype=torch.int64, device=x.device).random_(-(2**63), None)
    bits = words.view(torch.int16)[: x.numel()].view(x.shape)
    dropped = min(round(rate * 2**16), 2**16 - 1)
    kept = torch.ge(bits, dropped - 2**15, out=torch.empty_like(bits))
    return x * kept.to(x.dtype).mul_(2**16 / (2**16 - dropped))


def uniform(*shape: int, device: torch.device) -> Tensor:
    """Doubles in [0, 1). They are drawn on the CPU, so that a seed gives the same samples on every device."""
    return torch.rand(shape, dtype=torch.float64).to(device, non_blocking=True)
