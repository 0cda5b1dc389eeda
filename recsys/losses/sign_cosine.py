import torch
import torch.nn.functional as F
from torch import Tensor


def sign_cosine(cosines: Tensor, liked: Tensor, margin: float, omega: float) -> tuple[Tensor, Tensor]:
    """SiGRec's loss, the mean of 1 − cos for a like and ω · max(0, cos − μ) for a dislike.

    Also the share of the dislikes that lie past the margin, and so pull at all.
    """
    loss = torch.where(liked, 1 - cosines, omega * F.relu(cosines - margin)).mean()
    return loss, ((cosines > margin) & ~liked).sum() / (~liked).sum().clamp(min=1)
