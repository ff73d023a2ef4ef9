"""The `result.json` of `topmast refine`."""

from topmast_core.results.result import JobResult
from topmast_core.structure.stereochemistry import GeometrySummary


class ModelQuality(GeometrySummary):
    correlation: float  # with the map, near the protein's atoms


class RefineResult(JobResult):
    resolution: float  # Å, at which the model was refined
    held: int  # residues that were not moved: modified, or bound to a ligand
    before: ModelQuality
    after: ModelQuality
