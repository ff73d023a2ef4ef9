"""A model's fit to its map and its geometry, as `result.json` reports them."""

from pydantic import BaseModel


class Quality(BaseModel):
    correlation: float  # of map and model, near the atoms
    fsc_resolution: float  # Å at which the map-model FSC falls to 0.5
    fsc_frequencies: list[float]  # 1/Å
    fsc: list[float]
    geometry: dict[str, float | None]  # the fields of `stereochemistry.GeometrySummary`
