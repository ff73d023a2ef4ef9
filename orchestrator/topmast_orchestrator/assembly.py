"""Steps 5, 7 and 8: from a pool of libraries to a backbone model."""

from __future__ import annotations

from typing import TYPE_CHECKING

from topmast_orchestrator.machine import Plan
from topmast_orchestrator.references import Ref
from topmast_orchestrator.specimen import Specimen
from topmast_orchestrator.stage_names import assembler, detector

if TYPE_CHECKING:
    from topmast_core.structure.model import Model
    from topmast_core.tracing.fragments import Fragments
    from topmast_tracer.walk import Census


def assemble(
    plan: Plan, specimen: Specimen, label: str, pool: list[Ref[Fragments]], census: Ref[Census]
) -> Ref[Model]:
    """If the model has several copies of a protein, they then complete each other."""
    model = select(plan, specimen, label, pool, census)
    if not plan.job.settings.symmetry or plan.facts(model)["most_copies"] < 2:
        return model
    readings = plan.run(f"read/copies/{label}", detector.read_model, specimen.prepared, model)
    proposals = plan.run(f"copies/{label}", assembler.propose_from_copies, model, readings)
    pooled = weigh(plan, specimen, proposals)
    return select(plan, specimen, f"{label}/pooled", [*pool, pooled], census)


def weigh(plan: Plan, specimen: Specimen, proposals: Ref[Fragments]) -> Ref[Fragments]:
    """The map's verdict on proposed fragments."""
    readings = plan.run(
        f"readings/{proposals}", detector.read_fragments, specimen.prepared, proposals
    )
    return plan.run(f"weigh/{proposals}", assembler.weigh, specimen.sequences, proposals, readings)


def select(
    plan: Plan, specimen: Specimen, label: str, pool: list[Ref[Fragments]], census: Ref[Census]
) -> Ref[Model]:
    """A backbone model from the libraries as they are."""
    settings, copies = plan.job.settings, plan.facts(census)["copies"]
    stated = bool(settings.copies)
    pieces = plan.run(f"assemble/{label}", assembler.assemble, pool, copies=copies, fixed=stated)
    return plan.run(
        f"chains/{label}", assembler.assign_chains, specimen.sequences, pieces,
        copies=copies if stated else None, solved=settings.chain_assignment,
    )  # fmt: skip
