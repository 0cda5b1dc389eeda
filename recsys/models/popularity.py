from recsys.evaluation.ranking import Scorer
from recsys.evaluation.validation import Validation
from recsys.models.base import SolvedModel


class Popularity(SolvedModel):
    """Every user gets the items with the most edges."""

    def solve(self, validate: Validation) -> dict[str, float]:
        return {}

    def scorer(self) -> Scorer:
        counts = self.graph.item_degrees().float()
        return lambda users: counts.repeat(len(users), 1)
