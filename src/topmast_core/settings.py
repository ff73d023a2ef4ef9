"""What a user can choose about a job. Everything here may change the result."""

from enum import StrEnum

from pydantic import BaseModel, ConfigDict, Field


class Effort(StrEnum):
    FAST = "fast"
    STANDARD = "standard"
    EXHAUSTIVE = "exhaustive"


class Refiner(StrEnum):
    BUILT_IN = "built-in"
    MDFF = "mdff"
    ROSETTA = "rosetta"
    NONE = "none"


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    effort: Effort = Effort.STANDARD
    seed: int = Field(default=0, ge=0, lt=2**31)
    refiner: Refiner = Refiner.BUILT_IN
    # The rest override what is otherwise found from the map.
    voxel_size: float | None = Field(default=None, gt=0, allow_inf_nan=False)  # Å
    resolution: float | None = Field(default=None, ge=0.5, le=20)  # Å
    copies: tuple[int, ...] | None = None  # one for all proteins, or one for each distinct one
