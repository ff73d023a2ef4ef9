"""Steps 5, 7 and 8: from a pool of libraries to a backbone model."""

from topmast_orchestrator.known import Known
from topmast_orchestrator.machine import Plan


def assemble(plan: Plan, known: Known, label: str, libraries: list[str], copies: list[int]) -> str:
    """If the model has several copies of a protein, they then complete each other."""
    model = select(plan, known, label, libraries, copies)
    if not plan.job.settings.symmetry or plan.facts(model)["most_copies"] < 2:
        return model
    readings = plan.run(f"read/copies/{label}", "detector.read_model", known.prepared, model)
    proposals = plan.run(f"copies/{label}", "assembler.propose_from_copies", model, readings)
    pooled = weigh(plan, known, proposals)
    return select(plan, known, f"{label}/pooled", [*libraries, pooled], copies)


def weigh(plan: Plan, known: Known, proposals: str) -> str:
    """The map's verdict on proposed fragments."""
    readings = plan.run(
        f"readings/{proposals}", "detector.read_fragments", known.prepared, proposals
    )
    return plan.run(f"weigh/{proposals}", "assembler.weigh", known.sequences, proposals, readings)


def select(plan: Plan, known: Known, label: str, libraries: list[str], copies: list[int]) -> str:
    """A backbone model from the libraries as they are."""
    settings = plan.job.settings
    stated = bool(settings.copies)
    pieces = plan.run(
        f"assemble/{label}", "assembler.assemble", libraries, copies=copies, fixed=stated
    )
    return plan.run(
        f"chains/{label}", "assembler.assign_chains", known.sequences, pieces,
        copies=copies if stated else None, solved=settings.chain_assignment,
    )  # fmt: skip
