from typing import Annotated

import torch
from torch import Tensor

from recsys.evaluation.ranking import Scorer
from recsys.graph.dense import cosines_with, fixed_uniform, inner_products
from recsys.graph.signed import SignedGraph
from recsys.graph.sparse import SparseMatrix
from recsys.losses.whole_data import all_pairs_term, missing_weights, observed_terms
from recsys.memory import require_memory
from recsys.models.base import SolvedModel, Validate
from recsys.settings.kinds import Auto, Count, Dim, Positive, Power

MISSING_SHARE = 6  # by default, all the unobserved pairs together weigh so many times the observed ones
RIDGES, TRIAL_SWEEPS = [2.0, 2.8, 4.0, 5.6, 8.0, 11.0, 16.0, 23.0, 32.0], 4


def _scorer(users: Tensor, items: Tensor) -> Scorer:
    return lambda some: inner_products(users.index_select(0, some), items)


class AlternatingFactorisation(SolvedModel):
    """Minimises Σ_observed (1 − s_ui)² + Σ_unobserved c_i s_ui² + λ(‖P‖² + ‖Q‖²), for P and Q in turn.

    With the other side Y fixed, each row x solves (r G + Σ_observed (1 − c_i) y yᵀ + λI) x = Σ_observed y.
    For a user r = 1 and G = Qᵀ diag(c) Q; for an item r = c_i and G = PᵀP.
    """

    search_users = 4000
    users: Tensor
    items: Tensor
    weights: Tensor

    def __init__(
        self,
        graph: SignedGraph,
        dim: Dim,
        missing_weight: Annotated[Positive | Auto, "the mean weight of an unobserved pair"],
        power: Annotated[Power, "that weight grows with an item's degree to this power"],
        ridge: Annotated[Positive | Auto, "λ: the weight of the L2 term"],
    ) -> None:
        super().__init__(graph)
        if missing_weight == "auto":
            density = len(graph) / (graph.n_users * graph.n_items)
            missing_weight = self.chosen["missing_weight"] = float(f"{min(1, MISSING_SHARE * density):.3g}")
        self.searches_ridge = ridge == "auto"
        if ridge == "auto":
            ridge = self.chosen["ridge"] = RIDGES[0]
        require_memory(32 * graph.n_nodes * dim, f"Solving for embeddings of width {dim}", "Lower model.dim.")
        ratings, self.ridge = graph.ratings(), ridge
        self.by_user, self.by_item = graph.matrix(ratings), graph.matrix(ratings.T)
        self.register_buffer("weights", missing_weights(graph, missing_weight, power), persistent=False)
        self.register_buffer("users", 0.01 * torch.randn(graph.n_users, dim))
        self.register_buffer("items", 0.01 * torch.randn(graph.n_items, dim))

    def improve(self, x: Tensor, y: Tensor, edges: SparseMatrix, extra: Tensor, gram: Tensor, scale: Tensor) -> None:
        """Move x towards the solution, in place. `extra` is 1 − c_i for each edge, and `scale` is r."""
        raise NotImplementedError

    def solve(self, validate: Validate) -> dict[str, float]:
        trials = self._choose_ridge(validate) if self.searches_ridge else {}
        return trials | {"loss": self._sweep(self.users, self.items)}

    def _choose_ridge(self, validate: Validate) -> dict[str, float]:
        """Raises the ridge while that helps after a few sweeps. They start afresh, so a resumed run chooses alike."""
        start = fixed_uniform(self.graph.n_nodes, self.users.shape[1], seed=0, device=self.users.device)
        scores: dict[float, float] = {}
        for self.ridge in RIDGES:
            users, items = (0.03 * (start - 0.5)).to(self.users).tensor_split([self.graph.n_users])
            for _ in range(TRIAL_SWEEPS):
                self._sweep(users, items)
            scores[self.ridge] = validate(_scorer(users, items))
            if scores[self.ridge] < max(scores.values()):
                break
        self.ridge = self.chosen["ridge"] = max(scores, key=scores.__getitem__)
        self.searches_ridge = False
        return {"trials": float(len(scores))}

    def _sweep(self, users: Tensor, items: Tensor) -> float:
        """Improves both in place, and gives the loss for each edge."""
        weights = self.weights
        of_edges = weights.index_select(0, self.by_user.columns)
        self.improve(
            users, items, self.by_user, 1 - of_edges, items.T @ (weights[:, None] * items), weights.new_ones(1)
        )
        self.improve(
            items, users, self.by_item, 1 - weights.index_select(0, self.by_item.rows), users.T @ users, weights
        )
        loss = observed_terms(self.by_user.dots(users, items), of_edges).sum() + all_pairs_term(users, items, weights)
        return float(loss + self.ridge * (users.square().sum() + items.square().sum())) / len(self.graph)

    def forward(self) -> Tensor:
        return torch.cat([self.users, self.items])

    def scorer(self) -> Scorer:
        return _scorer(self.users, self.items)

    def scorer_for(self, guests: SignedGraph) -> Scorer:
        """Each guest's row is the exact solution, given the items."""
        items, weights = self.items.double(), self.weights.double()[:, None]
        common = items.T @ (weights * items) + self.ridge * torch.eye(items.shape[1]).to(items)

        def solved(user: Tensor) -> Tensor:
            own = guests.items[guests.users == user]
            return torch.linalg.solve(common + items[own].T @ ((1 - weights[own]) * items[own]), items[own].sum(dim=0))

        return lambda users: inner_products(torch.stack(list(map(solved, users))).to(self.items), self.items)

    def similarities(self, item: int) -> Tensor:
        return cosines_with(self.items, item)


class WMF(AlternatingFactorisation):
    """Weighted matrix factorisation (Hu et al., 2008): one weight for all unobserved pairs.

    A few steps of conjugate gradient, on all rows at once, start from the last solution and never raise the loss.
    """

    def __init__(
        self,
        graph: SignedGraph,
        dim: Dim,
        missing_weight: Annotated[Positive | Auto, "c: the weight of an unobserved pair, where an observed one has 1"],
        ridge: Annotated[Positive | Auto, "λ: the weight of the L2 term"],
        solver_steps: Annotated[Count, "steps of conjugate gradient in each sweep"],
    ) -> None:
        super().__init__(graph, dim, missing_weight, 0, ridge)
        self.solver_steps = solver_steps

    def improve(self, x: Tensor, y: Tensor, edges: SparseMatrix, extra: Tensor, gram: Tensor, scale: Tensor) -> None:
        common = scale[0] * gram + self.ridge * torch.eye(len(gram), device=gram.device)  # r is the same for all rows

        def dot(left: Tensor, right: Tensor) -> Tensor:
            return torch.linalg.vecdot(left, right)[:, None]

        residual = edges.multiply(y, 1 - extra * edges.dots(x, y)).addmm_(x, common, alpha=-1)
        direction, size = residual.clone(), dot(residual, residual)
        for step in range(1, self.solver_steps + 1):
            product = edges.multiply(y, extra * edges.dots(direction, y)).addmm_(direction, common)
            length = size / dot(direction, product).clamp(min=1e-30)
            x.addcmul_(direction, length)
            if step < self.solver_steps:
                residual.addcmul_(product, length, value=-1)
                last, size = size, dot(residual, residual)
                torch.addcmul(residual, direction, size / last.clamp(min=1e-30), out=direction)
        x.masked_fill_(edges.pointers.diff()[:, None] == 0, 0)  # their solution; left to decay, they slow every product
