"""Which of the scored models is delivered, for the steps that check it before it is published."""

from typing import TypedDict

from topmast_core.record import Record
from topmast_scorer.scores import ScoredModel, rank


class WinnerFacts(TypedDict):
    label: str


class Winner(Record):
    label: str

    def facts(self) -> WinnerFacts:
        return {"label": self.label}


def find_winner(models: list[ScoredModel]) -> Winner:
    """The one of `models` that `publish` puts first."""
    return Winner(label=rank(models)[0][1].label)
