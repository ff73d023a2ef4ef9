"""The contents of `result.json` after `topmast fit`.

A significance is in standard deviations above the fits of the same body's mirror image.
"""

from pydantic import BaseModel

from topmast_core.results.result import JobResult


class FittedPart(BaseModel):
    """Residues that were moved as one body."""

    significance: float
    ranges: list[tuple[str, str]]  # first and last, by the input file's numbers


class FittedChain(BaseModel):
    name: str  # in model.cif
    source: str  # the input file's chain that it is a copy of
    parts: list[FittedPart]


class RigidPose(BaseModel):
    """The whole input as one body, with each atom x moved to `rotation @ x + shift`."""

    file: str
    significance: float
    rotation: list[list[float]]
    shift: list[float]  # Å


class FitResult(JobResult):
    chains: list[FittedChain]
    poses: list[RigidPose]  # best first
