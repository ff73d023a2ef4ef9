"""The results that most steps of a protocol draw on."""

from dataclasses import dataclass

from topmast_orchestrator.machine import Plan

HALVES = ["half/1", "half/2"]


@dataclass(frozen=True)
class Known:
    """Each is the name of a task."""

    density: str  # the map on its own voxels, solvent at zero, in the hand that is built in
    prepared: str  # the same as the networks read it
    sequences: str
    kept: list[str]  # the user's partial model, if there is one
    halves: str | None = None  # the half maps, compared, if there are any


def load_sequences(plan: Plan) -> str:
    if "sequences" not in plan.job.inputs:
        return plan.run("load_sequences", "tracer.no_sequences")
    return plan.run("load_sequences", "tracer.load_sequences", "sequences")


def load_map(plan: Plan, *, flip: bool = False) -> str:
    """The job's map: masked if there is a mask, and sharpened if there are half maps."""
    density, halves = _load_as_given(plan, flip), load_halves(plan, flip=flip)
    if not halves:
        return density
    return plan.run(_task("sharpen", flip), "detector.sharpen", density, halves)


def load_halves(plan: Plan, *, flip: bool = False) -> str | None:
    if not plan.job.inputs.keys() & HALVES:
        return None
    settings = plan.job.settings
    return plan.run(
        _task("compare_halves", flip), "detector.compare_halves", _load_as_given(plan, flip), "map",
        HALVES, voxel_size=settings.voxel_size, flip=flip, resolution=settings.resolution,
    )  # fmt: skip


def _load_as_given(plan: Plan, flip: bool) -> str:
    given = plan.job.inputs
    own = given["map"].sha256 if "map" in given else None
    others = [role for role in HALVES if role in given and given[role].sha256 != own]
    return plan.run(
        _task("load_map", flip), "detector.load_map", "map", ["mask"] if "mask" in given else [],
        others if len(others) == 1 else [],  # the map is itself a half
        voxel_size=plan.job.settings.voxel_size, flip=flip,
    )  # fmt: skip


def _task(name: str, flip: bool) -> str:
    return f"{name}/flipped" if flip else name
