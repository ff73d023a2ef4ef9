"""How much of the specimen a model accounts for."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from topmast_core.maps.density import DensityMap
from topmast_core.results.result import Completeness, ProteinResult
from topmast_core.structure.model import Model
from topmast_core.structure.structure import Structure

CONTOUR = 0.6  # of the density at the model's anchors; over detergent and most noise
SMALLEST_BLOB = 100.0  # Å³, a few residues; noise passes the contour only in specks
REACH = 3.5  # Å from an atom, which takes in a side chain that was left unbuilt
SAMPLE_STEP = 2  # voxels


def completeness(
    density: DensityMap, models: list[Model], kept: list[Structure], molecules: list[ProteinResult]
) -> Completeness:
    """`models` are one for each polymer, and `molecules` what the result says of them."""
    atoms = np.concatenate([*(m.points for m in models), *(part.fixed_points for part in kept)])
    return Completeness(
        sequences=_share_of_sequences(
            molecules, sum(int(p.residues.in_polymer.sum()) for p in kept)
        ),
        density=_share_of_density(density, models[0], atoms),
    )


def _share_of_sequences(molecules: list[ProteinResult], kept: int) -> float | None:
    """A sequence counts once for each of its chains, and once if it has none."""
    given = [molecule for molecule in molecules if molecule.given]
    total = sum(max(len(molecule.chains), 1) * len(molecule.sequence) for molecule in given)
    built = sum(len(chain.numbers) for molecule in given for chain in molecule.chains)
    return round(min((built + kept) / total, 1.0), 3) if total else None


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
