"""What a user can choose about a job. Everything here may change the result."""

from collections.abc import Sequence

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt

from topmast_core.choices import Effort, Hand, Method, Refiner
from topmast_core.errors import InputError


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    method: Method = "deep"
    effort: Effort = "standard"
    seed: int = Field(default=0, ge=0, lt=2**31)
    refiner: Refiner = "built-in"
    symmetry: bool = True  # copies pool their evidence and complete each other
    chain_assignment: bool = True  # off only to measure what it is worth
    # The rest override what is otherwise found from the map.
    voxel_size: float | None = Field(default=None, gt=0, allow_inf_nan=False)  # Å
    resolution: float | None = Field(default=None, ge=0.5, le=20)  # Å
    contour: float | None = Field(default=None, allow_inf_nan=False)  # MAINMAST's threshold
    hand: Hand = "auto"
    copies: tuple[NonNegativeInt, ...] | None = (
        None  # one for all proteins, or one for each distinct one
    )


def check_copies(stated: Sequence[int] | None, proteins: int) -> None:
    if stated and proteins and len(stated) not in (1, proteins):
        raise InputError(f"--copies has {len(stated)} values for {proteins} distinct proteins.")
