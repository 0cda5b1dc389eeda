"""What gradient training minimises: a model's embeddings, a sampler's negatives, a ranking loss and the L2 term."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from recsys.errors import InputError
from recsys.graph.sparse import take
from recsys.losses.base import RankingLoss
from recsys.losses.batch import Batch
from recsys.memory import require_memory
from recsys.models.base import EmbeddingModel
from recsys.sampling.base import AdaptiveSampler, Sampler, Snapshot
from recsys.settings.schema import Settings
from recsys.training.loaders import EdgeBatch, EdgeLoader

CELLS_PER_DOT = 6  # A pair's indices and score take as much memory as this many floats.
MENTIONS_FOR_ALL = 2  # If a batch names the average node this often, all nodes are encoded.


class Objective(nn.Module):
    warmup_epochs = 0  # at the start, whose weights are not to be chosen
    steady_from = 0  # the epoch from which on a level score means that training is done

    def __init__(self, model: EmbeddingModel, sampler: Sampler, loss: RankingLoss, settings: Settings) -> None:
        super().__init__()
        graph = model.graph
        self.model, self.sampler, self.loss, self.optim = model, sampler, loss, settings.optim
        self.l2, self.positives, self.by_user = (
            settings.optim.l2,
            settings.sampler.positives,
            loss.by_user or sampler.by_user,
        )
        self._refuse_meaningless(settings)
        # A function and not a module, so that the weights keep their names and ranking stays as a loaded run has it.
        self.encode = _compiled(model.__call__, settings)
        self.own_score = None if type(model).score is EmbeddingModel.score else model.score
        # A user who has seen everything has no negative to learn from.
        usable = self.sampler.unseen.room[graph.users] > 0 if self.loss.uses_sampler else torch.ones_like(graph.liked)
        if not usable.any():
            raise InputError("Every user has seen every item, so there is no negative to draw. Give more data.")
        self.loader = EdgeLoader(
            graph,
            settings.optim.batch_size,
            "by_user" if self.by_user else self.positives,
            usable.nonzero()[:, 0],
            sampler if loss.uses_sampler and not sampler.adaptive else None,
        )
        shared = self.loss.shared_negatives
        dim = model.table.embedding_dim
        per_negative = CELLS_PER_DOT if self.own_score is None else dim  # dot products gather no vectors
        cells = 2 * dim + self.sampler.negatives * per_negative + (0 if shared == "all" else shared)
        require_memory(24 * self.loader.batch_size * cells, "One batch", "Lower optim.batch_size or sampler.negatives.")

    def _refuse_meaningless(self, settings: Settings) -> None:
        model, loss, sampler = settings.model.name, settings.loss.name, settings.sampler.name
        if not self.model.dot_product and self.sampler.needs_dot_product:
            raise InputError(f"sampler={sampler} needs scores that are dot products, and {model}'s are not.")
        if not self.model.dot_product and self.loss.needs_dot_product:
            if self.loss.shared_negatives == "all":
                raise InputError(f"loss={loss} needs scores that are dot products, and {model}'s are not.")
            self.loss.shared_negatives = 0  # its own scores, over the sampler's negatives alone
        if not self.loss.uses_sampler and settings.differs("sampler.name", "sampler.negatives"):
            raise InputError(f"loss={loss} counts every item and draws no negatives. Leave the sampler out.")
        if not self.loss.uses_sampler and self.model.needs_negatives:
            raise InputError(f"{model} learns from sampled items, and loss={loss} draws none. Use another loss.")
        if "adam" not in settings.optim.name and settings.differs("optim.beta2", "optim.eps"):
            raise InputError(f"optim.name={settings.optim.name} does not use optim.beta2 or optim.eps. Leave them out.")
        if self.by_user and self.positives == "users":
            raise InputError(
                f"loss={loss} with sampler={sampler} takes a user's edges together. Leave sampler.positives out."
            )

    def start_epoch(self, epoch: int) -> None:
        self.model.epoch = epoch
        self.model.start_epoch(epoch)
        self.sampler.start_epoch(epoch)

    def parameter_groups(self) -> list[dict[str, Any]]:
        """Gives the shared weights their own rate. They move every node, so a high rate makes the score swing."""
        weights, optim = list(self.model.parameters()), self.optim
        tables = {module.weight for module in self.model.modules() if isinstance(module, nn.Embedding)}
        if optim.shared_factor == 1 or not (shared := [weight for weight in weights if weight not in tables]):
            return [{"params": weights}]
        own = [weight for weight in weights if weight in tables]
        return [{"params": own}, {"params": shared, "lr": optim.shared_factor * optim.lr}]

    def rate_factors(self, epoch: int) -> list[float]:
        """What multiplies `optim.lr` for each group, besides the schedule."""
        return [1] * len(self.parameter_groups())

    def terms(self, edges: EdgeBatch, share: slice) -> dict[str, Tensor]:
        return self(self.batch(edges, share))

    def snapshot(self, z: Tensor) -> Snapshot:
        users, items = z.detach().tensor_split([self.model.graph.n_users])
        return Snapshot(users, items, self.own_score)

    def batch(self, edges: EdgeBatch, share: slice = slice(None), z: Tensor | None = None) -> Batch:
        """Every rank draws the same whole batch, and so learns what one device would; `share` is its own part.

        A caller that has all the embeddings already may give them.
        """
        graph, (users, items, liked, values, negatives) = self.model.graph, edges
        if negatives is None and self.loss.uses_sampler and isinstance(self.sampler, AdaptiveSampler):
            z = self.model() if z is None else z
            with torch.no_grad():
                negatives = self.sampler.choose(users, items, self.snapshot(z))
        named = torch.cat([users[:, None], items[:, None], *([] if negatives is None else [negatives])], dim=1)
        named[:, 1:] += graph.n_users
        listed = named.flatten()
        if count := self.loss.shared_negatives:
            shared = torch.arange(graph.n_items) if count == "all" else torch.randint(graph.n_items, (count,))
            listed = torch.cat([listed, shared.to(users.device) + graph.n_users])

        nodes, places = self._nodes(listed)
        rows, shared_rows = places[: named.numel()].view(named.shape), places[named.numel() :]
        z = self.encode(nodes) if z is None else take(z, nodes)
        batch = Batch(nodes, z, rows[share], liked[share], rows, shared_rows, self.own_score, values[share])
        batch.weights = self.model.ranking_weights(batch)
        return batch

    def _nodes(self, listed: Tensor) -> tuple[Tensor, Tensor]:
        """The nodes that a step encodes, and where each listed one is among them."""
        n_nodes = self.model.graph.n_nodes
        # Leaving a few out saves less than the gathers cost, and a GPU would have to be waited for to learn which.
        if not self.loss.by_user and (len(listed) >= MENTIONS_FOR_ALL * n_nodes or listed.device.type != "cpu"):
            return torch.arange(n_nodes, device=listed.device), listed
        nodes = torch.bincount(listed, minlength=n_nodes).nonzero()[:, 0]  # faster than sorting
        place = listed.new_empty(n_nodes).index_copy_(0, nodes, torch.arange(len(nodes), device=nodes.device))
        return nodes, place.index_select(0, listed)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        terms = {"ranking": self.loss(batch), **self.model.loss_terms(batch)}
        return terms | {"l2": self.l2 * self.model.penalty(batch)} if self.l2 else terms


def _compiled(function: Callable[..., Tensor], settings: Settings) -> Callable[..., Tensor]:
    backend = settings.trainer.compile
    return torch.compile(function, backend="inductor" if backend is True else backend) if backend else function


def total(terms: dict[str, Tensor]) -> Tensor:
    return torch.stack([term for term in terms.values() if term.requires_grad]).sum()
