"""PULCHRA's first job: a whole backbone from Cα atoms.

Between two Cα a peptide is a rigid plane that can only spin. The spins of a whole chain are chosen
together, by Viterbi, for the angle at each Cα, the Ramachandran plot, the density, and nearness to
whatever backbone atoms the model has already.
"""

from dataclasses import dataclass

import numpy as np

from topmast_core.algorithms.geometry import IDEAL_BACKBONE, to_map_frame, unit
from topmast_core.chemistry.amino_acids import CA, CB, GLYCINE, PROLINE, C, N, O
from topmast_core.execution.threads import map_in_threads
from topmast_core.maps.density import DensityMap
from topmast_core.structure.model import Model
from topmast_core.structure.stereochemistry import tables
from topmast_core.structure.torsions import OMEGA, PHI, PSI, ramachandran_kinds, residue_torsions
from topmast_refiner.target import Target

SPINS = 32  # before a proline, every other one is cis
# (trans or cis, C O N Cα, along across) Å in a peptide's plane, from its first Cα.
PEPTIDES = np.array(
    [
        [[1.429, 0.533], [1.632, 1.748], [2.386, -0.391], [3.806, 0.0]],
        [[0.768, 1.318], [0.156, 2.388], [2.096, 1.243], [2.900, 0.0]],
    ],
    np.float32,
)
CIS_COST = 3.0  # one proline in twenty
CIS_STEP = 3.2  # Å: another cis peptide is believed only if its Cα are nearer than this
STEP_SIGMA = 0.25  # Å, of the distance between Cα
TAU, TAU_SIGMA = np.radians(111.0), np.radians(5.0)  # the angle N-Cα-C
EXTENDED = np.radians([-80.0, 140.0])  # φ and ψ
HINT_SIGMA = 0.8  # Å, of atoms that the model has already
FLIPPED = 1.5  # Å: a sound peptide is replaced only if its O is to move this far
RAMACHANDRAN_WEIGHT = 2.0  # against a map, as in minimising; 1 otherwise
DENSITY_WEIGHT = 0.7
OFF_AXIS = np.array([1e-3, 2e-3, 4e-3], np.float32)  # Å: gives a straight chain a bend
CHUNK = 64  # residues whose (SPINS, SPINS) costs are worked out together


@dataclass(frozen=True)
class _Evidence:
    """What a map says of where carbonyl O and Cβ atoms are."""

    density: DensityMap
    weight: float

    def cost(self, points: np.ndarray) -> np.ndarray:
        return -self.weight * self.density.at(points)


def build_backbone(
    model: Model, target: Target | None = None, fixed: np.ndarray | None = None
) -> Model:
    """The model with N, C and O everywhere; side chains are not moved along.

    Peptides that touch the (residues,) which are `fixed` are built only if they are missing.
    """
    evidence = None
    if target:
        wanted = np.arange(model.atoms.shape[1]) >= O
        density = target.unexplained(model, np.tile(wanted, (len(model.codes), 1)))
        evidence = _Evidence(density, 2 * DENSITY_WEIGHT * target.weight)
    atoms, links = model.atoms.copy(), np.flatnonzero(model.consecutive)
    if len(links):
        peptides, costs = _peptides(model, links, evidence)
        chosen = peptides[
            np.arange(len(links)), _best_spins(model, links, peptides, costs, evidence)
        ]
        new = _to_replace(model, links, chosen)
        if fixed is not None:
            missing = np.isnan(_known(model, links)).any(axis=(1, 2))
            new &= missing | ~(fixed[links] | fixed[links + 1])
        atoms[links[new], C], atoms[links[new], O] = chosen[new, 0], chosen[new, 1]
        atoms[links[new] + 1, N] = chosen[new, 2]
    return _with_ends(model.replace(atoms=atoms))


def _known(model: Model, links: np.ndarray) -> np.ndarray:
    """(links, C O N, 3) Å: the peptides as they are."""
    return np.stack([model.atoms[links, C], model.atoms[links, O], model.atoms[links + 1, N]], 1)


def _hint_cost(points: np.ndarray, known: np.ndarray) -> np.ndarray:
    squares = np.square(points - known).sum(-1) / HINT_SIGMA**2
    return np.nan_to_num(np.log1p(squares))


def _peptides(
    model: Model, links: np.ndarray, evidence: _Evidence | None
) -> tuple[np.ndarray, np.ndarray]:
    """(links, SPINS, C O N, 3) Å, and (links, SPINS) what each costs by itself."""
    start, step = model.anchors[links], model.anchors[links + 1] - model.anchors[links]
    lengths, along = np.linalg.norm(step, axis=1), unit(step + 1e-6)
    # Spins are counted from the way the chain bends, so that they turn with the model.
    bend = (
        model.anchors[links - 1] - start + model.anchors[(links + 2) % len(model.anchors)] - start
    )
    first = unit(np.cross(along, bend + OFF_AXIS))
    spins = np.linspace(0, 2 * np.pi, SPINS, endpoint=False, dtype=np.float32)[:, None]
    across = np.cos(spins) * first[:, None] + np.sin(spins) * np.cross(along, first)[:, None]
    cis = (model.codes[links + 1] == PROLINE)[:, None] * (np.arange(SPINS) % 2)
    shapes = PEPTIDES[cis]
    stretch = lengths[:, None] - shapes[..., 3, 0]
    forward = shapes[..., :3, 0] + stretch[..., None] / 2
    peptides = start[:, None, None] + forward[..., None] * along[:, None, None]
    peptides += shapes[..., :3, 1:] * across[:, :, None]

    costs = _hint_cost(peptides, _known(model, links)[:, None]).sum(-1) + CIS_COST * cis
    costs += 0.5 * (stretch / STEP_SIGMA) ** 2
    return peptides, costs + (evidence.cost(peptides[:, :, 1]) if evidence else 0)


def _dots(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(n, SPINS, SPINS) dot products of two sets of (n, SPINS, 3) vectors."""
    return first @ second.swapaxes(1, 2)


def _joint_costs(
    model: Model,
    rows: np.ndarray,
    kinds: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
    evidence: _Evidence | None,
) -> np.ndarray:
    """(rows, SPINS, SPINS) for each way that the peptides before and after a residue can meet."""
    cas = model.anchors[rows, None]
    to_n, to_c = unit(before[:, :, 2] - cas), unit(after[:, :, 0] - cas)
    tau = np.arccos(np.clip(_dots(to_n, to_c), -1, 1))
    costs = 3 * np.log1p(((tau - TAU) / TAU_SIGMA) ** 2 / 5)  # Student's t: Cα may be off

    torsions = []
    for bond, beyond, other in ((to_n, before[:, :, 0], to_c), (to_c, after[:, :, 2], to_n)):
        normal = np.cross(beyond - cas, bond)
        torsions.append(np.arctan2(_dots(normal, other), _dots(np.cross(bond, normal), other)))
    energy = tables()["torsion_energy"]
    bins = energy.shape[1]
    phi, psi = (np.rint((t / (2 * np.pi) + 0.5) * bins).astype(np.int32) % bins for t in torsions)
    weight = RAMACHANDRAN_WEIGHT if evidence else 1
    costs += weight * energy[kinds[rows, None, None], phi, psi.swapaxes(1, 2)]

    known = model.atoms[rows, CB]
    if evidence or not np.isnan(known).all():
        n, c = to_n[:, :, None], to_c[:, None]
        betas = cas[:, None] - 0.829 * (n + c) + 1.29 * np.cross(n, c)
        own = _hint_cost(betas, known[:, None, None]) + (evidence.cost(betas) if evidence else 0)
        costs += own * (model.codes[rows] != GLYCINE)[:, None, None]
    return costs


def _best_spins(
    model: Model,
    links: np.ndarray,
    peptides: np.ndarray,
    costs: np.ndarray,
    evidence: _Evidence | None,
) -> np.ndarray:
    kinds = ramachandran_kinds(model)

    def joints(start: int) -> np.ndarray:
        own = np.arange(start, min(start + CHUNK, len(links)))
        joint = _joint_costs(model, links[own], kinds, peptides[own - 1], peptides[own], evidence)
        return (joint * (links[own - 1] == links[own] - 1)[:, None, None]).astype(np.float32)

    best, came_from = np.zeros(SPINS), []
    chunks = map_in_threads(joints, range(0, len(links), CHUNK))
    for joint, cost in zip((joint for chunk in chunks for joint in chunk), costs, strict=True):
        totals = best[:, None] + joint
        came_from.append(totals.argmin(axis=0))
        best = totals.min(axis=0) + cost
    path = [best.argmin()]
    for choices in came_from[:0:-1]:
        path.append(choices[path[-1]])
    return np.array(path[::-1])


def _to_replace(model: Model, links: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """(links,) which peptides are missing, misshapen, or to be flipped."""
    atoms = model.atoms
    omega = residue_torsions(model, OMEGA)[links + 1]
    bond = np.linalg.norm(atoms[links, C] - atoms[links + 1, N], axis=1)
    short = np.linalg.norm(model.anchors[links] - model.anchors[links + 1], axis=1) < CIS_STEP
    moved = np.linalg.norm(chosen[:, 1] - atoms[links, O], axis=1)
    whole = (np.abs(bond - 1.33) < 0.15) & ~np.isnan(moved)
    return ~(
        whole & (((np.cos(omega) < -0.7) & (moved < FLIPPED)) | ((np.cos(omega) > 0.7) & short))
    )


def _place(points: np.ndarray, length: float, angle: float, torsions: np.ndarray) -> np.ndarray:
    """(n, 3) atoms that go on from (n, 3, 3) points by a bond; angles are in radians."""
    along, out = -length * np.cos(angle), length * np.sin(angle)
    local = np.column_stack(
        [np.full_like(torsions, along), out * np.cos(torsions), out * np.sin(torsions)]
    )
    return to_map_frame(local[:, None], points)[:, 0] + points[:, 2] - points[:, 1]


def _with_ends(model: Model) -> Model:
    """Atoms that no peptide placed repeat the torsions next to them, as helices and strands do."""
    atoms, missing = model.atoms.copy(), ~model.present
    phi = np.nan_to_num(np.roll(residue_torsions(model, PHI), 1), nan=EXTENDED[0])
    psi = residue_torsions(model, PSI)
    psi_after, psi_before = (np.nan_to_num(np.roll(psi, by), nan=EXTENDED[1]) for by in (-1, 1))
    alone = missing[:, N] & missing[:, C]
    atoms[alone, :O] = atoms[alone, CA, None] + IDEAL_BACKBONE
    for slot, far_row, far_slot, near, length, torsions in (
        (N, 1, N, C, 1.459, psi_after),
        (C, -1, C, N, 1.525, phi),
    ):
        rows = np.flatnonzero(missing[:, slot] & ~alone)
        far = np.nan_to_num(atoms[(rows + far_row) % len(atoms), far_slot])
        points = np.stack([far, atoms[rows, near], atoms[rows, CA]], axis=1)
        atoms[rows, slot] = _place(points, length, TAU, torsions[rows])
    rows = missing[:, O]
    atoms[rows, O] = _place(atoms[rows, :O], 1.231, np.radians(120.5), psi_before[rows] + np.pi)
    return model.replace(atoms=atoms)
