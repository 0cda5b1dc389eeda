from typing import Annotated, Literal

import torch
from torch import Tensor, nn

from recsys.errors import InputError
from recsys.graph.dense import random_bits, unit_rows
from recsys.graph.signed import SignedGraph
from recsys.graph.sparse import take
from recsys.losses.batch import Batch
from recsys.losses.contrastive import info_nce
from recsys.models.base import EmbeddingModel
from recsys.settings.kinds import Count, Dim, Layers, Positive, Weight


class XSimGCL(EmbeddingModel):
    """XSimGCL (Yu et al., 2023): one noisy pass serves both the ranking and the contrast.

    X_l = S X_{l−1} + ε · sign(X_l) ⊙ unit(r),  r ~ U(0, 1)ᵈ, in training only      Z = mean(X₁ … X_L)
    loss = BPR + λ₁ · InfoNCE(Z, X_l*), among the batch's distinct users and among its distinct items
    """

    def __init__(
        self,
        graph: SignedGraph,
        dim: Dim,
        layers: Layers,
        noise: Annotated[Weight, "ε: the length of each layer's noise"],
        contrast_layer: Annotated[Count, "l*: the layer that Z is contrasted with"],
        contrast_weight: Annotated[Weight, "λ₁: the weight of the contrast"],
        temperature: Annotated[Positive, "τ of the contrast"],
        l2_on: Annotated[Literal["table", "output"], "what optim.l2 acts on"] = "table",
        contrast_edges: Annotated[Count | None, "the most edges of a batch that enter the contrast; null: all"] = None,
    ) -> None:
        super().__init__(graph, dim, activations=4)
        if layers and contrast_layer > layers:
            raise InputError(f"model.contrast_layer={contrast_layer} must not exceed model.layers={layers}.")
        nn.init.xavier_uniform_(self.table.weight)
        self.adjacency, self.layers, self.noise, self.l2_on = graph.adjacency(), layers, noise, l2_on
        self.contrast_layer, self.contrast_weight, self.temperature = contrast_layer, contrast_weight, temperature
        self.contrast_edges = contrast_edges

    def encode(self, nodes: Tensor) -> Tensor:
        x: Tensor = self.table.weight
        outputs = [] if self.layers else [take(x, nodes)]
        for layer in range(1, self.layers + 1):
            x = self.adjacency @ x
            if layer == self.layers:  # no later layer needs the other rows
                x = take(x, nodes)
            if self.training and self.noise:
                direction = unit_rows(random_bits(x).to(x.dtype).add_(2**15 + 0.5))
                x = torch.addcmul(x, x.detach().sign(), direction, value=self.noise)
            outputs.append(take(x, nodes))
        self._view = outputs[min(self.contrast_layer, len(outputs)) - 1]
        return torch.stack(outputs).mean(dim=0)

    def penalty(self, batch: Batch) -> Tensor:
        if self.l2_on == "table":
            return super().penalty(batch)
        # The authors': (‖Z_u‖ + ‖Z_i‖) / B, unsquared, and so over the whole batch.
        return torch.stack([batch.z.index_select(0, rows).norm() for rows in batch.whole[:, :2].T]).sum() / len(
            batch.whole
        )

    def loss_terms(self, batch: Batch) -> dict[str, Tensor]:
        view, contrast = take(self._view, batch.nodes), batch.z.new_zeros(())
        for column in batch.some_rows(self.contrast_edges)[:, :2].T:
            rows = column.unique()
            matches, weights = torch.arange(len(rows), device=rows.device), view.new_full((len(rows),), 1 / len(rows))
            pair = batch.z.index_select(0, rows), view.index_select(0, rows)
            contrast = contrast + info_nce(*pair, matches, weights, self.temperature)
        return {"contrast": self.contrast_weight * contrast}
