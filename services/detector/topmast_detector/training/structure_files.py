"""Training entries from PDB and mmCIF files."""

import sys
from pathlib import Path

import gemmi
import numpy as np

from topmast_core.chemistry.amino_acids import CA, UNKNOWN
from topmast_core.chemistry.polymer import PROTEIN
from topmast_core.errors import InputError
from topmast_core.files.source_file import SourceFile
from topmast_core.structure.reading import read_structure
from topmast_core.structure.views import view_of
from topmast_detector.training.entry import ION, LIGAND, NUCLEIC, Entry
from topmast_detector.training.nucleotides import gather

SUFFIXES = {".pdb", ".ent", ".cif", ".mmcif"}
LEAST_RESIDUES, LEAST_NUCLEOTIDES = 40, 8


def read_structures(folder: Path) -> list[Entry]:
    """The usable structures in a folder and below it. The others are named on stderr."""
    entries = []
    for path in sorted(p for p in folder.rglob("*") if SUFFIXES & set(p.suffixes)):
        try:
            entries.append(read_entry(path))
        except InputError as error:
            print(f"Left out: {error}", file=sys.stderr)
    return entries


def read_entry(path: Path) -> Entry:
    protein = view_of(read_structure(SourceFile.at(path)), PROTEIN)
    whole = ~np.isnan(protein.model.atoms[:, :3]).any(axis=(1, 2))
    model = protein.model.select("residues", whole & (protein.model.codes != UNKNOWN))
    structure = protein.structure
    rest = structure.atoms.select(
        "atoms", ~structure.water & ~np.isin(structure.atoms.residue, protein.rows)
    )
    names, sizes = structure.residues.name, np.bincount(structure.atoms.residue)
    is_nucleic = [gemmi.find_tabulated_residue(name).is_nucleic_acid() for name in names]
    kinds = np.select(
        [np.array(is_nucleic)[rest.residue], sizes[rest.residue] == 1], [NUCLEIC, ION], LIGAND
    )
    nucleic = rest.select("atoms", kinds == NUCLEIC)
    rows, owners = np.unique(nucleic.residue, return_inverse=True)
    nucleotides, taken = gather(
        names[rows], owners, nucleic.name, nucleic.xyz.astype(np.float32), nucleic.b_factor.clip(0)
    )
    if len(model.codes) < LEAST_RESIDUES and len(nucleotides) < LEAST_NUCLEOTIDES:
        raise InputError(
            f"{path} has under {LEAST_RESIDUES} residues with a whole backbone, "
            f"and under {LEAST_NUCLEOTIDES} nucleotides."
        )
    left = kinds != NUCLEIC
    left[kinds == NUCLEIC] = ~taken
    numbers = [gemmi.Element(element).atomic_number for element in rest.element[left]]
    return Entry(
        name=path.name.partition(".")[0].lower(),
        codes=model.codes,
        chain=model.chain,
        atoms=model.atoms,
        b_factors=np.maximum(model.b_factors[:, CA], 0),
        other_atoms=rest.xyz[left].astype(np.float32),
        other_elements=np.array(numbers, np.uint8),
        other_kinds=kinds[left].astype(np.uint8),
        nucleotides=nucleotides,
    )
