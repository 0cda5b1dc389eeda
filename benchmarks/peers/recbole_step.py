"""RecBole's epoch on the likes, as its median step times its steps, with its own loader and sampler."""

import json
import sys
import time
import types
from itertools import cycle
from pathlib import Path

import numpy as np
import scipy.sparse
from shared import load, median_step

name = sys.argv.pop()  # RecBole would read it too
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
    "use_gpu": False,
    "train_batch_size": 2048,
    "eval_batch_size": 1 << 22,  # cells; the default would score one user at a time
    "n_layers": 1 if name == "DGCF" else 3,
    "topk": [10, 15, 20],
    "metrics": ["Precision", "Recall", "NDCG"],
    "valid_metric": "NDCG@20",
}
settings = config.Config(name, "liked", config_dict=options)
loader, validation, _ = data.data_preparation(settings, data.create_dataset(settings))
model = utils.get_model(name)(settings, loader._dataset)
trainer = utils.get_trainer(settings["MODEL_TYPE"], name)(settings, model.train())
batches = cycle(loader)


def step() -> None:
    trainer.optimizer.zero_grad()
    terms = model.calculate_loss(next(batches))
    sum(terms if isinstance(terms, tuple) else [terms]).backward()
    trainer.optimizer.step()


result = {"epoch": median_step(step) * len(loader)}
if name == "LightGCN":
    started = time.perf_counter()
    trainer.evaluate(validation, load_best_model=False)
    result["evaluation"] = time.perf_counter() - started
print(json.dumps(result))
