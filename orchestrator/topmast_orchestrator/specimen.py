"""What most steps of a build draw on."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from topmast_orchestrator.references import Ref

if TYPE_CHECKING:
    from topmast_core.chemistry.polymer import PolymerName
    from topmast_core.maps.density import DensityMap
    from topmast_core.sequences.entities import Sequences
    from topmast_core.structure.structure import Structure
    from topmast_detector.half_maps import HalfMaps


@dataclass(frozen=True)
class Specimen:
    """Its map and all that the user knows of it, in the box's frame."""

    density: Ref[DensityMap]  # on its own voxels, solvent at zero, in the hand that is built in
    prepared: Ref[DensityMap]  # the same as the networks read it
    sequences: Ref[Sequences]
    kept: list[Ref[Structure]]  # what is there already and must be kept clear of, if anything
    halves: Ref[HalfMaps] | None = None
    polymer: PolymerName = "protein"  # that is being built; the sequences are of it
