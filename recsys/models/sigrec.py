from typing import Annotated

import torch
from torch import Tensor, nn

from recsys.graph.signed import SignedGraph
from recsys.graph.sparse import take
from recsys.losses.batch import Batch
from recsys.losses.sign_cosine import sign_cosine
from recsys.models.base import EmbeddingModel
from recsys.settings.kinds import Auto, Dim, Layers, Signed, Switch, Weight


class SiGRec(EmbeddingModel):
    """SiGRec (Huang et al., 2023, "Negative Can Be Positive"). docs/models.md says what is our reconstruction.

    Z⁺ = Prop(A⁺, E)      Z⁻ = MLP(Prop(A⁻, Z⁺))      Z = [Z⁺ ; Z⁻]
    loss = BPR over the edges of both signs + η · sign-cosine(μ, ω) + λ · Reg(E) + λ′ · ‖MLP weights‖²
    """

    signed = needs_dislikes = True

    def __init__(
        self,
        graph: SignedGraph,
        dim: Dim,
        layers: Layers,
        negative_layers: Annotated[Layers, "hops over the dislikes"],
        margin: Annotated[Signed | Auto, "μ: the cosine above which a dislike is penalised"],
        sign_weight: Annotated[Weight | Auto, "η: the weight of the sign loss"],
        omega: Annotated[Weight, "ω: the weight of a dislike within the sign loss"],
        mlp_l2: Annotated[Weight, "λ′: the weight of the MLP's L2 term"],
        negative_encoder: Annotated[Switch, "false leaves Z⁻ out"],
        sign_loss: Annotated[Switch, "false leaves the sign loss out"],
    ) -> None:
        super().__init__(graph, dim, activations=4)
        self.likes, self.dislikes = graph.adjacency("likes"), graph.adjacency("dislikes")
        self.layers, self.negative_layers = layers, negative_layers
        self.mlp = nn.Sequential(nn.Linear(dim, dim), nn.ReLU(), nn.Linear(dim, dim)) if negative_encoder else None
        self.omega, self.mlp_l2, self.sign_loss = omega, mlp_l2, sign_loss
        usual_margin, usual_weight = sign_loss_for(graph)
        self.margin = self.chosen.setdefault("margin", usual_margin) if margin == "auto" else margin
        self.sign_weight = self.chosen.setdefault("sign_weight", usual_weight) if sign_weight == "auto" else sign_weight

    def encode(self, nodes: Tensor) -> Tensor:
        if self.mlp is None:
            return self.likes.propagate(self.table.weight, self.layers, nodes)
        everyone = torch.arange(self.graph.n_nodes, device=nodes.device)
        positive = self.likes.propagate(self.table.weight, self.layers, everyone)
        negative = self.mlp(self.dislikes.propagate(positive, self.negative_layers, nodes))
        return torch.cat([take(positive, nodes), negative], dim=1)

    def loss_terms(self, batch: Batch) -> dict[str, Tensor]:
        terms: dict[str, Tensor] = {}
        if self.sign_loss:
            loss, active = sign_cosine(batch.positive_cosines, batch.liked, self.margin, self.omega)
            terms |= {"sign": self.sign_weight * loss, "dislikes_past_margin": active}
        if self.mlp is not None:
            weights = [layer.weight for layer in self.mlp if isinstance(layer, nn.Linear)]
            terms["mlp_l2"] = self.mlp_l2 * torch.cat(weights).square().sum()
        return terms


def sign_loss_for(graph: SignedGraph) -> tuple[float, float]:
    """μ and η, from the training edges with the signs of the ground truth, so that `graph.threshold` cannot move them.

    BPR raises disliked items too, which helps as long as the items that are met most are also liked most. Where
    dislikes swamp that, it would learn to recommend them, and the sign loss has to outweigh it.
    """
    liked_items = graph.items[graph.values >= graph.like_threshold]
    degrees = torch.stack([torch.bincount(liked_items, minlength=graph.n_items), graph.item_degrees()]).double()
    dislikes_mislead = len(liked_items) < len(graph) / 2 and torch.corrcoef(degrees)[0, 1] < 0.5
    return (0.5, 30.0) if dislikes_mislead else (0.9, 0.1)
