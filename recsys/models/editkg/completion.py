import torch
import torch.nn.functional as F
from torch import Tensor, nn

from recsys.graph.knowledge import Knowledge
from recsys.models.editkg.purifier import scoring_tower

CORRUPTIONS = 4
BATCH_TRIPLES = 1024
LEARNING_RATE = 0.003


class Completion(nn.Module):
    """How plausible a triple is: k(h, r, t) = σ(MLP(unit(v_h ‖ v_r ⊙ v_t))). It is trained on its own."""

    def __init__(self, knowledge: Knowledge, dim: int, hidden: list[int]) -> None:
        super().__init__()
        self.entities, self.relations = (
            nn.Embedding(knowledge.n_entities, dim),
            nn.Embedding(knowledge.n_relations, dim),
        )
        nn.init.normal_(self.entities.weight, std=0.05)  # With large values it memorises false triples too.
        self.mlp = nn.Sequential(nn.Linear(2 * dim, hidden[0]), scoring_tower(hidden))
        self.first_tail = knowledge.n_items if knowledge.n_entities > knowledge.n_items else 0

    def forward(self, rows: Tensor) -> Tensor:
        heads, tails = F.embedding(rows[:, ::2], self.entities.weight).unbind(dim=1)
        return self.mlp(F.normalize(torch.cat([heads, F.embedding(rows[:, 1], self.relations.weight) * tails], dim=1)))

    def _corrupted(self, rows: Tensor) -> Tensor:
        """Copies with the head, the relation or the tail drawn anew; the tail among entities that are not items."""
        count, n_entities = CORRUPTIONS * len(rows), self.entities.num_embeddings
        ranges = ((0, n_entities), (0, self.relations.num_embeddings), (self.first_tail, n_entities))
        drawn = torch.stack([torch.randint(*bounds, (count,)) for bounds in ranges], dim=1).to(rows.device)
        is_replaced = F.one_hot(torch.randint(3, (count,)), 3).bool().to(rows.device)
        return torch.where(is_replaced, drawn, rows.repeat(CORRUPTIONS, 1))

    @torch.enable_grad()
    def fit(self, rows: Tensor, epochs: int) -> None:
        parameters = list(self.parameters())
        optimizer = torch.optim.AdamW(parameters, lr=LEARNING_RATE, fused=True)  # anew, so a resume needs no state
        for _ in range(epochs if len(rows) else 0):
            for true in rows[torch.randperm(len(rows)).to(rows.device)].split(BATCH_TRIPLES):
                logits = self(torch.cat([true, self._corrupted(true)]))
                loss = F.softplus(torch.cat([-logits[: len(true)], logits[len(true) :]])).mean()
                for parameter, grad in zip(parameters, torch.autograd.grad(loss, parameters), strict=True):
                    parameter.grad = grad  # not through backward(), which DDP would take for a step of its own
                optimizer.step()
        optimizer.zero_grad()
