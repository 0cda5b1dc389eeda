from typing import Annotated

import polars as pl
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from recsys.errors import InputError
from recsys.graph.knowledge import NO_LINK, Knowledge, similar_items
from recsys.graph.signed import SignedGraph
from recsys.graph.sparse import take
from recsys.losses.mmd import maximum_mean_discrepancy
from recsys.memory import require_memory
from recsys.models.base import EmbeddingModel, SideLoss
from recsys.models.editkg.completion import Completion
from recsys.models.editkg.purifier import PurifiedGraph
from recsys.settings.kinds import Count, Dim, Layers, Number, Share, Switch, Weight, Widths

EDIT_EVERY = 3  # epochs between two rounds of the generator and the completion model
MMD_SAMPLE = 256


class EditKG(EmbeddingModel):
    """EditKG (Tang et al., 2024): a generator adds attributes to items, and a deleter gates old and new ones.

        x_i = y_i ‖ ē_i ‖ ē⁺_i, from the given graph and the generated one      Z = X + Σ_{l<L} unit(Aˡ X)

    The generated graph's gates are also drawn towards a completion model's beliefs, by MMD under gradient match.
    MMD cannot tell which triple is false. `completion_prior`, which is ours, adds each triple's belief to its gate.
    """

    links: Tensor

    def __init__(
        self,
        graph: SignedGraph,
        dim: Dim,
        layers: Layers,
        hidden: Annotated[Widths, "the widths of the gates and the completion model"],
        neighbours: Annotated[Count, "the most items from which one item takes attributes"],
        link_threshold: Annotated[Number, "η: the least similarity of such an item"],
        cosine_weight: Annotated[Weight, "the weight of the cosine in that similarity, beside NPMI"],
        min_common: Annotated[Count, "the fewest users that two such items share"],
        gate_threshold: Annotated[Share, "μ: a triple with a lower gate is deleted"],
        use_knowledge: Annotated[Switch, "false gives the control without a graph"],
        generator: Annotated[Switch, "whether attributes are added"],
        deleter: Annotated[Switch, "whether attributes are gated"],
        completion: Annotated[Switch, "whether a completion model guides the gates"],
        gradient_match: Annotated[Switch, "whether that guidance may never oppose the ranking"],
        completion_epochs: Annotated[Count, "epochs of the completion model before training"],
        completion_prior: Annotated[Weight, "ours: the weight of the completion model's logit in each gate"],
    ) -> None:
        super().__init__(graph, dim, activations=40)
        nn.init.xavier_uniform_(self.table.weight)
        self.adjacency, self.layers = graph.adjacency(), layers
        # The two further blocks: free for the users and, in the control without a graph, for the items too.
        free = graph.n_users if use_knowledge else graph.n_nodes
        self.blocks = nn.Parameter(nn.init.xavier_uniform_(torch.empty(free, 2 * dim)))
        self.knowledge: Knowledge | None = None
        if not use_knowledge:
            return
        if graph.knowledge is None:
            raise InputError(
                "editkg needs a knowledge graph, and this data has none. Give one with dataset.knowledge=FILE: "
                "KGAT's kg_final.txt, RecBole's .kg beside its .link, or a table of head, relation and tail."
            )
        needed = 12 * len(graph.knowledge) * (1 + neighbours) * sum(hidden)
        require_memory(needed, "Gating this knowledge graph", "Lower model.hidden or model.neighbours.")
        self.knowledge = knowledge = Knowledge(graph.knowledge, graph.n_items, graph.backend)
        self.given, self.generated = (PurifiedGraph(knowledge, dim, hidden, gate_threshold, deleter) for _ in range(2))
        self.completion = Completion(knowledge, dim, hidden) if completion and generator and deleter else None
        self.generator, self.gradient_match = generator, gradient_match
        self.completion_epochs, self.completion_prior = completion_epochs, completion_prior
        self.link_rule = (neighbours, link_threshold, cosine_weight, min_common)
        self.register_buffer("links", torch.full((graph.n_items, neighbours), NO_LINK))
        self._follow_links()
        self.register_load_state_dict_post_hook(lambda model, _keys: model._follow_links())

    @torch.no_grad()
    def _follow_links(self) -> None:
        assert self.knowledge is not None
        self.potential = self.knowledge.potential(self.links)
        if self.completion is not None and self.completion_prior:
            for triples in (self.knowledge.primary, self.potential):
                triples.priors = self.completion_prior * self.completion(triples.rows)

    def encode(self, nodes: Tensor) -> Tensor:
        blocks: Tensor = self.blocks
        if self.knowledge is not None:
            graphs = [self.given(self.knowledge.primary, self.layers), self.generated(self.potential, self.layers)]
            blocks = torch.cat([blocks, torch.cat(graphs, dim=1)])
        total = x = torch.cat([self.table.weight, blocks], dim=1)
        for _ in range(self.layers - 1):
            x = self.adjacency.weighted(torch.ones_like(self.adjacency.values), x)
            total = total + F.normalize(x)
        return take(total, nodes)

    @torch.no_grad()
    def start_epoch(self, epoch: int) -> None:
        if self.knowledge is None or not self.generator or epoch % EDIT_EVERY:
            return
        self.eval()
        self.links.copy_(similar_items(self.graph.ratings(), self()[self.graph.n_users :], *self.link_rule))
        if self.completion is not None:
            primary = self.knowledge.primary
            trusted = primary.rows[self.given.gates(primary) > self.given.threshold]
            self.completion.fit(trusted, 1 if epoch else self.completion_epochs)
        self._follow_links()
        self.train()

    def side_loss(self) -> SideLoss | None:
        if self.knowledge is None or self.completion is None or not len(self.potential):
            return None
        rows = self.potential.rows[torch.randint(len(self.potential), (MMD_SAMPLE,)).to(self.links.device)]
        beliefs = torch.sigmoid(self.completion(rows)).detach()
        loss = maximum_mean_discrepancy(beliefs, self.generated.gates_of_some(rows))
        return SideLoss(loss, self.generated.gate_parameters(), self.gradient_match)

    @torch.no_grad()
    def edits(self) -> pl.DataFrame | None:
        """Each item's given attributes, kept or deleted, and its generated ones, added or rejected."""
        if self.knowledge is None:
            return None
        sides = [
            (self.given, self.knowledge.primary, "kept", "deleted"),
            (self.generated, self.potential, "added", "rejected"),
        ]
        tables = []
        for side, triples, passed, stopped in sides:
            heads, relations, tails = triples.rows.cpu().numpy().T
            names = {
                "relation": self.knowledge.relation_names[relations],
                "attribute": self.knowledge.entity_names[tails],
            }
            table = pl.DataFrame({"item": heads, **names, "gate": side.gates(triples).cpu().numpy()})
            edit = pl.when(pl.col("gate") > side.threshold).then(pl.lit(passed)).otherwise(pl.lit(stopped))
            tables.append(table.with_columns(edit=edit).filter(pl.col("item") < self.graph.n_items))
        return pl.concat(tables).sort("item", maintain_order=True)
