"""The model contract. A model is maths on a SignedGraph: it knows nothing of ids, masks, samplers or devices."""

from collections.abc import Callable
from typing import Any, NamedTuple

import polars as pl
import torch
from torch import Tensor, nn

from recsys.evaluation.ranking import Scorer
from recsys.evaluation.validation import Validation
from recsys.graph.dense import cosines_with, inner_products, unit_rows
from recsys.graph.kernels import widened
from recsys.graph.signed import SignedGraph
from recsys.graph.sparse import rows_of
from recsys.losses.batch import Batch, pair_dots
from recsys.memory import require_memory

TABLES_IN_TRAINING = 10  # the weights, their gradient, Adam's two moments, the best copy and a step's temporaries

Validate = Callable[[Scorer], float]  # all that most models need of a `Validation`


class SideLoss(NamedTuple):
    loss: Tensor
    parameters: list[nn.Parameter]  # the only ones that it moves
    matched: bool  # whether to remove from its gradient whatever opposes the main one


class Recommender(nn.Module):
    """What all models share. A model is maths on a graph, and knows nothing of ids, masks, samplers or devices."""

    signed = False  # whether the graph holds the dislikes too; if not, `graph.edges` says what it holds
    needs_dislikes = False  # whether data without any is refused
    ranking_settings: tuple[str, ...] = ()  # those that `evaluate` may change, since the weights do not depend on them

    def __init__(self, graph: SignedGraph) -> None:
        super().__init__()
        self.graph = graph
        self.chosen: dict[str, Any] = {}  # what the model picked for its `auto` settings; a run prints and stores it

    def prepare(self) -> None:
        """Work that training needs once, and that loading need not repeat: keep its results in buffers."""

    def scorer(self) -> Scorer:
        """Returns a function from U users' numbers to a new tensor of their scores, U × n_items.

        Do here, and not in that function, what is common to all users.
        """
        raise NotImplementedError

    def known_users(self) -> Tensor:
        """n_users, bool: those whom the model can rank for. The others are given the most liked items."""
        return self.graph.known_users

    def scorer_for(self, guests: SignedGraph) -> Scorer:
        """Optional: the scorer of the users of another graph over the same items, on whom nothing was trained."""
        raise NotImplementedError

    def similarities(self, item: int) -> Tensor:
        """Optional, n_items: how much each item is like this one."""
        raise NotImplementedError

    def contributions(self, user: int, item: int) -> Tensor:
        """Optional: what each of the user's edges, in the graph's order, adds to the item's score."""
        raise NotImplementedError

    def base_score(self, user: int, item: int) -> float:
        """Returns the part of that score which does not depend on the user's edges."""
        return 0.0

    def edits(self) -> pl.DataFrame | None:
        """For a model that edits a knowledge graph: the item's number, relation, attribute, gate and edit."""
        return None

    def count_parameters(self) -> int:
        """How many numbers were learnt."""
        return sum(parameter.numel() for parameter in self.parameters())


class SolvedModel(Recommender):
    """A model fitted in closed form or by sweeps of a solver, with no sampler, loss or optimiser."""

    search_users: int | None = None  # the most users that `validate` scores, for a model that calls it often

    def solve(self, validate: Validation) -> dict[str, float]:
        """One epoch, and what is to be logged of it. `validate` gives the validation score of any scorer.

        A solver that iterates logs its `loss`. A model that tries several settings logs their number as `trials`.
        """
        raise NotImplementedError

    def count_parameters(self) -> int:
        """Counts the float buffers, where a solver keeps what it learns. Integer buffers are only indices."""
        return sum(tensor.numel() for tensor in self.state_dict().values() if tensor.is_floating_point())


class EmbeddingModel(Recommender):
    """A model trained by gradient. It needs only `encode`; the rest has the usual defaults."""

    dot_product = True  # set it to False where `score` and `score_all` are replaced
    needs_negatives = False  # whether its own terms cannot do without the sampler's items
    unit_length = False  # set by a loss on cosines
    epoch = 0  # the one in training, counted from 0

    def __init__(self, graph: SignedGraph, dim: int, activations: float = 0, init_std: float = 0.1) -> None:
        """Makes `self.table`, an `nn.Embedding` of n_nodes × dim with the users first and then the items.

        `activations` is how many more tables of this size a step keeps, for the estimate of memory.
        """
        super().__init__(graph)
        needed = 4 * graph.n_nodes * dim * (TABLES_IN_TRAINING + activations)
        require_memory(
            needed, f"Training {graph.n_nodes:,} embeddings of width {dim}", "Lower model.dim or model.layers."
        )
        self.table = nn.Embedding(graph.n_nodes, dim)  # the users, then the items
        nn.init.normal_(self.table.weight, std=init_std)

    def encode(self, nodes: Tensor) -> Tensor:
        """N nodes → N × d, their final embeddings. The nodes are distinct and ascending, and may be all."""
        raise NotImplementedError

    def score(self, users: Tensor, items: Tensor) -> Tensor:
        """Users B × d and items B × K × d → their scores, B × K."""
        return pair_dots(users, items)

    def score_all(self, items: Tensor) -> Callable[[Tensor], Tensor]:
        """Given all items, n_items × d, it returns a function from users U × d to their scores, U × n_items."""
        return lambda users: inner_products(users, items)

    def penalty(self, batch: Batch) -> Tensor:
        """A scalar, which `optim.l2` multiplies. By default it is on the batch's rows of the table."""
        return batch.half_mean_square(rows_of(self.table, batch.nodes))

    def loss_terms(self, batch: Batch) -> dict[str, Tensor]:
        """The model's own terms, weighted, as batch means. One without a gradient is logged and not added."""
        return {}

    def ranking_weights(self, batch: Batch) -> Tensor | None:
        """B: what each edge counts for in the ranking term, whichever `loss=` that is. None: 1."""
        return None

    def vetoes(self) -> Callable[[Tensor], Tensor] | None:
        """A function from users to users × items, bool: the items that are to rank after all the others."""
        return None

    def side_loss(self) -> SideLoss | None:
        """A loss apart from the batch, whose gradient is added after that of all the other terms."""
        return None

    def start_epoch(self, epoch: int) -> None:
        """Epochs count from 0. Torch's generator has been seeded for this one."""

    def forward(self, nodes: Tensor | None = None) -> Tensor:
        z = self.encode(torch.arange(self.graph.n_nodes, device=self.table.weight.device) if nodes is None else nodes)
        return unit_rows(widened(z)) if self.unit_length else widened(z)

    def similarities(self, item: int) -> Tensor:
        """The cosines of the final embeddings."""
        return cosines_with(self()[self.graph.n_users :], item)

    @torch.no_grad()
    def scorer(self) -> Scorer:
        z, vetoes = self(), self.vetoes()
        score_all = self.score_all(z[self.graph.n_users :])

        def score(users: Tensor) -> Tensor:
            scores = score_all(z.index_select(0, users))
            if vetoes is None:
                return scores
            lowest, highest = scores.amin(dim=1, keepdim=True), scores.amax(dim=1, keepdim=True)
            return torch.where(vetoes(users), scores - 2 * (highest - lowest), scores)

        return score
