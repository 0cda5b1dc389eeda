"""What the peers' scripts have in common. They run in the peers' environment, in a folder of train/valid/test.npz."""

import os
import statistics
import time
from collections.abc import Callable

import numpy as np
import scipy.sparse

STEP_BUDGET_SECONDS = 4
DEVICE = "cpu" if os.environ.get("CUDA_VISIBLE_DEVICES") == "" else "cuda"


def load(part: str) -> tuple[np.ndarray, int, int]:
    """Rows of user, item and 1 for a like; and the numbers of users and items."""
    content = np.load(f"{part}.npz")
    return content["edges"].astype(np.int64), *map(int, content["shape"])


def like_matrix(part: str) -> scipy.sparse.csr_matrix:
    rows, *shape = load(part)
    likes = rows[rows[:, 2] == 1]
    return scipy.sparse.csr_matrix((np.ones(len(likes), np.float32), (likes[:, 0], likes[:, 1])), shape=shape)


def median_step(step: Callable[[], object], most: int = 60) -> float:
    """The first step is left out, which favours the peer."""
    step()
    times: list[float] = []
    while len(times) < 2 or (sum(times) < STEP_BUDGET_SECONDS and len(times) < most):
        started = time.perf_counter()
        step()
        times.append(time.perf_counter() - started)
    return statistics.median(times)
