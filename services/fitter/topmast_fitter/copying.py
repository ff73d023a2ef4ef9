"""The user's structure with its chains where they were docked, each as often as it was found."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree, distance

from topmast_core.algorithms.grouping import groups
from topmast_core.structure.from_model import chain_names
from topmast_core.structure.structure import Link, Structure
from topmast_core.structure.views import View
from topmast_fitter.docking import Docking

LINK_SLACK = 6.0  # Å by which linked chains may have been drawn apart


@dataclass(frozen=True)
class _Copy:
    """Of one chain, with a motion for each of its residues."""

    source: int
    name: str
    rotation: np.ndarray  # (residues, 3, 3)
    shift: np.ndarray  # (residues, 3) Å


def docked_structure(
    structure: Structure, protein: View, docking: Docking
) -> tuple[Structure, list[str]]:
    """Also returns the name of each docked chain. A chain's first copy keeps its own.

    What is not protein goes with the nearest residue.
    """
    model, points = protein.model, _points(structure)
    points[protein.rows] = model.anchors
    members = groups(structure.residues.chain, len(structure.chains))
    hosts = _hosts(structure, protein)
    spare = iter(chain_names(len(structure.chains) * len(docking.chains), beside=structure))
    copies, names, seen = [], [], Counter[int]()
    for docked in docking.chains:
        rows, own = np.flatnonzero(model.chain == docked.chain), protein.chains[docked.chain]
        parts = {own: docked.part[KDTree(model.anchors[rows]).query(points[members[own]])[1]]}
        for chain, row in hosts.items():
            if row in rows:
                parts[chain] = np.full(len(members[chain]), docked.part[row - rows[0]])
        seen[docked.chain] += 1
        for chain, part in parts.items():
            name = structure.chains[chain] if seen[docked.chain] == 1 else next(spare)
            copies.append(_Copy(chain, name, docked.poses.rotation[part], docked.poses.shift[part]))
        names.append(copies[-len(parts)].name)
    return _assembled(structure, copies), names


def _points(structure: Structure) -> np.ndarray:
    """(residues, 3) Å: the first atom of each."""
    return structure.atoms.xyz[np.unique(structure.atoms.residue, return_index=True)[1]]


def _hosts(structure: Structure, protein: View) -> dict[int, int]:
    """For each chain without protein, the model's nearest residue."""
    tree, hosts = KDTree(protein.model.anchors), {}
    for chain, atoms in enumerate(groups(structure.residues.chain[structure.atoms.residue])):
        if len(atoms) and chain not in protein.chains:
            distances, rows = tree.query(structure.atoms.xyz[atoms])
            hosts[chain] = rows[distances.argmin()]
    return hosts


def _assembled(structure: Structure, copies: list[_Copy]) -> Structure:
    members = groups(structure.residues.chain)
    sizes = [len(members[copy.source]) for copy in copies]
    rows = np.concatenate([members[copy.source] for copy in copies])
    atoms = [*map(groups(structure.atoms.residue).__getitem__, rows)]
    owner = np.repeat(np.arange(len(rows)), [len(own) for own in atoms])
    residues = structure.residues.select("residues", rows)
    assembled = structure.replace(
        chains=tuple(copy.name for copy in copies),
        residues=residues.replace(
            chain=np.repeat(np.arange(len(copies)), sizes),
            label=np.concatenate([_labels(structure, c, members[c.source]) for c in copies]),
        ),
        atoms=structure.atoms.select("atoms", np.concatenate(atoms)).replace(residue=owner),
        links=(),
    ).moved(
        np.concatenate([copy.rotation for copy in copies])[owner],
        np.concatenate([copy.shift for copy in copies])[owner],
    )
    return assembled.replace(links=_links(structure, assembled, rows))


def _labels(structure: Structure, copy: _Copy, rows: np.ndarray) -> np.ndarray:
    """A further copy needs its own labels too, in the same entities."""
    labels = structure.residues.label[rows]
    if copy.name == structure.chains[copy.source]:
        return labels
    return np.where(labels == labels[0], copy.name, np.char.add(labels, f"in{copy.name}"))


def _links(structure: Structure, assembled: Structure, sources: np.ndarray) -> tuple[Link, ...]:
    """Every copy has its chain's links. One between chains joins those copies that meet."""
    copies_of, chain = groups(sources, len(structure.residues.name)), structure.residues.chain
    before, after = _points(structure), _points(assembled)
    links: list[Link] = []
    for link in structure.links:
        one, other = link.residues
        first, second = copies_of[one], copies_of[other]
        if chain[one] != chain[other]:
            reach = np.linalg.norm(before[one] - before[other]) + LINK_SLACK
            meeting = np.nonzero(distance.cdist(after[first], after[second]) < reach)
            first, second = first[meeting[0]], second[meeting[1]]
        links += map(link.renumbered, first.tolist(), second.tolist())
    return tuple(links)
