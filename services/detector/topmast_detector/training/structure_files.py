"""Training entries from PDB and mmCIF files."""

import sys
from pathlib import Path

import gemmi
import numpy as np

from topmast_core.chemistry.amino_acids import CA, UNKNOWN
from topmast_core.errors import InputError
from topmast_core.files.source_file import SourceFile
from topmast_core.structure.reading import import_model
from topmast_core.structure.views import protein_of
from topmast_core.structure.writing import to_gemmi
from topmast_detector.training.corpus import ION, LIGAND, NUCLEIC, Entry

SUFFIXES = {".pdb", ".ent", ".cif", ".mmcif"}
LEAST_RESIDUES = 40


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
    protein = protein_of(import_model(SourceFile.at(path)))
    whole = ~np.isnan(protein.model.atoms[:, :3]).any(axis=(1, 2))
    model = protein.model.select("residues", whole & (protein.model.codes != UNKNOWN))
    if len(model.codes) < LEAST_RESIDUES:
        raise InputError(f"{path} has under {LEAST_RESIDUES} residues with a whole backbone.")
    structure = protein.structure
    rest = structure.with_atoms(~structure.water & ~np.isin(structure.atoms.residue, protein.rows))
    others = [
        (*site.atom.pos.tolist(), site.atom.element.atomic_number, _kind(site.residue))
        for site in to_gemmi(rest)[0].all()
    ]
    table = np.array(others, np.float32).reshape(-1, 5)
    return Entry(
        name=path.name.partition(".")[0].lower(),
        codes=model.codes,
        chain=model.chain,
        atoms=model.atoms,
        b_factors=np.maximum(model.b_factors[:, CA], 0),
        other_atoms=table[:, :3],
        other_elements=table[:, 3].astype(np.uint8),
        other_kinds=table[:, 4].astype(np.uint8),
    )


def _kind(residue: gemmi.Residue) -> int:
    if gemmi.find_tabulated_residue(residue.name).is_nucleic_acid():
        return NUCLEIC
    return ION if len(residue) == 1 else LIGAND
