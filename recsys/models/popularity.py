from recsys.evaluation.ranking import Scorer
from recsys.models.base import SolvedModel, Validate


class Popularity(SolvedModel):
    """Every user gets the items with the most edges."""

    def solve(self, validate: Validate) -> dict[str, float]:
        return {}

    def scorer(self) -> Scorer:
        counts = self.graph.item_degrees().float()
        return lambda users: counts.repeat(len(users), 1)
