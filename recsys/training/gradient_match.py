"""EditKG's gradient match: a side loss may help, but never work against the recommendation loss."""

import torch
from torch import Tensor, nn


def without_conflict(side: Tensor, main: Tensor) -> Tensor:
    """g′ − (g·g′ / ‖g‖²) g if g·g′ < 0, and otherwise g′."""
    return side - (side @ main).clamp(max=0) / (main @ main).clamp(min=1e-30) * main


def add_matched_gradient(loss: Tensor, parameters: list[nn.Parameter], matched: bool) -> None:
    main = torch.cat([(torch.zeros_like(p) if p.grad is None else p.grad).flatten() for p in parameters])
    side = torch.cat([grad.flatten() for grad in torch.autograd.grad(loss, parameters)])
    both = main + (without_conflict(side, main) if matched else side)
    for parameter, grad in zip(parameters, both.split([p.numel() for p in parameters]), strict=True):
        parameter.grad = grad.view_as(parameter)
