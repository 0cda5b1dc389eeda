import torch
from torch import Tensor

BANDWIDTHS = (0.25, 0.5, 1.0, 2.0, 4.0)


def maximum_mean_discrepancy(first: Tensor, second: Tensor) -> Tensor:
    """Between two equal samples of numbers, under five Gaussian kernels around the pool's mean squared gap."""
    pool = torch.cat([first, second])
    gaps = (pool[:, None] - pool).square() / (2 * pool.detach().var()).clamp(min=1e-8)
    kernel = torch.stack([torch.exp(-gaps / bandwidth) for bandwidth in BANDWIDTHS]).sum(dim=0)
    signs = torch.cat([torch.ones_like(first), -torch.ones_like(second)]) / len(first)
    return signs @ kernel @ signs
