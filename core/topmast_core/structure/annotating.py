"""What a model's coordinates imply, stated for programs that do not work it out."""

import numpy as np

from topmast_core.structure.links import cis_peptides, disulfides
from topmast_core.structure.structure import Link, LinkKind, Structure


def with_implied_links(structure: Structure) -> Structure:
    """With the disulfides and cis peptides that refinement programs would otherwise undo.

    It takes a `heavy_conformer`. Of fixed atoms, no more and no less is said than was.
    """
    residue, moved = structure.atoms.residue, ~structure.atoms.fixed
    free = np.isin(np.arange(len(structure.residues.name)), residue[moved])
    links = [
        link
        for link in structure.links
        if link.kind is not LinkKind.CIS_PEPTIDE or not free[list(link.residues)].any()
    ]
    links += [
        Link(kind=LinkKind.DISULFIDE, residues=pair, atoms=("SG", "SG"))
        for pair in sorted(residue[disulfides(structure)].tolist())
        if free[pair].any()
    ]
    peptides, angles = cis_peptides(structure)
    links += [
        Link(kind=LinkKind.CIS_PEPTIDE, residues=pair, atoms=("", ""), angle=round(angle, 1))
        for pair, angle in zip(residue[peptides].tolist(), angles.tolist(), strict=True)
        if free[pair].any()
    ]
    return structure.replace(links=tuple(links))
