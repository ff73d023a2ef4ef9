"""Step 9: all atoms and refinement."""

from topmast_core.settings import Effort, Refiner
from topmast_orchestrator.known import Known, load_map
from topmast_orchestrator.machine import Plan

VARIANTS = 5  # the paper's models for each Cα model
EXTERNAL = Refiner.MDFF, Refiner.ROSETTA


def check_refiner(plan: Plan) -> None:
    if (refiner := plan.job.settings.refiner) in EXTERNAL:
        plan.facts(plan.run("check_refiner", "refiner.check_installed", refiner=refiner.value))


def refine_backbone(plan: Plan, known: Known, label: str, model: str) -> dict[str, str]:
    """The all-atom models made from one backbone model, by label."""
    settings = plan.job.settings
    if settings.refiner == Refiner.NONE:
        return {label: model}
    obstacles = [plan.run("obstacles", "refiner.obstacles", known.kept)] if known.kept else []
    return {
        _variant_label(label, n): refine_once(
            plan, known.density, label, model, *obstacles, variant=n
        )
        for n in range(VARIANTS if settings.effort == Effort.EXHAUSTIVE else 1)
    }


def _variant_label(label: str, variant: int) -> str:
    return f"{label}/{variant + 1}" if variant else label


def refine_once(
    plan: Plan, density: str, label: str, model: str, *obstacles: str, variant: int = 0
) -> str:
    """One all-atom model by the chosen refiner. MDFF and Rosetta start from the built-in one's."""
    settings = plan.job.settings
    seed, resolution = VARIANTS * settings.seed + variant, settings.resolution
    external = settings.refiner in EXTERNAL
    own = 0 if external else variant
    built = plan.run(
        f"refine/{_variant_label(label, own)}", "refiner.refine", density, model, *obstacles,
        resolution=resolution, variant=seed if own else 0,
    )  # fmt: skip
    if not external:
        return built
    return plan.run(
        f"{settings.refiner}/{_variant_label(label, variant)}", f"refiner.{settings.refiner}",
        density, built, resolution=resolution, seed=seed,
    )  # fmt: skip


def refine(plan: Plan) -> str:
    """The protocol of `topmast refine`."""
    imported = plan.run("import_model", "scorer.import_model", "model")
    refined = plan.run(
        "refine", "refiner.refine_file", load_map(plan), imported,
        resolution=plan.job.settings.resolution,
    )  # fmt: skip
    return plan.run("publish", "refiner.publish", refined, provenance=plan.provenance())
