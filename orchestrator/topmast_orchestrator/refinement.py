"""Step 9: all atoms and refinement."""

from topmast_core.settings import Effort, Refiner
from topmast_orchestrator.known import Known, load_map
from topmast_orchestrator.machine import Plan

VARIANTS = 5  # the paper's models for each Cα model


def refine_backbone(plan: Plan, known: Known, label: str, model: str) -> dict[str, str]:
    """The all-atom models made from one backbone model, by label."""
    settings = plan.job.settings
    if settings.refiner == Refiner.NONE:
        return {label: model}
    count = VARIANTS if settings.effort == Effort.EXHAUSTIVE else 1
    return {
        f"{label}/{n + 1}" if n else label: refine_once(plan, known.density, label, model, n)
        for n in range(count)
    }


def refine_once(plan: Plan, density: str, label: str, model: str, variant: int = 0) -> str:
    """One all-atom model by the chosen refiner. MDFF and Rosetta start from the built-in one's."""
    settings = plan.job.settings
    name = f"{label}/{variant + 1}" if variant else label
    seed, resolution = VARIANTS * settings.seed + variant, settings.resolution
    if settings.refiner not in (Refiner.MDFF, Refiner.ROSETTA):
        return plan.run(
            f"refine/{name}", "refiner.refine", density, model,
            resolution=resolution, variant=seed if variant else 0,
        )  # fmt: skip
    start = plan.run(
        f"refine/{label}", "refiner.refine", density, model, resolution=resolution, variant=0
    )
    return plan.run(
        f"{settings.refiner}/{name}", f"refiner.{settings.refiner}", density, start,
        resolution=resolution, seed=seed,
    )  # fmt: skip


def refine(plan: Plan) -> str:
    """The protocol of `topmast refine`."""
    imported = plan.run("import_model", "scorer.import_model", "model")
    refined = plan.run(
        "refine", "refiner.refine_file", load_map(plan), imported,
        resolution=plan.job.settings.resolution,
    )  # fmt: skip
    return plan.run("publish", "refiner.publish", refined, provenance=plan.provenance())
