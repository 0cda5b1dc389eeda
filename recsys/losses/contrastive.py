from torch import Tensor

from recsys.graph.dense import unit_rows
from recsys.losses.softmax import summed_log_sum_exp


def info_nce(anchors: Tensor, candidates: Tensor, matches: Tensor, weights: Tensor, temperature: float) -> Tensor:
    """Σ_a weights[a] · ( −cos(a, its match)/τ + log Σ_b exp(cos(a, b)/τ) ), with b over all the candidates."""
    anchors, candidates = unit_rows(anchors) / temperature, unit_rows(candidates)
    agreement = (anchors * candidates.index_select(0, matches)).sum(dim=1)
    return summed_log_sum_exp(anchors, candidates, weights) - (agreement * weights).sum()
