"""The claims of the SiGRec paper, each as a comparison between rows, and whether our runs bear them out."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np

from recsys.evaluation.significance import ALPHA, holm, paired_over_users


@dataclass(frozen=True)
class Claim:
    """Says that each row of `better` is more accurate than each row of `worse`. Names are separated by spaces."""

    text: str
    better: str
    worse: str

    def verdict(self, per_user: Mapping[str, np.ndarray]) -> str:
        """Gives the verdict and the smallest relative lead. `per_user` has each row's test metric, a value a user."""
        pairs = list(product(self.better.split(), self.worse.split()))
        if any(name not in per_user for pair in pairs for name in pair):
            return "–"
        tests = [paired_over_users(per_user[better], per_user[worse]) for better, worse in pairs]
        leads = [test.mean / per_user[worse].mean() for test, (_, worse) in zip(tests, pairs, strict=True)]
        signs = np.sign(leads) * (np.array(holm([test.p for test in tests])) < ALPHA)
        word = {1: "Holds", 0: "Undecided", -1: "Does not hold"}[int(signs.min())]
        return f"{word} ({min(leads):+.1%})"


CLAIMS = [
    Claim("SiGRec is the most accurate of the paper's seven models", "sigrec", "bprmf neumf ngcf dgcf lightgcn siren"),
    Claim("SiReN beats LightGCN", "siren", "lightgcn"),
    Claim("LightGCN beats NGCF and DGCF", "lightgcn", "ngcf dgcf"),
    Claim("Those three graph models beat BPRMF", "ngcf dgcf lightgcn", "bprmf"),
    Claim("BPRMF beats NeuMF", "bprmf", "neumf"),
    Claim("Training on the dislikes alone, G(−1), is worst", "likes all all_plus_noise", "dislikes"),
    Claim("Random edges, G(2), do worse than G(0) and G(1)", "likes all", "all_plus_noise"),
    Claim("Dislikes as likes, G(1), beat the likes alone (on half of the paper's datasets)", "all", "likes"),
    Claim("The negative encoder helps", "sigrec", "sigrec_no_negative_encoder"),
    Claim("The sign loss helps", "sigrec", "sigrec_no_sign_loss"),
    Claim("A large μ, 0.7 or 0.9, beats 0.3 and 0.5", "0.7 0.9", "0.3 0.5"),
]
