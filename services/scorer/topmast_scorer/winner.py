"""Which of the scored models is delivered, for the steps that check it before it is published."""

from topmast_core.record import Facts, Record
from topmast_scorer.scores import ScoredModel, rank


class Winner(Record):
    label: str

    def facts(self) -> Facts:
        return {"label": self.label}


def find_winner(models: list[ScoredModel]) -> Winner:
    """The one of `models` that `publish` puts first."""
    return Winner(label=rank(models)[0][1].label)
