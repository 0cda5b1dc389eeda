"""Cross-entropy of the observed item among many others."""

import math
from typing import Annotated, Any

import torch
from torch import Tensor

from recsys.graph.dense import column_products, linear
from recsys.graph.kernels import in_full_precision
from recsys.losses.base import RankingLoss
from recsys.losses.batch import Batch
from recsys.settings.kinds import Natural, Positive, Share, Switch

CHUNK_CELLS = 1 << 21
TAME_LOGIT = 25


class SampledSoftmax(RankingLoss):
    """−log( e^(s_ui/τ) / (e^(s_ui/τ) + Σ_j e^(s_uj/τ)) ), over the edge's own negatives and the shared ones."""

    def __init__(
        self,
        temperature: Annotated[Positive, "τ, by which the scores are divided"],
        cosine: Annotated[Switch, "whether the scores are cosines"],
        shared_negatives: Annotated[Natural, "uniform items that serve every edge of a step as negatives"],
    ) -> None:
        super().__init__()
        self.temperature, self.cosine, self.shared_negatives = temperature, cosine, shared_negatives

    def forward(self, batch: Batch) -> Tensor:
        logits = torch.cat([batch.positive_scores, batch.all_negative_scores], dim=1) / self.temperature
        return -batch.mean(logits.log_softmax(dim=1)[:, 0])


class FullSoftmax(RankingLoss):
    """log Σ_j e^(s_uj) − (1 − ε) s_ui − ε mean_j s_uj, over the whole catalogue, with label smoothing ε."""

    uses_sampler = False
    shared_negatives = "all"

    def __init__(self, smoothing: Annotated[Share, "ε of the label smoothing"]) -> None:
        super().__init__()
        self.smoothing = smoothing

    def forward(self, batch: Batch) -> Tensor:
        items = batch.shared
        rows, owners = batch.rows[:, 0].unique(return_inverse=True)
        weights = items.new_ones(len(batch)) if batch.weights is None else batch.weights
        users, shares = (
            batch.z.index_select(0, rows),
            items.new_zeros(len(rows)).index_add_(0, owners, weights) / len(batch),
        )
        targets = (1 - self.smoothing) * batch.mean(
            batch.positive_scores
        ) + self.smoothing * shares @ users @ items.mean(0)
        return summed_log_sum_exp(users, items, shares) - targets


@in_full_precision
def summed_log_sum_exp(queries: Tensor, keys: Tensor, weights: Tensor) -> Tensor:
    """Σ_a weights[a] · log Σ_b exp⟨queries[a], keys[b]⟩, without ever holding all the pairs."""
    return _SummedLogSumExp.apply(queries, keys, weights.to(queries.dtype))


class _SummedLogSumExp(torch.autograd.Function):
    """The result is one number, so the gradients can be made in the forward pass, while each chunk is in the cache."""

    @staticmethod
    def forward(ctx: Any, queries: Tensor, keys: Tensor, weights: Tensor) -> Tensor:
        total, grad_queries, grad_keys = queries.new_zeros(()), torch.empty_like(queries), torch.zeros_like(keys)
        step = 256 * max(1, CHUNK_CELLS // len(keys) // 256) if queries.device.type == "cpu" else 4096
        # Cosines over a temperature are too small to overflow, which spares two passes to find and take off the peak.
        is_tame = keys.device.type == "cpu" and queries.norm(dim=1).max() * keys.norm(dim=1).max() < TAME_LOGIT
        for chunk, weight, grad in zip(queries.split(step), weights.split(step), grad_queries.split(step), strict=True):
            logits = linear(keys, chunk * math.log2(math.e))  # by key, and in base 2: both are the faster way
            if not is_tame:
                peak = logits.amax(dim=0)
                total += weight @ peak * math.log(2)
                logits -= peak
            mass = logits.exp2_().sum(dim=0)
            total += weight @ mass.log()
            scale = (weight / mass)[:, None]
            torch.mul(column_products(logits, keys), scale, out=grad)
            grad_keys += linear(logits, (chunk * scale).T)
        ctx.save_for_backward(grad_queries, grad_keys)
        return total

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, None]:
        grad_queries, grad_keys = ctx.saved_tensors
        return grad * grad_queries, grad * grad_keys, None
