"""WarpRec's LightGCN epoch. Its batches are drawn here and their negatives are not checked, which favours it."""

import json
import math
import types

import torch
from shared import like_matrix, median_step
from warprec.recommenders.collaborative_filtering_recommender.graph_based import LightGCN

BATCH = 2048
likes = like_matrix("train")
edges = torch.stack([torch.from_numpy(side).long() for side in likes.nonzero()])
options = {"embedding_size": 64, "n_layers": 3, "reg_weight": 1e-3, "batch_size": BATCH}
sizes = dict(zip(("n_users", "n_items"), likes.shape, strict=True))
model = LightGCN(options | {"epochs": 1, "learning_rate": 1e-3}, sizes, types.SimpleNamespace(get_sparse=lambda: likes))
model.log = lambda *_, **__: None
optimizer = torch.optim.Adam(model.parameters())


def step() -> None:
    users, items = edges[:, torch.randint(likes.nnz, (BATCH,))]
    optimizer.zero_grad()
    model.training_step((users, items, torch.randint(likes.shape[1], (BATCH,))), 0).backward()
    optimizer.step()


print(json.dumps(median_step(step) * math.ceil(likes.nnz / BATCH)))
