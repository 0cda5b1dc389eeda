from typing import Literal

from torch import Tensor, nn

from recsys.losses.batch import Batch


class RankingLoss(nn.Module):
    """The term that `loss=` chooses: `batch.mean` of a term for each edge."""

    uses_sampler = True
    shared_negatives: int | Literal["all"] = 0  # items drawn uniformly once a step, into `batch.shared`
    by_user = False  # whether a batch must hold all the edges of each of its users
    is_mean_over_negatives = False  # whether their number leaves its expectation as it is
    cosine = False  # whether the model is to be trained and scored with unit-length embeddings

    @property
    def needs_dot_product(self) -> bool:
        return self.cosine or self.shared_negatives != 0

    def forward(self, batch: Batch) -> Tensor:
        """The loss of a batch, as a scalar."""
        raise NotImplementedError
