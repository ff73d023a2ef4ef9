"""Step 9: all atoms and refinement."""

from __future__ import annotations

from typing import TYPE_CHECKING

from topmast_orchestrator.loading import load_map
from topmast_orchestrator.machine import Plan
from topmast_orchestrator.references import Ref
from topmast_orchestrator.roles import MODEL
from topmast_orchestrator.specimen import Specimen
from topmast_orchestrator.stage_names import refiner, scorer

if TYPE_CHECKING:
    from topmast_core.files.source_file import OutputFiles
    from topmast_core.maps.density import DensityMap
    from topmast_core.structure.model import Model
    from topmast_core.structure.structure import Structure

VARIANTS = 5  # the paper's models for each Cα model
EXTERNAL = "mdff", "rosetta"


def check_refiner(plan: Plan) -> None:
    if (chosen := plan.job.settings.refiner) in EXTERNAL:
        plan.wait_for(plan.run("check_refiner", refiner.check_installed, refiner=chosen))


def refine_backbone(
    plan: Plan, specimen: Specimen, label: str, backbone: Ref[Model]
) -> dict[str, Ref[Model]]:
    """The all-atom models made from one backbone model, by label."""
    settings = plan.job.settings
    if settings.refiner == "none":
        return {label: backbone}
    return {
        _variant_label(label, n): refine_once(
            plan, specimen.density, label, backbone, *specimen.kept, variant=n
        )
        for n in range(VARIANTS if settings.effort == "exhaustive" else 1)
    }


def _variant_label(label: str, variant: int) -> str:
    return f"{label}/{variant + 1}" if variant else label


def refine_once(
    plan: Plan, density: Ref[DensityMap], label: str, backbone: Ref[Model],
    *kept: Ref[Structure], variant: int = 0,
) -> Ref[Model]:  # fmt: skip
    """One all-atom model by the chosen refiner. MDFF and Rosetta start from the built-in one's."""
    settings = plan.job.settings
    seed, resolution = VARIANTS * settings.seed + variant, settings.resolution
    external = settings.refiner in EXTERNAL
    own = 0 if external else variant
    built = plan.run(
        f"refine/{_variant_label(label, own)}", refiner.refine, density, backbone, *kept,
        resolution=resolution, variant=seed if own else 0,
    )  # fmt: skip
    if not external:
        return built
    stage = refiner.mdff if settings.refiner == "mdff" else refiner.rosetta
    name = f"{settings.refiner}/{_variant_label(label, variant)}"
    return plan.run(name, stage, density, built, resolution=resolution, seed=seed)


def refine(plan: Plan) -> Ref[OutputFiles]:
    """The protocol of `topmast refine`."""
    imported = plan.run("import_model", scorer.import_model, MODEL)
    refined = plan.run(
        "refine", refiner.refine_file, load_map(plan), imported,
        resolution=plan.job.settings.resolution,
    )  # fmt: skip
    return plan.run("publish", refiner.publish, refined, provenance=plan.provenance())
