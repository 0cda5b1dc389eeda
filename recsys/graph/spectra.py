"""Leading eigenvectors: a few to full accuracy, or hundreds quickly."""

import scipy.sparse
import torch
from torch import Tensor

from recsys.graph.dense import column_products, fixed_uniform
from recsys.graph.sparse import SparseMatrix

OVERSAMPLING = 32


def leading_eigenvectors(matrix: scipy.sparse.sparray, count: int) -> Tensor:
    """Returns the leading eigenvectors of a symmetric matrix, padded with zeros if it has too few."""
    size = matrix.shape[0]
    start = fixed_uniform(size, seed=0, device=torch.device("cpu")).numpy().astype(matrix.dtype)
    _, vectors = scipy.sparse.linalg.eigsh(matrix, min(count, size - 1), which="LA", v0=start, tol=1e-4, rng=0)
    return torch.nn.functional.pad(torch.from_numpy(vectors.copy()), (0, count - vectors.shape[1]))


def random_basis(matrix: SparseMatrix, count: int) -> Tensor:
    """The start of `gram_spectrum`, which several matrices of one shape may share."""
    size, values = matrix.shape[1], matrix.values
    return fixed_uniform(size, min(size, count + OVERSAMPLING), seed=0, device=values.device).sub_(0.5).to(values)


def gram_spectrum(
    matrix: SparseMatrix, count: int, iterations: int = 3, start: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """The largest eigenvalues of MᵀM, descending, and their vectors, by subspace iteration from a fixed start.

    The last few are approximate. Lanczos would take many times as long for hundreds of them.
    """
    basis = random_basis(matrix, count) if start is None else start
    for _ in range(iterations):
        basis = torch.linalg.qr(matrix.multiply(matrix.multiply(basis), transposed=True)).Q
    image = matrix.multiply(basis)
    eigenvalues, rotation = torch.linalg.eigh(column_products(image, image))
    return eigenvalues.flip(0)[:count], basis @ rotation.flip(1)[:, :count]
