"""From the cells that the grid network takes for nucleic acid to candidate nucleotides.

Nothing tells which way a nucleotide lies there, so frames of every orientation are tried, and those
that the nucleotide network can correct are settled. Few need to succeed: each leads to its
neighbours and to its partner. A map with no such cell costs nothing.
"""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from topmast_core.algorithms.geometry import to_map_frame
from topmast_core.chemistry.polymer import NUCLEIC_ACID
from topmast_core.maps.density import DensityMap
from topmast_core.tracing.nucleotide_readings import NucleotideReadings
from topmast_core.tracing.readings import Detection
from topmast_detector.growth import distinct, grow, settle, unlike
from topmast_detector.legibility import legible
from topmast_detector.nucleotide_outputs import TURNED_OVER
from topmast_detector.nucleotide_reading import read_nucleotides
from topmast_detector.outputs import CELL

SWEEPS = 4  # each tries again where no sure nucleotide explains the density yet
FEWEST_TRIES, MOST_TRIES = 3000, 20_000  # frames in a sweep; between those, one for each cell
TRIES_PER_CELL = 8  # at most
LEAST_REACHABLE = -1.0  # log odds
SURE = 2.0  # log odds of being right
EXPLAINED = 3.0  # Å from a cell to an atom of a sure nucleotide, or to a sure Cα
SURE_CA = 0.5  # probability
DENSE, NEARBY = 0.5, 25.0  # of the level at Cα, and Å from a sure nucleotide: tried as well


def find_nucleotides(
    prepared: DensityMap, detection: Detection, *, rounds: int, sweeps: int = SWEEPS
) -> NucleotideReadings:
    """Candidate nucleotides, grown for up to `rounds` steps from each set of seeds."""
    rng, cells = np.random.default_rng(0), detection.origin + detection.nucleic_cells
    found = read_nucleotides(prepared, np.zeros((0, 3, 3)))
    for _ in range(sweeps):
        if not len(cells):
            break
        tried = read_nucleotides(prepared, _tries(cells, rng))
        found = _add(prepared, found, tried.backbones[tried.reachable > LEAST_REACHABLE], rounds)
        found = _add(prepared, found, found.partner[(found.paired > 0) & (found.right > 0)], rounds)
        found = found.select("residues", legible(found.anchors, found))
        cells = _unexplained(prepared, detection, found.select("residues", found.right > SURE))
    doubtful = found.backbones[found.right < SURE]
    found = _add(prepared, found, to_map_frame(TURNED_OVER, doubtful), rounds)
    return distinct(read_nucleotides(prepared, found.backbones, carefully=True))


def _unexplained(
    prepared: DensityMap, detection: Detection, sure: NucleotideReadings
) -> np.ndarray:
    """(cells, 3) Å. The grid network misses much, so any density near what was found counts."""
    dense = prepared.to_points(CELL * np.argwhere(prepared.values[::CELL, ::CELL, ::CELL] > DENSE))
    dense = dense[_within(NEARBY, dense, sure.anchors)]
    anchors = detection.origin + detection.ca_voxels[detection.ca_probability > SURE_CA]
    cells = np.concatenate(
        [detection.origin + detection.nucleic_cells, dense[~_within(EXPLAINED, dense, anchors)]]
    )
    return cells[~_within(EXPLAINED, cells, sure.atoms.reshape(-1, 3))]


def _within(distance: float, points: np.ndarray, others: np.ndarray) -> np.ndarray:
    return KDTree(others).query(points, distance_upper_bound=distance)[0] < distance


def _tries(cells: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(n, 3, 3) frames of any orientation, spread over (cells, 3) centres in Å."""
    count = min(np.clip(len(cells), FEWEST_TRIES, MOST_TRIES), TRIES_PER_CELL * len(cells))
    centres = np.resize(rng.permutation(cells), (count, 3))
    return NUCLEIC_ACID.ideal_frame @ Rotation.random(count, rng=rng).as_matrix() + centres[:, None]


def _add(
    prepared: DensityMap, found: NucleotideReadings, starts: np.ndarray, rounds: int
) -> NucleotideReadings:
    """`found`, the new nucleotides that (n, 3, 3) frames settle into, and what grows from those."""
    starts = starts[unlike(starts, found)]
    fresh = distinct(settle(prepared, starts, passes=3, read=read_nucleotides))
    fresh = fresh.select("residues", unlike(fresh.backbones, found))
    return grow(prepared, found.join("residues", fresh), fresh, rounds, read_nucleotides)
