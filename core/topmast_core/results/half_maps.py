"""The contents of `half_maps.json`."""

from typing import Literal

from pydantic import BaseModel

HALF_MAPS_FILE = "half_maps.json"
SHARPENED_MAP_FILE = "map_sharpened.mrc"
GOLD_STANDARD = 0.143  # the half maps' FSC at the map's resolution


class Curve(BaseModel):
    frequencies: list[float]  # 1/Å
    fsc: list[float]


class CrossValidation(BaseModel):
    """A model that was refined in the first half map alone, against each half."""

    work: Curve
    free: Curve
    gap: float  # the mean of work less free, from 10 Å to the map's resolution
    overfits: bool


class HalfMapResult(BaseModel):
    format: Literal[1] = 1
    resolution: float  # Å
    sharpening: float  # Å², the B factor that was applied
    halves: Curve
    cross_validation: CrossValidation | None  # None if nothing was refined
