"""Step 8: sorting pieces into molecules, with CP-SAT.

The paper maximises the pieces' score less 0.01 for each residue pair whose distance differs
between two copies. That is quartic in the assignment, so it is solved in rounds: each round
counts disagreements against the copies of the round before. Two terms that the paper lacks settle
what is the same in every copy: how far a gap has to stretch, and how much two pieces touch.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from ortools.sat.python import cp_model
from scipy.spatial import KDTree, distance

from topmast_assembler.backbone_model import backbone_model
from topmast_core.algorithms.grouping import groups
from topmast_core.algorithms.solver import UNITS, solve
from topmast_core.chemistry.polymer import Polymer
from topmast_core.sequences.entities import Sequences
from topmast_core.structure.model import Model
from topmast_core.tracing.fragments import Fragments

DISAGREEMENT = 3.0  # Å, the released program's
DISAGREEMENT_COST = 0.01
MOST_DISAGREEMENT_COST = 15.0  # for two pieces: a hinge may differ between copies
CONTACT_GAIN = 0.01  # log odds for each pair of residues in contact
MEETING_STEPS = 3  # across a longer gap, the end of another copy may lie as near
SAMPLED = 12  # residues of a piece that stand for it in comparing distances
TEMPLATES = 4  # other copies that a pair of pieces is compared with
NEARBY_MOLECULES = 3  # that a piece may move to
SOLVER_WORK = 1.0  # deterministic seconds
LEAST_MOLECULE = 0.8  # of a molecule's cost; what a box has left of a neighbour may be less
FRAYED = 6  # residues by which two pieces of one molecule may overlap, or fall short of meeting
DROPPED = -1


@dataclass(frozen=True)
class _Pieces:
    """The pieces of one entity."""

    polymer: Polymer
    first: np.ndarray  # (pieces,) position
    last: np.ndarray  # (pieces,) position
    anchors: list[np.ndarray]  # each (residues, 3) Å
    worth: np.ndarray  # (pieces,) log odds


def assign_chains(
    sequences: Sequences, pieces: Fragments, *, copies: list[int] | None = None, solved: bool = True
) -> Model:
    """One chain for each molecule. Unless `solved`, a piece goes to any chain with room for it."""
    rows_of = groups(pieces.fragment)
    gains, weights = pieces.totals, pieces.polymer.weights
    most = np.resize(copies or len(rows_of), len(sequences.entities))
    molecules: list[tuple[float, int, list[np.ndarray]]] = []
    for entity, own in enumerate(groups(pieces.entity[pieces.starts])):
        if not len(own):
            continue
        these = _Pieces(
            polymer=pieces.polymer,
            first=np.array([pieces.position[rows_of[piece][0]] for piece in own]),
            last=np.array([pieces.position[rows_of[piece][-1]] for piece in own]),
            anchors=[pieces.anchors[rows_of[piece]] for piece in own],
            worth=np.maximum(gains[own] - weights.break_cost, 0.1),
        )
        labels = _assign(these, most[entity]) if solved else _first_fit(these)
        for label in np.unique(labels[labels != DROPPED]):
            rows = [rows_of[piece] for piece in own[labels == label]]
            molecules.append((gains[own[labels == label]].sum(), entity, rows))
    least = LEAST_MOLECULE * weights.molecule_cost if copies is None else weights.break_cost
    molecules = [molecule for molecule in molecules if molecule[0] >= least]
    molecules.sort(key=lambda molecule: (molecule[1], -molecule[0]))
    return backbone_model(sequences, pieces, [rows for _, _, rows in molecules])


def _overlaps(pieces: _Pieces) -> np.ndarray:
    """(pieces, pieces) whether two share more positions than frayed ends account for."""
    first, last = pieces.first, pieces.last
    shared = np.minimum(last, last[:, None]) - np.maximum(first, first[:, None]) + 1
    return shared > np.minimum(FRAYED, np.minimum.outer(last - first, last - first) // 3)


def _first_fit(pieces: _Pieces) -> np.ndarray:
    overlaps, labels = _overlaps(pieces), np.full(len(pieces.first), DROPPED)
    for piece in np.argsort(pieces.first, kind="stable"):
        labels[piece] = np.setdiff1d(np.arange(len(labels)), labels[overlaps[piece]])[0]
    return labels


def _assign(pieces: _Pieces, most: int) -> np.ndarray:
    """(pieces,) the molecule of each, or DROPPED."""
    closeness = _closeness(pieces)
    possible = np.isfinite(closeness)

    def answer(*earlier: np.ndarray) -> np.ndarray:
        costs = [_disagreements(pieces, labels, possible) for labels in earlier]
        affinity = closeness - np.mean(costs, axis=0)
        return _solve(pieces, affinity, _merge_greedily(pieces, affinity, most))

    first = answer(np.arange(len(closeness)))
    second = answer(first)
    # Copies that imitate each other can swap their mistakes for ever, unless both rounds are heard.
    return second if _same_molecules(first, second) else answer(first, second)


def _same_molecules(first: np.ndarray, second: np.ndarray) -> bool:
    return np.array_equal(first == first[:, None], second == second[:, None])


def _closeness(pieces: _Pieces) -> np.ndarray:
    """(pieces, pieces) log odds that two are in one molecule; -inf where they cannot be."""
    spacing = pieces.polymer.spacing
    steps = np.maximum(pieces.first - pieces.last[:, None], 1)
    apart = distance.cdist([own[-1] for own in pieces.anchors], [own[0] for own in pieces.anchors])
    usual = spacing.coil * steps**0.45 + 4  # Å between residues so far apart in a folded chain
    narrowing = spacing.extent / np.minimum(usual, spacing.extent)
    bridge = 3 * np.log(narrowing) - 1.5 * (apart / usual) ** 2
    bridge = np.where(steps < 60, np.maximum(bridge, -3), 0) / (1 + (steps / 30) ** 2)
    # Ends that nearly meet are not parted to save a molecule, or to agree with a mistaken copy.
    meeting = (steps <= MEETING_STEPS) & (apart < spacing.step * steps + spacing.step_tolerance)
    bridge += pieces.polymer.weights.molecule_cost * meeting
    bridge[apart > spacing.reach * steps + FRAYED * spacing.extended_step] = -np.inf
    closeness = np.where(pieces.first > pieces.first[:, None], bridge, bridge.T)
    closeness[_overlaps(pieces)] = -np.inf

    owner = np.repeat(np.arange(len(apart)), [len(anchors) for anchors in pieces.anchors])
    touching = KDTree(np.concatenate(pieces.anchors)).query_pairs(
        spacing.contact, output_type="ndarray"
    )
    for a, b in (owner[touching].T, owner[touching].T[::-1]):
        np.add.at(closeness, (a, b), CONTACT_GAIN)
    centres = [anchors.mean(0) for anchors in pieces.anchors]
    return closeness - 0.005 * distance.cdist(centres, centres)  # all else equal, the nearest


def _disagreements(pieces: _Pieces, labels: np.ndarray, possible: np.ndarray) -> np.ndarray:
    """(pieces, pieces) the cost of two being one molecule, given how other molecules lie."""
    count = len(labels)
    molecules = [members for members in groups(labels - DROPPED)[1:] if len(members)]
    molecules.sort(key=lambda members: -pieces.worth[members].sum())
    picks = [np.linspace(0, len(anchors) - 1, SAMPLED).astype(int) for anchors in pieces.anchors]
    positions = pieces.first[:, None] + np.array(picks)
    points = np.array([anchors[pick] for anchors, pick in zip(pieces.anchors, picks, strict=True)])
    stands_for = (pieces.last - pieces.first + 1) / SAMPLED
    cost, heard = np.zeros((count, count)), np.zeros((count, count))
    for members in molecules[: 4 * TEMPLATES]:
        template = np.full((pieces.last.max() + 1, 3), np.nan, np.float32)
        for piece in members:
            template[pieces.first[piece] : pieces.last[piece] + 1] = pieces.anchors[piece]
        twins = template[positions]
        covered = ~np.isnan(twins[..., 0]).all(axis=1)
        covered[members] = False
        a, b = np.nonzero(np.triu(possible & covered & covered[:, None] & (heard < TEMPLATES)))
        here, there = (np.linalg.norm(p[a, :, None] - p[b, None], axis=-1) for p in (points, twins))
        # Agreement counts too, or a piece would rather be in no molecule than in the right one.
        balance = np.nansum(np.sign(np.abs(here - there) - DISAGREEMENT), axis=(1, 2))
        vote = DISAGREEMENT_COST * balance * stands_for[a] * stands_for[b]
        cost[a, b] += np.clip(vote, -MOST_DISAGREEMENT_COST, MOST_DISAGREEMENT_COST)
        heard[a, b] += 1
    cost /= np.maximum(heard, 1)
    return cost + cost.T


def _merge_greedily(pieces: _Pieces, affinity: np.ndarray, most: int) -> np.ndarray:
    """Join the likeliest pair of groups until none can be joined; keep the `most` best."""
    affinity, labels = affinity.copy(), np.arange(len(affinity))
    worth, molecule_cost = pieces.worth.copy(), pieces.polymer.weights.molecule_cost
    while np.isfinite(affinity.max()):
        a, b = np.unravel_index(affinity.argmax(), affinity.shape)
        if affinity[a, b] < -min(molecule_cost, worth[a], worth[b]):
            affinity[a, b] = affinity[b, a] = -np.inf
            continue
        affinity[a] = affinity[:, a] = affinity[a] + affinity[b]
        affinity[b] = affinity[:, b] = -np.inf
        labels[labels == b], worth[a], worth[b] = a, worth[a] + worth[b], 0
    ranking = np.argsort(-worth, kind="stable")
    kept = ranking[: np.clip((worth > molecule_cost / 2).sum(), 1, most)]
    return np.where(np.isin(labels, kept), labels, DROPPED)


def _solve(pieces: _Pieces, affinity: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Move pieces between nearby molecules, or drop them, for the best total."""
    names = np.unique(labels[labels != DROPPED])
    if len(names) == len(labels) or (len(names) == 1 and DROPPED not in labels):
        return labels
    centres = np.array([anchors.mean(0) for anchors in pieces.anchors])
    apart = np.stack([distance.cdist(centres, centres[labels == m]).min(1) for m in names], axis=1)
    allowed = apart.argsort(axis=1, kind="stable").argsort(axis=1) < NEARBY_MOLECULES
    allowed |= labels[:, None] == names

    model = cp_model.CpModel()
    put = {(p, int(names[m])): model.new_bool_var("") for p, m in np.argwhere(allowed).tolist()}
    terms = [(choice, pieces.worth[piece]) for (piece, _), choice in put.items()]
    for (piece, name), choice in put.items():
        model.add_hint(choice, bool(labels[piece] == name))
    for piece, options in enumerate(allowed):
        model.add_at_most_one([put[piece, name] for name in names[options]])
    for name, options in zip(names.tolist(), allowed.T, strict=True):
        # A molecule is known by its best piece, and is dissolved if that leaves.
        exists = put[int(np.argmax(pieces.worth * (labels == name))), name]
        terms.append((exists, -pieces.polymer.weights.molecule_cost / 2))
        for piece in np.flatnonzero(options).tolist():
            model.add_implication(put[piece, name], exists)
        for a, b in combinations(np.flatnonzero(options).tolist(), 2):
            if not np.isfinite(affinity[a, b]):
                model.add_at_most_one(put[a, name], put[b, name])
                continue
            both = model.new_bool_var("")
            model.add_hint(both, bool(labels[a] == labels[b] == name))
            model.add_min_equality(both, [put[a, name], put[b, name]])
            terms.append((both, affinity[a, b]))
    model.maximize(sum(int(UNITS * gain) * choice for choice, gain in terms))
    solver = solve(model, SOLVER_WORK)
    labels = np.full(len(labels), DROPPED)
    for (piece, name), choice in put.items():
        if solver.boolean_value(choice):
            labels[piece] = name
    return labels
