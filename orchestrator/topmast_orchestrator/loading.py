"""Reading a job's sequences, map and half maps."""

from __future__ import annotations

from typing import TYPE_CHECKING

from topmast_orchestrator.machine import Plan
from topmast_orchestrator.references import Ref
from topmast_orchestrator.roles import HALF, MAP, MASK, SEQUENCES
from topmast_orchestrator.stage_names import detector, tracer

if TYPE_CHECKING:
    from topmast_core.chemistry.polymer import PolymerName
    from topmast_core.maps.density import DensityMap
    from topmast_core.sequences.entities import Sequences
    from topmast_detector.half_maps import HalfMaps


def load_sequences(plan: Plan, polymer: PolymerName = "protein") -> Ref[Sequences]:
    name = "load_sequences" if polymer == "protein" else "load_nucleic_sequences"
    if files := plan.given(SEQUENCES):
        return plan.run(name, tracer.load_sequences, files[0], polymer=polymer)
    return plan.run(name, tracer.no_sequences)


def load_map(plan: Plan, *, flip: bool = False) -> Ref[DensityMap]:
    """The job's map: masked if there is a mask, and sharpened if there are half maps."""
    density, halves = _load_as_given(plan, flip), load_halves(plan, flip=flip)
    if not halves:
        return density
    return plan.run(name_in_hand("sharpen", flip), detector.sharpen, density, halves)


def load_halves(plan: Plan, *, flip: bool = False) -> Ref[HalfMaps] | None:
    if not (halves := plan.given(HALF)):
        return None
    settings, density = plan.job.settings, _load_as_given(plan, flip)
    return plan.run(
        name_in_hand("compare_halves", flip), detector.compare_halves, density, MAP, halves,
        voxel_size=settings.voxel_size, flip=flip, resolution=settings.resolution,
    )  # fmt: skip


def _load_as_given(plan: Plan, flip: bool) -> Ref[DensityMap]:
    files = plan.job.inputs
    others = [half for half in plan.given(HALF) if files[half].sha256 != files[MAP].sha256]
    return plan.run(
        name_in_hand("load_map", flip), detector.load_map, MAP, plan.given(MASK),
        others if len(others) == 1 else [],  # the map is itself a half
        voxel_size=plan.job.settings.voxel_size, flip=flip,
    )  # fmt: skip


def name_in_hand(task: str, flip: bool) -> str:
    return f"{task}/flipped" if flip else task
