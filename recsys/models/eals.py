from torch import Tensor

from recsys.graph.sparse import SparseMatrix
from recsys.models.wmf import AlternatingFactorisation


class EALS(AlternatingFactorisation):
    """Element-wise ALS (He et al., 2016): an unobserved pair weighs more the more popular its item is.

    Each factor in turn is set to its exact optimum, for all rows at once.
    """

    def improve(self, x: Tensor, y: Tensor, edges: SparseMatrix, extra: Tensor, gram: Tensor, scale: Tensor) -> None:
        targets = (edges @ y).T.contiguous()
        curvatures = (edges.multiply(y.square(), extra) + scale[:, None] * gram.diagonal() + self.ridge).T.contiguous()
        weighted_scores = extra * edges.dots(x, y)
        factors, others = x.T.contiguous(), y.T.contiguous()
        for factor, other, target, curvature, row in zip(factors, others, targets, curvatures, gram, strict=True):
            observed = edges.multiply(other[:, None], weighted_scores)[:, 0]
            change = (target - observed - scale * (row @ factors) - self.ridge * factor) / curvature
            factor += change
            weighted_scores.addcmul_(
                change.index_select(0, edges.rows).mul_(extra), other.index_select(0, edges.columns)
            )
        x.copy_(factors.T)
