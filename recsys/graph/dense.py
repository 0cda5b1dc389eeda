"""Dense operations on whole tables, where the obvious call is slow."""

import math
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.grad import conv2d_weight

from recsys.data.split import hash64

HAS_ONEDNN_AND_MKL = torch.backends.mkldnn.is_available() and torch.backends.mkl.is_available()
LARGE_PRODUCT = 1 << 26  # Past this many multiplications, building a oneDNN kernel pays off.
IMAGES = 8  # oneDNN parallelises over images, so a gradient's rows are cut into this many.


def _suits_onednn(x: Tensor, columns: int) -> bool:
    is_plain = x.device.type == "cpu" and x.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    return HAS_ONEDNN_AND_MKL and is_plain and x.numel() * columns >= LARGE_PRODUCT


def _as_image(x: Tensor) -> Tensor:
    return x[None, None].permute(0, 3, 1, 2)


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """F.linear. A large one is a 1 × 1 convolution, for which torch calls oneDNN: on AMD, twice as fast as its MKL.

    The dilation changes nothing for that kernel, but without it torch leaves oneDNN out when it has one thread.
    """
    if not _suits_onednn(x, len(weight)):
        return F.linear(x, weight, bias)
    rows = _Convolved.apply(x.flatten(0, -2), weight, bias)
    return rows if x.dim() == 2 else rows.unflatten(0, x.shape[:-1])


class _Convolved(torch.autograd.Function):
    """Runs a linear layer as a convolution. It has its own backward, since torch's takes twice as long."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(x, weight)
        image = F.conv2d(_as_image(x), weight[:, :, None, None], bias, dilation=2)
        return image.permute(0, 2, 3, 1).reshape(len(x), -1).detach()  # no view, so that it may be changed in place

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, Tensor | None, Tensor | None]:
        (x, weight), (for_x, for_weight, for_bias), grad = ctx.saved_tensors, ctx.needs_input_grad, grad.contiguous()
        return (
            linear(grad, weight.T) if for_x else None,
            column_products(grad, x) if for_weight else None,
            grad.sum(dim=0) if for_bias else None,
        )


class Linear(nn.Linear):
    """A linear layer that is faster on whole embedding tables."""

    def forward(self, x: Tensor) -> Tensor:
        return linear(x, self.weight, self.bias)


def column_products(left: Tensor, right: Tensor) -> Tensor:
    """leftᵀ · right for two tall matrices, without a gradient. It is the gradient of `linear`'s weight."""
    if not _suits_onednn(left, right.shape[1]) or len(left) < IMAGES:
        return left.T @ right
    shape, most = (left.shape[1], right.shape[1], 1, 1), len(left) // IMAGES * IMAGES
    inputs, outputs = (x[:most].unflatten(0, (IMAGES, 1, -1)).permute(0, 3, 1, 2) for x in (right, left))
    return conv2d_weight(inputs, shape, outputs, dilation=2).flatten(1).addmm_(left[most:].T, right[most:])


def inner_products(left: Tensor, right: Tensor) -> Tensor:
    """left · rightᵀ, without a gradient. With few rows on the left, the transpose is up to twice as fast."""
    return linear(right.detach(), left.detach()).T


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


def cosines_with(x: Tensor, row: int) -> Tensor:
    """Returns the cosine of each row with the given row."""
    return F.cosine_similarity(x, x[row, None])


def random_bits(like: Tensor, dtype: torch.dtype = torch.int16) -> Tensor:
    """A uniform integer for each cell. One draw of 64 bits fills several."""
    count = math.ceil(like.numel() * dtype.itemsize / 8)
    if like.device.type == "cpu" and not torch.compiler.is_compiling():
        # Twice as fast as torch's generator, which only seeds it.
        words = torch.from_numpy(np.random.SFC64(int(torch.randint(2**62, ()))).random_raw(count))
    else:
        words = torch.randint(-(2**63), 2**63 - 1, (count,), device=like.device)
    return words.view(dtype)[: like.numel()].view(like.shape)


def fixed_uniform(*shape: int, seed: int, device: torch.device) -> Tensor:
    """Returns numbers in [0, 1) that depend on the seed alone, and not on any random generator."""
    return torch.from_numpy(hash64(np.arange(math.prod(shape)), seed) / 2.0**64).view(shape).to(device)


def dropout(x: Tensor, rate: float, training: bool) -> Tensor:
    """F.dropout with 16 random bits a cell, or 8 where they give the rate exactly: several times faster on the CPU."""
    if not training or rate == 0:
        return x
    bits = random_bits(x, torch.int8 if rate * 256 % 1 == 0 else torch.int16)
    levels = 256**bits.itemsize
    dropped = min(round(rate * levels), levels - 1)
    return x * bits.ge_(dropped - levels // 2).to(x.dtype).mul_(levels / (levels - dropped))


def tanh(x: Tensor) -> Tensor:
    """Computes tanh through the sigmoid, which is three times as fast on the CPU."""
    return _Tanh.apply(x)


class _Tanh(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        ctx.save_for_backward(y := (2 * x).sigmoid_().mul_(2).sub_(1))
        return y

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Tensor:
        return torch.ops.aten.tanh_backward(grad, *ctx.saved_tensors)


class PReLU(nn.PReLU):
    """PReLU with one slope. On the CPU, torch's own backward takes four times as long."""

    def forward(self, x: Tensor) -> Tensor:
        is_plain = x.device.type == "cpu" and not torch.compiler.is_compiling()
        return _PReLU.apply(x, self.weight) if is_plain else super().forward(x)


class _PReLU(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, slope: Tensor) -> Tensor:
        ctx.save_for_backward(x, slope)
        return F.leaky_relu(x, slope.item())

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor]:
        x, slope = ctx.saved_tensors
        of_slope = x.clamp(max=0).mul_(grad).sum(dtype=slope.dtype)
        return torch.ops.aten.leaky_relu_backward(grad, x, slope.item(), False), of_slope[None]


def uniform(*shape: int, device: torch.device) -> Tensor:
    """Doubles in [0, 1). They are drawn on the CPU, so that a seed gives the same samples on every device."""
    return torch.rand(shape, dtype=torch.float64).to(device, non_blocking=True)
