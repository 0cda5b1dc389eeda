"""Dense operations on whole tables, where the obvious call is slow."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from recsys.data.split import scramble


def inner_products(left: Tensor, right: Tensor) -> Tensor:
    """left · rightᵀ, without a gradient. With few rows on the left, BLAS is up to twice as fast at the transpose."""
    return (right.detach() @ left.detach().T).T


def squared_lengths(x: Tensor) -> Tensor:
    """‖row‖² for each row, in one pass forward and one back."""
    return _SquaredLengths.apply(x)


class _SquaredLengths(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        ctx.save_for_backward(x)
        return x.norm(dim=1).square_()

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Tensor:
        return ctx.saved_tensors[0] * (2 * grad)[:, None]


def unit_rows(x: Tensor) -> Tensor:
    """F.normalize, in half the passes."""
    return x * squared_lengths(x).clamp(min=1e-24).rsqrt()[:, None]


def random_bits(like: Tensor, dtype: torch.dtype = torch.int16) -> Tensor:
    """A uniform integer for each cell. One draw of 64 bits fills several."""
    count = math.ceil(like.numel() * dtype.itemsize / 8)
    if like.device.type == "cpu":  # twice as fast as torch's generator, which only seeds it
        words = torch.from_numpy(np.random.SFC64(int(torch.randint(2**62, ()))).random_raw(count))
    else:
        words = torch.empty(count, dtype=torch.int64, device=like.device).random_(-(2**63), None)
    return words.view(dtype)[: like.numel()].view(like.shape)


def fixed_uniform(*shape: int, seed: int, device: torch.device) -> Tensor:
    """Numbers in [0, 1) that no generator's state or release can alter."""
    return torch.from_numpy(scramble(np.arange(math.prod(shape)), seed) / 2.0**64).view(shape).to(device)


def dropout(x: Tensor, rate: float, training: bool) -> Tensor:
    """F.dropout with 16 random bits a cell, or 8 where they give the rate exactly: several times faster on the CPU."""
    if not training or rate == 0:
        return x
    bits = random_bits(x, torch.int8 if rate * 256 % 1 == 0 else torch.int16)
    levels = 256**bits.itemsize
    dropped = min(round(rate * levels), levels - 1)
    return x * bits.ge_(dropped - levels // 2).to(x.dtype).mul_(levels / (levels - dropped))


def tanh(x: Tensor) -> Tensor:
    """By way of the sigmoid, which the CPU works out three times as fast."""
    return _Tanh.apply(x)


class _Tanh(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        ctx.save_for_backward(y := (2 * x).sigmoid_().mul_(2).sub_(1))
        return y

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Tensor:
        return torch.ops.aten.tanh_backward(grad, *ctx.saved_tensors)


def uniform(*shape: int, device: torch.device) -> Tensor:
    """Doubles in [0, 1). They are drawn on the CPU, so that a seed gives the same samples on every device."""
    return torch.rand(shape, dtype=torch.float64).to(device, non_blocking=True)
