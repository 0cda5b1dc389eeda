import torch
import torch.nn.functional as F
from torch import Tensor

from recsys.losses.batch import Batch


def disinterest_bpr(batch: Batch) -> Tensor:
    """For scores that stand for dislike, in LSGRec and Pone-GNN: the mean of sp(c′ s_ui − s_uj).

    c′ is 2 for a like and 1 for a dislike, so that a disliked item is pushed less far below the unseen ones.
    """
    scale = torch.where(batch.liked, 2.0, 1.0)[:, None]
    return F.softplus(scale * batch.positive_scores - batch.negative_scores).mean()
