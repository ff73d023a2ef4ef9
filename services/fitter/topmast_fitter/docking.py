"""`topmast fit`: a model fitted as one body, and every copy of its chains domain by domain."""

from dataclasses import dataclass, field, replace
from typing import Annotated

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import distance

from topmast_core.algorithms.geometry import superpose
from topmast_core.algorithms.grouping import groups
from topmast_core.errors import NothingBuiltError
from topmast_core.maps.density import DensityMap
from topmast_core.record import Record, Shape
from topmast_core.stage import give_notice, report_progress
from topmast_core.structure.model import Model
from topmast_core.structure.structure import Structure
from topmast_core.structure.views import View, protein_of
from topmast_fitter.domains import split_domains
from topmast_fitter.field import Field
from topmast_fitter.molecules import Molecule, join_domains, nearest_label
from topmast_fitter.plddt import LEAST_TRUST, residue_trust
from topmast_fitter.pose_choice import Placement, Space, pack
from topmast_fitter.poses import Poses
from topmast_fitter.vesper import DISTINCT, SIGNIFICANT, Body, judge, search

KEPT_POSES = 10
TWIN_SHARE = 0.8  # of a chain's positions that a longer one has, for that one to stand for it
LEAST_PLACED = 0.5  # share of a further copy's residues that must be in placed domains
FEWEST_POINTS = 3  # that fix a rigid motion


class DockedChain(Record):
    chain: int  # of the protein in the file
    part: Annotated[np.ndarray, Shape("residues", np.int32)]  # the pose that moves each residue
    poses: Poses  # scored by significance


class Docking(Record):
    poses: Poses  # of the whole model: distinct, best first, scored by significance
    chains: tuple[DockedChain, ...]  # a chain of the file is here once for each copy


@dataclass
class _Kind:
    """Chains with the same residues. The first, whose rows these are, is fitted for them all."""

    chains: list[int]
    rows: np.ndarray  # of the model
    domains: dict[int, np.ndarray] = field(default_factory=dict)  # rows of the model, by body


def dock(density: DensityMap, structure: Structure) -> Docking:
    protein = protein_of(structure)
    model, vectors, trust = protein.model, Field(density), residue_trust(structure)
    ordered = trust >= min(LEAST_TRUST, np.median(trust))
    whole = Body.of(model.atoms[ordered])
    rigid = judge(vectors, whole, search(vectors, whole))
    if not len(rigid.score):
        raise NothingBuiltError("The map has no density above its solvent; is it inverted?")

    kinds, poses = _kinds(model), []
    bodies: list[Body] = []
    for done, kind in enumerate(kinds):
        report_progress((done + 1) / (len(kinds) + 1))
        for rows in split_domains(model.anchors[kind.rows], trust[kind.rows]):
            kind.domains[len(bodies)] = kind.rows[rows]
            bodies.append(body := Body.of(model.atoms[kind.rows[rows]]))
            poses.append(judge(vectors, body, search(vectors, body).join("poses", rigid)))
    placements, space = pack(bodies, poses), Space()
    wholes = pack([whole], [rigid])
    copies = [
        [
            _completed(molecule, kind, bodies, wholes)
            for molecule in _copies(model, kind, placements, space)
        ]
        for kind in kinds
    ]
    chains = [
        chain
        for kind, molecules in zip(kinds, copies, strict=True)
        for chain in _as_chains(model, kind, molecules, rigid)
    ]

    # Where no domain can be placed alone, as at low resolution, a chain goes with the whole.
    unplaced = [c for kind, own in zip(kinds, copies, strict=True) if not own for c in kind.chains]
    best = Placement(0, rigid.rotation[0], rigid.shift[0], rigid.score[0])
    for placement in wholes or [best]:
        for chain in unplaced:
            anchors = model.anchors[model.chain == chain]
            if space.claim(placement.apply(anchors)):
                part = np.zeros(len(anchors))
                chains.append(DockedChain(chain=chain, part=part, poses=_as_poses([placement])))
    _give_notices(protein, chains)
    chains.sort(key=lambda docked: docked.chain)
    return Docking(poses=rigid.best(KEPT_POSES), chains=tuple(chains))


def _kinds(model: Model) -> list[_Kind]:
    kinds: list[_Kind] = []
    for chain, rows in sorted(enumerate(groups(model.chain)), key=lambda item: -len(item[1])):
        for kind in kinds:
            same = model.chain_entity[kind.chains[0]] == model.chain_entity[chain]
            if same and np.isin(model.number[rows], model.number[kind.rows]).mean() >= TWIN_SHARE:
                kind.chains.append(chain)
                break
        else:
            kinds.append(_Kind([chain], rows))
    return kinds


def _copies(model: Model, kind: _Kind, placements: list[Placement], space: Space) -> list[Molecule]:
    """The best copy of a chain, and all others that are mostly there; none clash."""
    domain = np.full(len(model.codes), -1)
    for body, rows in kind.domains.items():
        domain[rows] = body
    inside = np.flatnonzero(domain >= 0)
    own = [placement for placement in placements if placement.body in kind.domains]
    molecules = join_domains(model.anchors[inside], model.number[inside], domain[inside], own)
    molecules.sort(key=lambda molecule: -sum(each.significance for each in molecule.values()))
    kept: list[Molecule] = []
    for molecule in molecules:
        anchors = np.concatenate(
            [p.apply(model.anchors[kind.domains[b]]) for b, p in molecule.items()]
        )
        if (not kept or len(anchors) >= LEAST_PLACED * len(inside)) and space.claim(anchors):
            kept.append(molecule)
    return kept


def _completed(
    molecule: Molecule, kind: _Kind, bodies: list[Body], wholes: list[Placement]
) -> Molecule:
    """If the placed domains lie as in a pose of the whole, that pose is the best for the others."""
    for whole in wholes:
        moves = [
            p.apply(bodies[b].anchors) - whole.apply(bodies[b].anchors) for b, p in molecule.items()
        ]
        if np.square(np.concatenate(moves)).sum(axis=1).mean() < DISTINCT**2:
            return {body: replace(whole, body=body) for body in kind.domains} | molecule
    return molecule


def _as_chains(
    model: Model, kind: _Kind, molecules: list[Molecule], rigid: Poses
) -> list[DockedChain]:
    """Each of the file's chains takes the copy nearest to where the best whole pose puts it."""
    if not molecules:
        return []
    centres = np.array([model.anchors[model.chain == chain].mean(axis=0) for chain in kind.chains])
    places = [np.mean([p.apply(centres[0]) for p in each.values()], axis=0) for each in molecules]
    apart = distance.cdist(places, rigid.apply(centres)[0])
    # A lone chain takes the best copy, wherever that is.
    taken = dict(zip(*linear_sum_assignment(apart * (len(centres) > 1)), strict=True))
    order = sorted(range(len(molecules)), key=lambda index: index not in taken)
    return [_docked(model, kind, kind.chains[taken.get(i, 0)], molecules[i]) for i in order]


def _docked(model: Model, kind: _Kind, chain: int, molecule: Molecule) -> DockedChain:
    """A residue outside the placed domains moves with the nearest of them along the chain."""
    rows = np.flatnonzero(model.chain == chain)
    part = np.full(len(rows), -1)
    placements: list[Placement] = []
    for body, placement in sorted(molecule.items()):
        twins = kind.domains[body]
        _, own, twin = np.intersect1d(model.number[rows], model.number[twins], return_indices=True)
        if len(own) >= FEWEST_POINTS:
            motion = superpose(
                model.anchors[rows[own]], placement.apply(model.anchors[twins[twin]])
            )
            part[own] = len(placements)
            placements.append(Placement(body, *motion, placement.significance))
    if not placements:  # this chain lacks the domains that were placed, so its twin stands in
        return _docked(model, kind, kind.chains[0], molecule)
    numbers = model.number[rows]
    part = nearest_label(numbers, numbers[part >= 0], part[part >= 0])
    return DockedChain(chain=chain, part=part, poses=_as_poses(placements))


def _as_poses(placements: list[Placement]) -> Poses:
    poses = Poses.of([(placement.rotation, placement.shift) for placement in placements])
    return poses.replace(score=[placement.significance for placement in placements])


def _give_notices(protein: View, chains: list[DockedChain]) -> None:
    if max(docked.poses.score.max() for docked in chains) < SIGNIFICANT:
        give_notice(
            f"No pose of {protein.structure.name} stands out from chance: it may not be in the "
            "map, or the map may have the wrong hand or voxel size."
        )
    placed = {docked.chain for docked in chains}
    if lost := [name for chain, name in enumerate(protein.chain_names) if chain not in placed]:
        give_notice(f"These chains found no place in the map, and are left out: {', '.join(lost)}.")
