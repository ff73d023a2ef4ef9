"""The results that most steps of a protocol draw on."""

from dataclasses import dataclass

from topmast_orchestrator.machine import Plan


@dataclass(frozen=True)
class Known:
    """Each is the name of a task."""

    density: str  # the map on its own voxels, solvent at zero
    prepared: str  # the map as the networks read it
    sequences: str


def load_map(plan: Plan) -> str:
    return plan.run("load_map", "detector.load_map", "map", voxel_size=plan.job.settings.voxel_size)
