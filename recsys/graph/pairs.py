"""The scores of a batch's pairs, without gathering a vector for each."""

from typing import Any

import torch
from torch import Tensor

from recsys.graph.kernels import KERNELS, sampled_dots
from recsys.graph.sparse import row_pointers


def pair_scores(z: Tensor, users: Tensor, lists: Tensor) -> Tensor:
    """⟨z[users[b]], z[lists[b, k]]⟩, B × K. In z, every user comes before every listed item."""
    return _PairScores.apply(z, users.int(), lists.int())


class _PairScores(torch.autograd.Function):
    """The pairs are the entries of a sparse matrix M over the rows of z, so the gradient is (M + Mᵀ) z."""

    @staticmethod
    def forward(ctx: Any, z: Tensor, users: Tensor, lists: Tensor) -> Tensor:
        users, order = users.sort(stable=True)
        pointers, items = row_pointers(users, len(z)) * lists.shape[1], lists.index_select(0, order).flatten()
        ctx.save_for_backward(z, users, order, pointers, items)
        scores = sampled_dots(pointers, items, z.detach(), z.detach()).view(lists.shape)
        places = torch.empty_like(order).scatter_(0, order, torch.arange(len(order), device=order.device))
        return scores.index_select(0, places)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        z, users, order, pointers, items = ctx.saved_tensors
        values, (sorted_items, by_item) = grad.index_select(0, order).flatten(), items.sort(stable=True)
        owners = users[:, None].expand_as(grad).flatten().index_select(0, by_item)
        pointers = pointers + row_pointers(sorted_items, len(z))  # the users' rows, and then the items'
        columns, values = torch.cat([items, owners]), torch.cat([values, values.index_select(0, by_item)])
        return KERNELS["auto"](pointers, columns, values, z.detach()), None, None
