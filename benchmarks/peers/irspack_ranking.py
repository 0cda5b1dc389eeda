"""irspack's evaluator on embeddings of width 64, for the users with a validation like, at the same three cut-offs."""

import json

import numpy as np
from irspack import BaseRecommender, Evaluator
from shared import like_matrix, median_step

train, valid = like_matrix("train"), like_matrix("valid")
scored = valid.getnnz(axis=1) > 0
users, items = (
    np.random.default_rng(0).normal(size=(n, 64)).astype(np.float32) for n in (scored.sum(), valid.shape[1])
)


class Factors(BaseRecommender):
    def _learn(self) -> None:
        pass

    def get_score(self, user_indices: np.ndarray) -> np.ndarray:
        return users[user_indices] @ items.T


evaluator, model = Evaluator(valid[scored], cutoff=20), Factors(train[scored])
print(json.dumps(median_step(lambda: evaluator.get_scores(model, [10, 15, 20]), most=2)))
