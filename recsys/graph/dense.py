"""Dense operations on whole tables, where the obvious call is slow."""

import math

import numpy as np
import torch
from torch import Tensor

from recsys.data.split import scramble


def inner_products(left: Tensor, right: Tensor) -> Tensor:
    """left · rightᵀ, without a gradient. With few rows on the left, BLAS is up to twice as fast at the transpose."""
    return (right.detach() @ left.detach().T).T


def random_bits(like: Tensor) -> Tensor:
    """A uniform int16 for each cell. One draw of the generator fills four."""
    words = torch.empty((like.numel() + 3) // 4, dtype=torch.int64, device=like.device).random_(-(2**63), None)
    return words.view(torch.int16)[: like.numel()].view(like.shape)


def fixed_uniform(*shape: int, seed: int, device: torch.device) -> Tensor:
    """Numbers in [0, 1) that no generator's state or release can alter."""
    return torch.from_numpy(scramble(np.arange(math.prod(shape)), seed) / 2.0**64).view(shape).to(device)


def dropout(x: Tensor, rate: float, training: bool) -> Tensor:
    """F.dropout with 16 random bits a cell, which is several times faster on the CPU."""
    if not training or rate == 0:
        return x
    bits = random_bits(x)
    dropped = min(round(rate * 2**16), 2**16 - 1)
    kept = torch.ge(bits, dropped - 2**15, out=torch.empty_like(bits))
    return x * kept.to(x.dtype).mul_(2**16 / (2**16 - dropped))


def uniform(*shape: int, device: torch.device) -> Tensor:
    """Doubles in [0, 1). They are drawn on the CPU, so that a seed gives the same samples on every device."""
    return torch.rand(shape, dtype=torch.float64).to(device, non_blocking=True)
