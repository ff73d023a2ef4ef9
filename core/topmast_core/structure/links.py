"""Which residues are bonded to which: one rule for each kind of link.

Each function takes a structure's `heavy_conformer`, and gives (links, 2) atoms.
"""

import gemmi
import numpy as np
from scipy.spatial import KDTree

from topmast_core.chemistry.elements import are_metals, covalent_radii
from topmast_core.chemistry.polymer import POLYMERS
from topmast_core.structure.structure import LinkKind, Structure
from topmast_core.structure.torsions import dihedrals

LONGEST_BACKBONE_BOND = 2.5  # Å
WIDEST_CIS = 30.0  # degrees
DISULFIDE_REACH = 2.9  # Å between Sγ that are taken to be bonded
DISULFIDE_CB_SPAN = (3.2, 4.7)  # Å
BOND_TOLERANCE = 0.4  # Å from the sum of two covalent radii
LONGEST_BOND = 3.2  # Å
BONDING = (LinkKind.COVALENT, LinkKind.DISULFIDE, LinkKind.METAL)


def all_links(structure: Structure) -> np.ndarray:
    """Those that its file states, and those that its coordinates imply; each once."""
    rules = stated_links, backbone_links, disulfides, ligand_links, metal_links
    return np.unique(np.sort(np.concatenate([rule(structure) for rule in rules])), axis=0)


def stated_links(structure: Structure, kinds: tuple[LinkKind, ...] = BONDING) -> np.ndarray:
    bonds = [link for link in structure.links if link.kind in kinds and not link.to_image]
    found = {name: structure.find(name) for name in {n for link in bonds for n in link.atoms}}
    ends = [found[n][r] for link in bonds for n, r in zip(link.atoms, link.residues, strict=True)]
    return _whole(np.array(ends, int).reshape(-1, 2))


def backbone_links(structure: Structure) -> np.ndarray:
    """Peptide and phosphodiester bonds, each from a residue to the next of its chain."""
    rows = np.flatnonzero(structure.present)
    steps = np.flatnonzero(np.diff(structure.residues.chain[rows]) == 0)
    pairs = [
        np.column_stack([structure.find(last)[rows[steps]], structure.find(first)[rows[steps + 1]]])
        for last, first in (polymer.link_atoms for polymer in POLYMERS.values())
    ]
    links = _whole(np.concatenate(pairs))
    return links[lengths(structure.atoms.xyz, links) < LONGEST_BACKBONE_BOND]


def cis_peptides(structure: Structure) -> tuple[np.ndarray, np.ndarray]:
    """Their C and N, and their (links,) ω in degrees."""
    links = backbone_links(structure)
    cas = structure.find("CA")[structure.atoms.residue[links]]
    quads = _whole(np.column_stack([cas[:, 0], links, cas[:, 1]]))
    omega = np.degrees(dihedrals(structure.atoms.xyz[quads]))
    return quads[np.abs(omega) < WIDEST_CIS, 1:3], omega[np.abs(omega) < WIDEST_CIS]


def disulfides(structure: Structure) -> np.ndarray:
    """Between cysteines whose sulfurs the file links to nothing else."""
    sides = _whole(np.column_stack([structure.find("SG"), structure.find("CB")]))
    sides = sides[~np.isin(sides[:, 0], stated_links(structure))]
    return sides[bridged(*structure.atoms.xyz[sides.T]), 0]


def bridged(sulfurs: np.ndarray, betas: np.ndarray) -> np.ndarray:
    """(bonds, 2) cysteines that form disulfides, given their (cysteines, 3) Sγ and Cβ."""
    pairs = KDTree(sulfurs).query_pairs(DISULFIDE_REACH, output_type="ndarray")
    spans = lengths(betas, pairs)
    pairs = pairs[(spans > DISULFIDE_CB_SPAN[0]) & (spans < DISULFIDE_CB_SPAN[1])]
    return one_each(pairs, lengths(sulfurs, pairs))


def ligand_links(structure: Structure) -> np.ndarray:
    """A ligand, sugar or modified residue is bonded to a residue that it touches at one place,
    at a bond's length. What overlaps further is a clash.
    """
    atoms, residues = structure.atoms, structure.residues
    names, which = np.unique(residues.name, return_inverse=True)
    standard = np.array([gemmi.find_tabulated_residue(n).is_standard() for n in names], bool)[which]
    able = ~are_metals(atoms.element) & ~structure.water
    pairs, excess = _touching(
        structure, able & ~(standard & residues.in_polymer)[atoms.residue], able
    )
    _, joint, counts = np.unique(
        atoms.residue[pairs], axis=0, return_inverse=True, return_counts=True
    )
    return pairs[(counts[joint] == 1) & (excess > -BOND_TOLERANCE)]


def metal_links(structure: Structure) -> np.ndarray:
    """A metal is bonded to the atoms round it, but for carbon."""
    elements = structure.atoms.element
    pairs, excess = _touching(structure, are_metals(elements), elements != "C")
    return pairs[excess > -2 * BOND_TOLERANCE]


def _touching(
    structure: Structure, some: np.ndarray, others: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """(n, 2) atoms of different residues, one from each (atoms,) set, that are no further apart
    than a bond; and (n,) Å by which each pair is longer than an ideal one.
    """
    if not some.any():
        return np.empty((0, 2), int), np.empty(0)
    atoms, own, other = structure.atoms, np.flatnonzero(some), np.flatnonzero(others)
    near = KDTree(atoms.xyz[own]).sparse_distance_matrix(
        KDTree(atoms.xyz[other]), LONGEST_BOND, output_type="ndarray"
    )
    pairs = np.unique(np.sort(np.column_stack([own[near["i"]], other[near["j"]]])), axis=0)
    excess = lengths(atoms.xyz, pairs) - covalent_radii(atoms.element)[pairs].sum(axis=1)
    kept = (excess < BOND_TOLERANCE) & np.not_equal(*atoms.residue[pairs.T])
    return pairs[kept], excess[kept]


def lengths(points: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """(n,) distances between (n, 2) of some (points, 3)."""
    return np.linalg.norm(points[pairs[:, 0]] - points[pairs[:, 1]], axis=1)


def one_each(pairs: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The (n, 2) pairs that are left when each item keeps only its shortest."""
    taken: set[int] = set()
    kept = []
    for pair in pairs[np.argsort(lengths, kind="stable")].tolist():
        if taken.isdisjoint(pair):
            taken.update(pair)
            kept.append(pair)
    return np.array(kept, int).reshape(-1, 2)


def _whole(pairs: np.ndarray) -> np.ndarray:
    return pairs[(pairs >= 0).all(axis=1)]
