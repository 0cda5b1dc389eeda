"""implicit's factors along the way, each in a file, with the training time that it took to get there."""

import json
import os
import sys

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as implicit asks: it has threads of its own

import numpy as np
from implicit.als import AlternatingLeastSquares
from implicit.bpr import BayesianPersonalizedRanking
from shared import like_matrix

ratings = like_matrix("train")
name, *numbers, seed = sys.argv[1:]
common = {"random_state": int(seed), "use_gpu": False}
if name == "wmf":
    weight, ridge = map(float, numbers)
    marks = [1, 2, 3, 4, 5, 6, 8, 10, 12]
    model = AlternatingLeastSquares(64, regularization=ridge / weight, alpha=1 / weight, iterations=marks[-1], **common)
else:
    marks = [5, 10, 20, 35, 50, 75, 100, 150, 200]
    model = BayesianPersonalizedRanking(64, learning_rate=0.05, regularization=0.01, iterations=marks[-1], **common)
times, curve = [], {}


def keep(_iteration: int, seconds: float, *_rest: object) -> None:
    times.append(seconds)
    if len(times) in marks:
        np.savez(file := f"{name}-{len(times)}.npz", model.user_factors, model.item_factors)
        curve[file] = sum(times)


model.fit(ratings, show_progress=False, callback=keep)
print(json.dumps(curve))
