"""Counts each item's likes, with older likes weighted less."""

import numpy as np
import torch

from recsys.evaluation.ranking import Scorer

# As shares of the training part's span of time. The first is almost plain popularity, and wins a tie.
HALF_LIVES = [10, 1, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001]
SEARCH_USERS = 4000  # of the validation users, by whom one is chosen


def log_recent_counts(items: np.ndarray, times: np.ndarray, n_items: int, half_life: float) -> np.ndarray:
    """For each item, log₂ Σ 2^(−age / half_life) over its edges. The sum itself would be too small for 32 bits."""
    ages = (times.max() - times) / (np.ptp(times) or 1)
    counts = np.bincount(items, np.exp2(-ages / half_life), n_items)
    return np.log2(counts.clip(min=np.finfo(float).tiny)).astype(np.float32)


def recent_scorer(items: np.ndarray, times: np.ndarray, n_items: int, half_life: float, device: torch.device) -> Scorer:
    counts = torch.from_numpy(log_recent_counts(items, times, n_items, half_life)).to(device)
    return lambda users: counts.repeat(len(users), 1)
