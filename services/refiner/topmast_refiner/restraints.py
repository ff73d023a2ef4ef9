"""Everything that is known of a model's geometry, as one energy."""

from functools import cache

import numpy as np
from scipy import ndimage, sparse
from scipy.spatial import KDTree

from topmast_core.chemistry.amino_acids import CB, C, N, O
from topmast_core.chemistry.polymer import ANCHOR, FOURTH
from topmast_core.structure import stereochemistry as stereo
from topmast_core.structure.base_pairs import pairing_bonds
from topmast_core.structure.model import Model
from topmast_core.structure.torsions import dihedrals
from topmast_refiner import contacts, strain
from topmast_refiner.constraints import Constraints

# Standard deviations, in Å and radians.
BOND, ANGLE_SPAN, RIGID, OMEGA = 0.02, 0.035, 0.05, 0.09
CONTACT, HYDROGEN_BOND, OWN_SHAPE = 0.15, 0.25, 0.2
BLUR_ALONG_BOND, BLUR_ACROSS_CONTACT = 0.2, 1.0  # of the variable behind a B factor
RAMACHANDRAN_WEIGHT = 2.0
UNFAVOURED_SLOPE = 0.5  # for each degree from the nearest favoured region
ROTAMER_WEIGHT = 1.5

HYDROGEN_BOND_SPANS = {(O, N): (2.8, 3.1), (C, N): (3.85, 4.3)}  # Å
PAIRING_SPAN, PAIRING_REACH = (2.8, 3.0), 4.3  # Å between bases; and from how far they are drawn in
FOUR_BONDS_ALLOWANCE = 0.4  # Å nearer that atoms may come if only four bonds lie between them
NEIGHBOURHOOD = 4.6  # Å: pairs that could touch before the list is made again
OWN_SHAPE_REACH = 9.0  # Å between the atoms of a prediction that keep their distance


@cache
def torsion_tables() -> np.ndarray:
    """The Ramachandran and rotamer tables, weighted for refinement."""
    energy, limits = stereo.tables()["torsion_energy"], stereo.tables()["ramachandran_limits"]
    plots, rotamers = np.split(energy, [len(limits)])
    bins = plots.shape[1]
    tiled = np.tile(plots > limits[:, :1, None], (1, 3, 3))  # since angles wrap round
    beyond = np.array([ndimage.distance_transform_edt(plot) for plot in tiled]) * 360 / bins
    plots = RAMACHANDRAN_WEIGHT * plots + UNFAVOURED_SLOPE * beyond[:, bins:-bins, bins:-bins]
    return np.concatenate([plots, ROTAMER_WEIGHT * rotamers], dtype=np.float32)


def _lookup(matrix: sparse.csr_array, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return matrix[rows, columns] if len(rows) else np.empty(0)  # SciPy gives a matrix for none


def _limits(low: np.ndarray | float, high: np.ndarray | float, sigma: float, n: int) -> np.ndarray:
    return np.stack([np.broadcast_to(part, n) for part in (low, high, 0.5 / sigma**2)], axis=1)


class Restraints:
    """Atoms are numbered as in `model.atoms[present]`, and the fixed points follow them.

    `slack` widens bonds, angles and planes, which lets a rough model move quickly.
    `anchors` are (residues, 3) Å where each anchor atom was found, or NaN.
    """

    def __init__(
        self,
        model: Model,
        constraints: Constraints,
        slack: float = 1.0,
        anchors: np.ndarray | None = None,
    ) -> None:
        self.present, self.slots = model.present, model.polymer.slots
        self.index = np.cumsum(self.present).astype(np.int32) - 1  # by row of all the slots
        self.count = int(self.present.sum())
        self.points = np.concatenate([model.atoms[self.present], constraints.points])
        self.kinds = np.full(len(self.points), contacts.FOREIGN)
        self.kinds[: self.count] = contacts.kinds(model)[self.present]
        self._held: list[tuple[np.ndarray, np.ndarray]] = []
        self._hold_bonds_and_angles(model, constraints, slack)
        self._hold_secondary_structure(model)
        self._hold_predictions(model, model.anchors if anchors is None else anchors)
        self._hold_torsions(model, slack)

    def _hold(
        self, pairs: np.ndarray, low: np.ndarray | float, high: np.ndarray | float, sigma: float
    ) -> None:
        self._held.append((pairs, _limits(low, high, sigma, len(pairs))))

    def _hold_bonds_and_angles(self, model: Model, constraints: Constraints, slack: float) -> None:
        bonds, angles = stereo.terms(model, "bond"), stereo.terms(model, "angle")
        bridged = contacts.disulfides(model, constraints) * self.slots
        bridges = self.index[bridged + stereo.SG]
        self.bonds = np.concatenate([self.index[bonds.atoms], bridges]).astype(np.int32)
        lengths = np.concatenate([bonds.values, np.full(len(bridges), contacts.DISULFIDE)])
        self._hold(self.bonds, lengths, lengths, BOND * slack)
        graph = sparse.csr_array((lengths, self.bonds.T), (len(self.points),) * 2)
        self._lengths_of_bonds = graph = graph + graph.T

        # An angle is held by the distance across it.
        corners = self.index[angles.atoms]
        a, b = (_lookup(graph, corners[:, 1], corners[:, end]) for end in (0, 2))
        spans = np.sqrt(a**2 + b**2 - 2 * a * b * np.cos(angles.values))
        self._hold(corners[:, ::2], spans, spans, ANGLE_SPAN * slack)
        span = contacts.DISULFIDE_ANGLE_SPAN
        for slots in ((CB, stereo.SG), (stereo.SG, CB)):
            self._hold(self.index[bridged + slots], span, span, 2 * ANGLE_SPAN * slack)

        step = graph.astype(bool) + sparse.eye_array(len(self.points), dtype=bool, format="csr")
        three_bonds = step @ step @ step
        self._closeness = three_bonds.astype(np.int8) + (three_bonds @ step).astype(np.int8)

    def _hold_secondary_structure(self, model: Model) -> None:
        bonded = contacts.hydrogen_bonds(model) * self.slots
        for slots, span in HYDROGEN_BOND_SPANS.items():
            self._hold(self.index[bonded + slots], *span, HYDROGEN_BOND)
        self._hold(self.index[pairing_bonds(model, PAIRING_REACH)], *PAIRING_SPAN, HYDROGEN_BOND)

    def _hold_predictions(self, model: Model, anchors: np.ndarray) -> None:
        """Anchors keep the distances that they came with, and fourth atoms their present ones."""
        rows = np.flatnonzero(model.predicted)
        cas = np.where(np.isnan(anchors), model.anchors, anchors)
        for slot, points in ((ANCHOR, cas[rows]), (FOURTH, model.atoms[rows, FOURTH])):
            pairs = KDTree(points).query_pairs(OWN_SHAPE_REACH, output_type="ndarray")
            pairs = pairs[(pairs[:, 1] - pairs[:, 0] > 1) | (slot == FOURTH)]  # not across a link
            lengths = np.linalg.norm(points[pairs[:, 0]] - points[pairs[:, 1]], axis=1)
            self._hold(self.index[rows[pairs] * self.slots + slot], lengths, lengths, OWN_SHAPE)

    def _hold_torsions(self, model: Model, slack: float) -> None:
        rigid = stereo.terms(model, "rigid")
        # A flat torsion along a path of bonds stays cis or trans; one about a centre is always 0.
        ends = self.index[rigid.atoms[:, 0]], self.index[rigid.atoms[:, 3]]
        along = _lookup(self._lengths_of_bonds, *ends) == 0
        trans = along & (rigid.values == 0) & (np.cos(dihedrals(rigid.points(model))) < 0)
        omega = (rigid.atoms[:, ::3] % self.slots == ANCHOR).all(axis=1)
        self._rigid_angles = rigid.values + np.pi * trans
        self._rigid_weights = 0.5 / np.where(omega, OMEGA, RIGID * slack) ** 2
        paired = stereo.torsion_pairs(model)
        self._which = paired.values.astype(np.int32)
        self._tables = torsion_tables()
        self._quads = self.index[np.concatenate([t.atoms.reshape(-1, 4) for t in (rigid, paired)])]
        self._angles, self._torques = np.empty((2, len(self._quads)))
        self._slopes = np.empty((len(self._quads), 4, 3), np.float32)

    def find_neighbours(self, x: np.ndarray) -> None:
        """List the pairs that may collide. Call it before `energy`, and again as atoms move."""
        pairs = KDTree(x[:, :3]).query_pairs(NEIGHBOURHOOD, output_type="ndarray")
        closeness = _lookup(self._closeness, *pairs.T)
        pairs, closeness = pairs[closeness < 2], closeness[closeness < 2]
        nearest = contacts.NEAREST[*self.kinds[pairs].T]
        nearest = np.minimum(nearest, np.maximum(nearest - FOUR_BONDS_ALLOWANCE * closeness, 2.6))
        self._neighbours = pairs.astype(np.int32)
        held = [*self._held, (pairs, _limits(nearest, 1e6, CONTACT, len(pairs)))]
        self._pairs = np.concatenate([part for part, _ in held], dtype=np.int32)
        self._limits = np.concatenate([part for _, part in held], dtype=np.float32)

    def energy(self, x: np.ndarray) -> tuple[float, np.ndarray]:
        """The energy of (atoms, 4) variables, and its gradient."""
        gradient, split = np.zeros_like(x), len(self._rigid_angles)
        energy = strain.distance_energy(x, gradient, self._pairs, self._limits)
        strain.torsion_angles(x, self._quads, self._angles, self._slopes)
        miss = self._angles[:split] - self._rigid_angles
        miss -= 2 * np.pi * np.rint(miss / (2 * np.pi))
        energy += (self._rigid_weights * miss**2).sum()
        self._torques[:split] = 2 * self._rigid_weights * miss
        energy += strain.table_energy(
            self._angles[split:], self._torques[split:], self._which, self._tables
        )
        strain.apply_torques(gradient, self._quads, self._torques, self._slopes)
        energy += strain.blur_energy(x, gradient, self.bonds, 0.5 / BLUR_ALONG_BOND**2)
        energy += strain.blur_energy(x, gradient, self._neighbours, 0.5 / BLUR_ACROSS_CONTACT**2)
        return energy, gradient
