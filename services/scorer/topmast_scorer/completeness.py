"""How much of the specimen a model accounts for."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from topmast_core.chemistry.polymer import PROTEIN
from topmast_core.maps.density import DensityMap
from topmast_core.results.result import Completeness
from topmast_core.structure.model import Model
from topmast_core.structure.structure import Structure
from topmast_core.structure.views import view_of
from topmast_scorer.confidence import is_given

CONTOUR = 0.6  # of the density at the model's Cα; over detergent and most noise
SMALLEST_BLOB = 100.0  # Å³, a few residues; noise passes the contour only in specks
REACH = 3.5  # Å from an atom, which takes in a side chain that was left unbuilt
SAMPLE_STEP = 2  # voxels


def completeness(density: DensityMap, model: Model, kept: list[Structure]) -> Completeness:
    atoms = np.concatenate([model.points, *(part.fixed_points for part in kept)])
    return Completeness(
        sequences=_share_of_sequences(
            model, sum(len(view_of(part, PROTEIN).rows) for part in kept)
        ),
        density=_share_of_density(density, model, atoms),
    )


def _share_of_sequences(model: Model, kept: int) -> float | None:
    """A protein counts once for each of its chains, and once if it has none."""
    copies = np.bincount(model.chain_entity, minlength=len(model.entities)).clip(1)
    total = sum(n * len(p.letters) for n, p in zip(copies, model.entities, strict=True) if p.given)
    return round(min((is_given(model).sum() + kept) / total, 1.0), 3) if total else None


def _share_of_density(density: DensityMap, model: Model, atoms: np.ndarray) -> float:
    """By volume, so that nothing counts for more by being bright."""
    blobs = ndimage.label(density.values > CONTOUR * np.median(density.at(model.anchors)))[0]
    sample = blobs[::SAMPLE_STEP, ::SAMPLE_STEP, ::SAMPLE_STEP]
    volumes = np.bincount(sample.ravel()) * (SAMPLE_STEP * density.voxel_size).prod()
    points = density.to_points(
        SAMPLE_STEP * np.argwhere((sample > 0) & (volumes >= SMALLEST_BLOB)[sample])
    )
    near = KDTree(atoms).query(points, distance_upper_bound=REACH)[0] <= REACH
    return round(float(near.sum() / max(len(near), 1)), 3)
