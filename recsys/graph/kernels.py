"""The raw sparse operations, with no autograd. A matrix is given as its three CSR arrays."""

import importlib.util
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import wraps

import torch
import torch.nn.functional as F
from torch import Tensor

from recsys.errors import InputError

Kernel = Callable[[Tensor, Tensor, Tensor, Tensor], Tensor]

warnings.filterwarnings("ignore", message="Sparse CSR tensor support is in beta")


def widened(x: Tensor) -> Tensor:
    """Converts a 16-bit tensor to 32 bits, and leaves any other as it is."""
    return x.float() if x.dtype in (torch.float16, torch.bfloat16) else x


def without_autocast(device: torch.device) -> AbstractContextManager:
    is_mixed = torch.amp.is_autocast_available(device.type) and torch.is_autocast_enabled(device.type)
    return torch.autocast(device.type, enabled=False) if is_mixed else nullcontext()


def in_full_precision(operation: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """Runs an operation in 32 bits, since 16 would lose the many small terms of its sums."""

    @wraps(operation)
    def call(*tensors: Tensor) -> Tensor:
        with without_autocast(tensors[-1].device):
            return operation(*map(widened, tensors))

    return call


def weighted_bags(pointers: Tensor, columns: Tensor, values: Tensor, x: Tensor) -> Tensor:
    return F.embedding_bag(columns, x, pointers, mode="sum", per_sample_weights=values, include_last_offset=True)


@in_full_precision
def _csr(pointers: Tensor, columns: Tensor, values: Tensor, x: Tensor) -> Tensor:
    return torch.sparse_csr_tensor(pointers, columns, values, (len(pointers) - 1, len(x)), check_invariants=False) @ x


@in_full_precision
def _torch_sparse(pointers: Tensor, columns: Tensor, values: Tensor, x: Tensor) -> Tensor:
    from torch_sparse import SparseTensor

    arrays = {"rowptr": pointers.long(), "col": columns.long(), "value": values}
    return SparseTensor(**arrays, sparse_sizes=(len(pointers) - 1, len(x)), is_sorted=True, trust_data=True) @ x


# On the CPU, embedding_bag reaches vector kernels several times faster than torch's own sparse products. On CUDA it
# adds in a fixed order, which cuSPARSE does not promise.
KERNELS: dict[str, Kernel] = {
    **dict.fromkeys(("auto", "embedding_bag"), in_full_precision(weighted_bags)),
    "csr": _csr,
    "torch_sparse": _torch_sparse,
}


def require_backend(backend: str) -> None:
    if backend == "torch_sparse" and importlib.util.find_spec("torch_sparse") is None:
        raise InputError(
            "graph.backend=torch_sparse needs torch-sparse, which has no wheels. "
            "Create the conda environment of environment.yml, or use graph.backend=auto."
        )


@in_full_precision
def sampled_dots(pointers: Tensor, columns: Tensor, left: Tensor, right: Tensor) -> Tensor:
    """⟨left[r], right[c]⟩ for each entry (r, c). Entries may repeat and need not be sorted within a row."""
    if left.device.type == "cpu" and 0 < len(columns) <= len(left) * len(right):  # this kernel gathers no rows
        values = left.new_zeros(len(columns))
        pattern = torch.sparse_csr_tensor(pointers, columns, values, (len(left), len(right)), check_invariants=False)
        return torch.sparse.sampled_addmm(pattern, left.contiguous(), right.contiguous().T, beta=0).values()
    rows = left.repeat_interleave(pointers.diff(), dim=0, output_size=len(columns))
    return torch.linalg.vecdot(rows, right.index_select(0, columns))


def listed_dots(left: Tensor, right: Tensor, lists: Tensor) -> Tensor:
    """⟨left[b], right[lists[b, k]]⟩, shaped like `lists`."""
    pointers = torch.arange(len(lists) + 1, device=lists.device) * lists.shape[1]
    return sampled_dots(pointers, lists.flatten(), left, right).view(lists.shape)
