"""Step 9 with the built-in refiner: from a trace to a refined all-atom model."""

import numpy as np

from topmast_core.chemistry.amino_acids import CB
from topmast_core.chemistry.polymer import PROTEIN
from topmast_core.maps.density import DensityMap
from topmast_core.structure.model import Model, backbone_atoms
from topmast_core.structure.structure import Structure
from topmast_refiner.backbone import build_backbone
from topmast_refiner.constraints import UNCONSTRAINED, Constraints
from topmast_refiner.gaps import open_tears
from topmast_refiner.parts import in_parts
from topmast_refiner.rounds import complete, run_minimiser, run_rounds

SHAKE = 0.25  # Å along each axis, for the residues of a variant


def refine(
    density: DensityMap,
    model: Model,
    kept: Structure | None = None,
    *,
    resolution: float | None = None,
    variant: int = 0,
) -> Model:
    """All atoms, refined against the map. Protein needs only its Cα; nucleotides need all.

    It keeps clear of the fixed atoms of the user's `kept` structure.
    A `variant` other than 0 is a seed: it starts from shaken Cα and from rotamers drawn by lot.
    """
    if not len(model.codes):
        return model
    if model.polymer is PROTEIN:
        model = _with_backbone(open_tears(model))

    def refine_part(rows: np.ndarray, near: Constraints) -> Model:
        rng = np.random.default_rng([variant, rows[0]]) if variant else None
        start = found = model.select("residues", rows)
        if rng:
            shakes = rng.normal(0, SHAKE, found.anchors.shape) * ~found.predicted[:, None]
            start = found.replace(atoms=found.atoms + shakes[:, None])
        if model.polymer is not PROTEIN:
            return run_minimiser(density, start, near, resolution, found)
        return run_rounds(density, complete(start, near), near, resolution, found=found, rng=rng)[0]

    constraints = Constraints(kept.fixed_points.astype(np.float32)) if kept else UNCONSTRAINED
    return in_parts(model, constraints, refine_part)


def _with_backbone(model: Model) -> Model:
    """A bare trace gets its backbone and Cβ first, so that parts leave room for each other."""
    model = build_backbone(model, fixed=np.ones(len(model.codes), bool))
    ideal = backbone_atoms(model.atoms[:, :CB], model.codes)["atoms"]
    return model.replace(atoms=np.where(model.present[..., None], model.atoms, ideal))
