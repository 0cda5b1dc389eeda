from typing import Annotated, Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from recsys.graph.dense import Linear, PReLU, dropout, tanh
from recsys.graph.kernels import widened
from recsys.graph.signed import SignedGraph
from recsys.graph.sparse import take
from recsys.losses.batch import Batch
from recsys.losses.sign_cosine import sign_cosine
from recsys.models.base import EmbeddingModel
from recsys.settings.kinds import Dim, Layers, Share, Signed, Switch, Weight


class SiGRec(EmbeddingModel):
    """SiGRec (Huang et al., 2023, "Negative Can Be Positive"). docs/models.md says what is known and what is inferred.

    Z⁺ = Prop(A⁺, E)      Z⁻ = tanh(W₂ PReLU(Dropout(W₁ S⁻ Z⁺ + b₁)) + b₂)      Z = [Z⁺ ; Z⁻]
    loss = BPR over the edges of both signs + η · (sign-cosine(μ, ω) + ω · max(0, cos(z_u, z_j) − μ′)) + L2
    """

    signed = needs_dislikes = True
    item_weights: Tensor | None

    def __init__(
        self,
        graph: SignedGraph,
        dim: Dim,
        layers: Layers,
        negative_layers: Annotated[Layers, "hops over the dislikes"],
        negative_mean: Annotated[Switch, "whether the MLP reads the mean of Z⁺ and all those hops, or the last alone"],
        mlp: Annotated[Literal["prelu_tanh", "relu"], "the MLP's activations: after both layers, or between them"],
        dropout: Annotated[Share, "the rate of dropout in the MLP"],
        margin: Annotated[Signed, "μ: the cosine above which a dislike is penalised"],
        sampled_margin: Annotated[Signed | None, "μ′: the same for a sampled item; null: it never is"],
        sign_weight: Annotated[Weight, "η: the weight of the sign loss"],
        omega: Annotated[Weight, "ω: the weight of the hinges within the sign loss"],
        balance_signs: Annotated[Switch, "ours: in BPR, an item's dislikes together weigh no more than its likes"],
        l2_on: Annotated[Literal["table", "output"], "what optim.l2 acts on"],
        mlp_l2: Annotated[Weight, "λ′: the weight of the MLP's L2 term"],
        init: Annotated[Literal["normal", "xavier"], "the initial values of the table"],
        negative_encoder: Annotated[Switch, "false leaves Z⁻ out"],
        sign_loss: Annotated[Switch, "false leaves the sign loss out"],
    ) -> None:
        super().__init__(graph, dim, activations=8)
        if init == "xavier":
            nn.init.xavier_uniform_(self.table.weight)
        self.likes, self.dislikes = graph.adjacency("likes"), graph.adjacency("dislikes")
        self.layers, self.negative_layers, self.negative_mean = layers, negative_layers, negative_mean
        self.is_bounded, self.dropout = mlp == "prelu_tanh", dropout
        between = PReLU() if self.is_bounded else nn.ReLU()
        self.mlp = nn.Sequential(Linear(dim, dim), between, Linear(dim, dim)) if negative_encoder else None
        self.margin, self.sampled_margin, self.sign_weight, self.omega = margin, sampled_margin, sign_weight, omega
        self.l2_on, self.mlp_l2, self.sign_loss = l2_on, mlp_l2, sign_loss
        # One more of each sign, so that the dislike of an item with no other edge still counts for something.
        ratios = (graph.item_degrees("likes") + 1) / (graph.item_degrees("dislikes") + 1)
        self.register_buffer("item_weights", ratios.clamp(max=1) if balance_signs else None, persistent=False)

    def encode(self, nodes: Tensor) -> Tensor:
        if self.mlp is None:
            return self.likes.propagate(self.table.weight, self.layers, nodes)
        everyone = torch.arange(self.graph.n_nodes, device=nodes.device)
        positive = x = self.likes.propagate(self.table.weight, self.layers, everyone)
        if self.negative_mean:
            x = self.dislikes.propagate(x, self.negative_layers, nodes)
        else:
            for _ in range(self.negative_layers):
                x = self.dislikes @ x
        first, between, second = self.mlp
        negative = second(between(dropout(first(take(x, nodes)), self.dropout, self.training)))
        return torch.cat([take(positive, nodes), tanh(widened(negative)) if self.is_bounded else negative], dim=1)

    def ranking_weights(self, batch: Batch) -> Tensor | None:
        if self.item_weights is None:
            return None
        return torch.where(batch.liked, 1, self.item_weights.index_select(0, batch.item_nodes - self.graph.n_users))

    def penalty(self, batch: Batch) -> Tensor:
        return batch.half_mean_square(batch.z) if self.l2_on == "output" else super().penalty(batch)

    def loss_terms(self, batch: Batch) -> dict[str, Tensor]:
        terms: dict[str, Tensor] = {}
        if self.sign_loss:
            loss, active = sign_cosine(batch.positive_cosines, batch.liked, self.margin, self.omega)
            if self.sampled_margin is not None and batch.negative_scores.numel():
                loss = loss + self.omega * F.relu(batch.negative_cosines - self.sampled_margin).mean()
            terms |= {"sign": self.sign_weight * loss, "dislikes_past_margin": active}
        if self.mlp is not None:
            weights = [layer.weight for layer in self.mlp if isinstance(layer, Linear)]
            terms["mlp_l2"] = self.mlp_l2 * torch.cat(weights).square().sum()
        return terms
