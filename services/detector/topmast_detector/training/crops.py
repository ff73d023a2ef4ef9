"""Cubes of density to train on, with the residues in them."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from topmast_core.chemistry.amino_acids import CA, SLOTS
from topmast_core.maps.gaussians import add_gaussians
from topmast_detector.nucleotide_outputs import ANCHOR
from topmast_detector.training.entry import NUCLEIC, Entry
from topmast_detector.training.nucleotides import NO_NUCLEOTIDES, Nucleotides
from topmast_detector.training.simulator import (
    draw_resolution,
    image,
    lay_atoms,
    mobility_of,
    simulate_detergent,
    simulate_noise,
)

PAD = 4.0  # Å beyond the box from which atoms still reach into it
# If every crop were centred on protein, the networks would learn to expect it in any noise.
ASTRAY_SHARE, ASTRAY_SPREAD = 0.4, 18.0  # of simulated crops; Å along each axis
EMPTY_SHARE = 0.08  # of crops; see `empty_crop`
MOVING_SHARE = 0.45  # of simulated crops: these come from a map that is sharper elsewhere


@dataclass(frozen=True)
class Crop:
    """A cube of map. Coordinates are in Å from its first voxel."""

    density: np.ndarray  # (x, y, z), about 1 at Cα
    atoms: np.ndarray  # (residues, 14, 3), NaN where absent
    codes: np.ndarray  # (residues,) amino acid
    bonded: np.ndarray  # (residues - 1,) whether each is joined to the next
    other_atoms: np.ndarray  # (others, 3) nucleic acids, ligands and ions
    nucleic: np.ndarray  # (others,) which of those are RNA or DNA, and are not masked out
    resolution: float
    nucleotides: Nucleotides = NO_NUCLEOTIDES  # their atoms are among the others too


def draw_entry(entries: list[Entry], rng: np.random.Generator, tries: int = 3) -> Entry:
    """Any entry, but those with RNA or DNA more often: it is the easiest to take for protein."""
    drawn = [entries[index] for index in rng.integers(len(entries), size=tries)]
    return next((entry for entry in drawn if entry.has_nucleic_acid), drawn[0])


def make_crop(
    entry: Entry, size: int, rng: np.random.Generator, resolution: float | None = None
) -> Crop:
    """A randomly turned cube from inside a structure: of its real map, or else simulated."""
    resolution = resolution or entry.resolution or draw_resolution(rng)
    nucleic = entry.other_atoms[entry.other_kinds == NUCLEIC]
    if len(entry.nucleotides):
        nucleic = entry.nucleotides.atoms[:, ANCHOR]
    on_nucleic = len(nucleic) and (rng.random() < 0.7 or not len(entry.codes))
    anchors = nucleic if on_nucleic else entry.atoms[:, CA]
    astray = entry.density is None and rng.random() < ASTRAY_SHARE
    centre = anchors[rng.integers(len(anchors))] + rng.normal(0, ASTRAY_SPREAD if astray else 4, 3)
    turn = Rotation.random(rng=rng).as_matrix() * rng.uniform(0.97, 1.03)

    def move(points: np.ndarray) -> np.ndarray:
        return ((points - centre) @ turn + size / 2).astype(np.float32)

    def inside(points: np.ndarray) -> np.ndarray:
        return np.all((points > -PAD) & (points < size + PAD), axis=1)

    kept = np.flatnonzero(inside(move(entry.atoms[:, CA])))
    atoms = move(entry.atoms[kept].reshape(-1, 3)).reshape(-1, SLOTS, 3)
    others = move(entry.other_atoms)
    elements = entry.other_elements[inside(others)]
    is_nucleic = entry.other_kinds[inside(others)] == NUCLEIC
    others = others[inside(others)]
    rows = np.flatnonzero(inside(move(entry.nucleotides.atoms[:, ANCHOR])))
    nucleotides = entry.nucleotides.moved(rows, move)

    if entry.density is None:
        moving = rng.random() < MOVING_SHARE
        mobility = mobility_of(entry)[kept] * rng.uniform(1, 1.6 if moving else 1)
        signal = lay_atoms(
            atoms, entry.codes[kept], mobility, others, elements, size, resolution, rng, nucleotides
        )
        density = image(signal, resolution, rng, moving=moving)
    else:
        voxels = np.moveaxis(np.indices((size,) * 3), 0, -1)
        density = entry.density.at((voxels - size / 2) @ np.linalg.inv(turn) + centre)
    named = nucleotides.points
    others = np.concatenate([others, named])
    is_nucleic = np.concatenate([is_nucleic, np.ones(len(named), bool)])
    _scale(density, np.concatenate([atoms[:, CA], others]), rng)
    # A real map may hold more than its model does, which must not be taught as solvent.
    if (rng.random() < 0.35 or entry.density is not None) and len(kept) + len(named):
        chains, shown = entry.chain[kept], np.ones(len(kept), bool)
        if rng.random() < 0.5 and len(kept):
            shown = chains == rng.choice(chains)
        density *= (zone := _zone(np.concatenate([*atoms[shown], named]), size, rng))
        is_nucleic &= zone[tuple(np.rint(others).astype(int).clip(0, size - 1).T)] > 0.5
        kept, atoms = kept[shown], atoms[shown]
    if rng.random() < 0.22:
        _clip(density, rng)
    bonded = entry.bonded[kept[:-1]] & (np.diff(kept) == 1)
    return Crop(
        density, atoms, entry.codes[kept], bonded, others, is_nucleic, resolution, nucleotides
    )


def empty_crop(size: int, rng: np.random.Generator) -> Crop:
    """Noise or detergent with no protein, as high as if it were the best that its map has."""
    density = (simulate_noise if rng.random() < 0.4 else simulate_detergent)(size, rng)
    atoms, none = np.zeros((0, SLOTS, 3), np.float32), np.zeros(0, bool)
    return Crop(density, atoms, none.astype(int), none, atoms[:, CA], none, np.nan)


def _scale(density: np.ndarray, landmarks: np.ndarray, rng: np.random.Generator) -> None:
    """Bring the density at Cα to about 1, as unsurely as that can be done on a real map."""
    voxels = np.rint(landmarks).astype(int)
    voxels = voxels[((voxels >= 0) & (voxels < len(density))).all(axis=1)]
    if len(voxels) < 10:  # solvent, as noisy as it is beside real protein
        density *= rng.uniform(0.05, 0.45) / max(density.std(), 1e-12)
    else:
        level = density[tuple(voxels.T)].mean()
        density *= rng.lognormal(-0.05, 0.28) / max(level, 1.5 * density.std(), 1e-12)
    density += rng.normal(0, 0.04)


def _clip(density: np.ndarray, rng: np.random.Generator) -> None:
    """Remove what is negative; or what is weak too, as a contour or a denoising program does."""
    floor = rng.uniform(0, 0.35) * (rng.random() < 0.3)
    np.maximum((density - floor) / (1 - floor), 0, out=density)


def _zone(atoms: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """(x, y, z) mask that cuts the map out around some atoms, with a hard or a soft edge."""
    centres = atoms[~np.isnan(atoms[..., 0])]
    sigma = rng.uniform(0.9, 1.9)
    nearness = np.zeros((size,) * 3, np.float32)
    mass = np.full(len(centres), (np.sqrt(2 * np.pi) * sigma) ** 3)
    add_gaussians(nearness, centres.astype(float), mass, np.full(len(centres), sigma))
    return nearness > 0.12 if rng.random() < 0.6 else np.clip(nearness * 2, 0, 1)
