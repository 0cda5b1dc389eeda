"""RecBole on the likes, with its own loader and sampler.

With a model's name: its epoch, as its median step times its steps. With `ranking`: LightGCN's full validation. With
`curve` and a seed: LightGCN's embeddings after each epoch, each in a file, with the training time up to there.
"""

import json
import sys
import time
import types
from itertools import cycle
from pathlib import Path

import numpy as np
import scipy.sparse
from shared import DEVICE, load, median_step

task, seed = sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 0
del sys.argv[1:]  # RecBole would read them too
name = "LightGCN" if task in ("ranking", "curve") else task
TUNED = {"learning_rate": 0.01, "reg_weight": 0.002, "require_pow": True}  # as `recsys tune` found them for Epinions
# Its last release predates NumPy 2 and SciPy 1.13, and imports Ray only for tuning.
for removed, kind in {"float_": np.float64, "complex_": np.complex128, "unicode_": np.str_}.items():
    setattr(np, removed, kind)
scipy.sparse.dok_matrix._update = lambda matrix, cells: matrix._dict.update(cells)
sys.modules["ray"] = types.SimpleNamespace(tune=None)

from recbole import config, data, utils  # noqa: E402

Path("liked").mkdir(exist_ok=True)
for part in ("train", "valid", "test"):
    edges = load(part)[0]
    lines = ["user_id:token\titem_id:token", *(f"{user}\t{item}" for user, item, liked in edges.tolist() if liked)]
    Path(f"liked/liked.{part}.inter").write_text("\n".join(lines))
options = {
    "data_path": ".",
    "benchmark_filename": ["train", "valid", "test"],
    "gpu_id": "0" if DEVICE == "cuda" else "",
    "train_batch_size": 2048,
    "eval_batch_size": 1 << 22,  # cells; the default would score one user at a time
    "n_layers": 1 if name == "DGCF" else 3,
    "topk": [10, 15, 20],
    "metrics": ["Precision", "Recall", "NDCG"],
    "valid_metric": "NDCG@20",
}
settings = config.Config(name, "liked", config_dict=options | (TUNED if task == "curve" else {}))
utils.init_seed(seed, settings["reproducibility"])
loader, validation, _ = data.data_preparation(settings, data.create_dataset(settings))
model = utils.get_model(name)(settings, loader._dataset).to(DEVICE)
trainer = utils.get_trainer(settings["MODEL_TYPE"], name)(settings, model.train())
batches = cycle(loader)


def step() -> float:
    trainer.optimizer.zero_grad()
    terms = model.calculate_loss(next(batches).to(DEVICE))
    (loss := sum(terms if isinstance(terms, tuple) else [terms])).backward()
    trainer.optimizer.step()
    return loss.item()  # which waits for a GPU


def validate() -> float:
    return trainer.evaluate(validation, load_best_model=False)["ndcg@20"]


def in_our_order(embeddings: np.ndarray, field: str, size: int) -> np.ndarray:
    table = np.zeros((size, embeddings.shape[1]), np.float32)
    table[loader._dataset.field2id_token[field][1:].astype(int)] = embeddings[1:]
    return table


def curve() -> dict[str, float]:
    """It ends by RecBole's own rule and patience: a shorter wait could stop in a dip, and lower the goal."""
    files, seconds, best, waited = {}, 0.0, -np.inf, 0
    for epoch in range(settings["epochs"]):
        started = time.perf_counter()
        trainer._train_epoch(loader, epoch)
        seconds += time.perf_counter() - started
        best, waited, is_over, _ = utils.early_stopping(validate(), best, waited, settings["stopping_step"])
        sides = zip(model.forward(), ("user_id", "item_id"), load("train")[1:], strict=True)
        tables = [in_our_order(side.detach().numpy(), *rest) for side, *rest in sides]
        np.savez(file := f"recbole-{epoch}.npz", *tables)
        files[file] = seconds
        if is_over:
            break
    return files


if task == "curve":
    print(json.dumps(curve()))
else:
    print(json.dumps(median_step(validate, most=2) if task == "ranking" else median_step(step) * len(loader)))
