"""LightGCN, SiGRec and SiReN as they are usually written. Negatives are not checked, which favours them."""

import json
import math
import sys
from collections.abc import Callable

import torch
import torch.nn.functional as F
from shared import DEVICE, load, median_step
from torch import Tensor, nn
from torch_geometric.nn import LGConv, LightGCN

torch.set_default_device(DEVICE)
rows, n_users, n_items = load("train")
n_nodes, name = n_users + n_items, sys.argv[1]
edges = torch.tensor(rows) + torch.tensor([0, n_users, 0])
likes, dislikes = edges[edges[:, 2] == 1], edges[edges[:, 2] == 0]


def both_ways(some: Tensor) -> Tensor:
    return torch.cat([some[:, :2], some[:, :2].flip(1)]).T.contiguous()


def normalised(some: Tensor) -> Tensor:
    pairs = both_ways(some)
    scale = torch.bincount(pairs[0], minlength=n_nodes).rsqrt()
    return torch.sparse_coo_tensor(pairs, scale[pairs[0]] * scale[pairs[1]], (n_nodes, n_nodes)).coalesce()


def layer_mean(hop: Callable[[Tensor], Tensor], x: Tensor, layers: int) -> Tensor:
    outputs = [x]
    for _ in range(layers):
        outputs.append(hop(outputs[-1]))
    return torch.stack(outputs).mean(dim=0)


class PyGLightGCN(nn.Module):
    edges, batch, negatives = likes, 2048, 1

    def __init__(self) -> None:
        super().__init__()
        self.model, self.graph = LightGCN(n_nodes, 64, 3, normalize=False), normalised(likes).to_sparse_csr()

    def forward(self, users: Tensor, items: Tensor, _liked: Tensor, negatives: Tensor) -> Tensor:
        pairs = torch.stack([users.repeat(2), torch.cat([items, negatives[:, 0]])])
        return self.model.recommendation_loss(*self.model(self.graph, pairs).chunk(2), node_id=pairs.unique())


class FreeRecLightGCN(nn.Module):
    """FreeRec ships no models, so this is LightGCN on its graph and its loss."""

    edges, batch, negatives = likes, 2048, 1

    def __init__(self) -> None:
        from freerec.criterions import BPRLoss
        from freerec.graph import to_adjacency, to_normalized

        super().__init__()
        self.table, self.loss = nn.Parameter(0.1 * torch.randn(n_nodes, 64)), BPRLoss()
        self.graph = to_adjacency(*to_normalized(both_ways(likes)), num_nodes=n_nodes)

    def forward(self, users: Tensor, items: Tensor, _liked: Tensor, negatives: Tensor) -> Tensor:
        z = x = self.table
        for _ in range(3):
            z = z + (x := self.graph @ x)
        rows = torch.stack([users, items, negatives[:, 0]])
        user, item, negative = z[rows] / 4
        penalty = self.table[rows].square().sum() / (2 * len(users))
        return self.loss((user * item).sum(dim=1), (user * negative).sum(dim=1)) + 1e-3 * penalty


class SiGRec(nn.Module):
    edges, batch, negatives = edges, 2048, 1

    def __init__(self) -> None:
        super().__init__()
        self.table = nn.Parameter(0.1 * torch.randn(n_nodes, 64))
        self.mlp = nn.Sequential(nn.Linear(64, 64), nn.Dropout(), nn.PReLU(), nn.Linear(64, 64), nn.Tanh())
        self.likes, self.dislikes = normalised(likes), normalised(dislikes)

    def forward(self, users: Tensor, items: Tensor, liked: Tensor, negatives: Tensor) -> Tensor:
        positive = layer_mean(lambda x: torch.sparse.mm(self.likes, x), self.table, 4)
        z = torch.cat([positive, self.mlp(torch.sparse.mm(self.dislikes, positive))], dim=1)
        user, item, negative = z[users], z[items], z[negatives[:, 0]]
        loss = F.softplus((user * (negative - item)).sum(dim=1)).mean()
        cosines, sampled = F.cosine_similarity(user, item), F.cosine_similarity(user, negative)
        hinges = (1 - liked) * F.relu(cosines - 0.9) + F.relu(sampled - 0.9)
        loss += 0.1 * (liked * (1 - cosines) + 200 * hinges).mean()
        loss += 1e-3 * self.table[torch.cat([users, items, negatives[:, 0]])].square().sum() / (2 * len(users))
        return loss + 0.01 * sum(self.mlp[place].weight.square().sum() for place in (0, 3))


class SiReN(nn.Module):
    edges, batch, negatives = edges, 1024, 40

    def __init__(self) -> None:
        super().__init__()
        self.tables = nn.ParameterList(0.01 * torch.randn(n_nodes, 64) for _ in range(2))
        self.mlp = nn.Sequential(*(part for _ in range(2) for part in (nn.Linear(64, 64), nn.ReLU(), nn.Dropout())))
        self.attention = nn.Sequential(nn.Linear(64, 64), nn.Tanh(), nn.Dropout(), nn.Linear(64, 1, bias=False))
        self.convolution, self.pairs = LGConv(), both_ways(likes)

    def forward(self, users: Tensor, items: Tensor, liked: Tensor, negatives: Tensor) -> Tensor:
        sides = layer_mean(lambda x: self.convolution(x, self.pairs), self.tables[0], 4), self.mlp(self.tables[1])
        shares = torch.cat([self.attention(side) for side in sides], dim=1).softmax(dim=1)
        z = shares[:, :1] * sides[0] + shares[:, 1:] * sides[1]
        user, item, negative = z[users], z[items], z[negatives]
        gaps = (user[:, None] * negative).sum(dim=2) - ((2 - liked) * (user * item).sum(dim=1))[:, None]
        return F.softplus(gaps).sum() + 0.05 * sum(x.square().sum() for x in (user, item, negative))


model = {"lightgcn": PyGLightGCN, "freerec": FreeRecLightGCN, "sigrec": SiGRec, "siren": SiReN}[name]()
optimizer = torch.optim.Adam(model.parameters())
torch.set_default_device(None)  # which would slow every call


def step() -> float:
    batch = model.edges[torch.randint(len(model.edges), (model.batch,), device=DEVICE)]
    optimizer.zero_grad()
    loss = model(*batch.T, torch.randint(n_users, n_nodes, (model.batch, model.negatives), device=DEVICE))
    loss.backward()
    optimizer.step()
    return loss.item()  # which waits for a GPU


print(json.dumps(median_step(step) * math.ceil(len(model.edges) / model.batch)))
