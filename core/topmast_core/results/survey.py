"""What the detector finds out about a map as a whole."""

from typing import Literal, TypedDict

from topmast_core.record import Record


class SurveyFacts(TypedDict):
    flipped: bool
    resolution: float  # Å


class Survey(Record):
    hand: Literal["right", "wrong", "undecided"]  # of the map as it was given
    hand_evidence: float  # positive if it is right
    flipped: bool  # the model is built in the mirrored map
    resolution: float  # Å, in the fullest parts

    def facts(self) -> SurveyFacts:
        return {"flipped": self.flipped, "resolution": self.resolution}


class VoxelCheck(Record):
    used: float  # Å
    suggested: float | None  # Å, if the chain's geometry clearly calls for another
