import torch
from torch import Tensor

from recsys.graph.kernels import in_full_precision


@in_full_precision
def neighbouring_distance_correlation(slices: Tensor) -> Tensor:
    """Σ_k dCor(X_k, X_k+1) / (K(K+1)/2), for K × samples × width. The small constants are those of DGCF's code."""
    squares = slices.square().sum(dim=2, keepdim=True)
    distances = (torch.baddbmm(squares + squares.mT, slices, slices.mT, alpha=-2).clamp(min=0) + 1e-8).sqrt()
    means = distances.mean(dim=2, keepdim=True)
    centred = (distances - means - (means.mT - means.mean(dim=1, keepdim=True))).flatten(1)
    covariances = ((centred @ centred.T / centred.shape[1]).clamp(min=0) + 1e-8).sqrt()
    variances = covariances.diagonal()
    correlations = covariances.diagonal(1) / ((variances[:-1] * variances[1:]).sqrt() + 1e-10)
    return correlations.sum() / (len(slices) * (len(slices) + 1) / 2)
