"""The results that most steps of a protocol draw on."""

from dataclasses import dataclass

from topmast_orchestrator.machine import Plan


@dataclass(frozen=True)
class Known:
    """Each is the name of a task."""

    density: str  # the map on its own voxels, solvent at zero, in the hand that is built in
    prepared: str  # the same as the networks read it
    sequences: str
    kept: list[str]  # the user's partial model, if there is one


def load_map(plan: Plan, *, flip: bool = False) -> str:
    name = "load_map/flipped" if flip else "load_map"
    return plan.run(
        name, "detector.load_map", "map", voxel_size=plan.job.settings.voxel_size, flip=flip
    )
