"""Reading anyone's PDB or mmCIF file."""

from pathlib import Path
from typing import Annotated

import gemmi
import numpy as np

from topmast_core import modelcif
from topmast_core.amino_acids import ATOM_NAMES, CA, SLOTS, encode
from topmast_core.errors import InputError
from topmast_core.model import Model, ModelFacts
from topmast_core.record import Record, Shape
from topmast_core.sequences import Protein
from topmast_core.source_file import SourceFile
from topmast_core.structure.reading import from_gemmi
from topmast_core.structure.structure import Structure
from topmast_core.text_files import read_text

MAX_MEGABYTES = 1000
LONGEST_STEP = 4.5  # Å between the Cα of bonded residues
LONGEST_GAP = 2000  # residues; numbering that jumps further is taken to mean nothing


class ImportedModel(Record):
    """A file's first model. `model` has its amino acids, numbered by position in their protein."""

    name: str
    model: Model
    chain_names: tuple[str, ...]  # the file's, for each of the model's chains
    labels: tuple[str, ...]  # the file's number and insertion code, for each residue
    other_atoms: Annotated[np.ndarray, Shape("others 3")]  # Å: the other heavy atoms, but water
    mmcif: Annotated[np.ndarray, Shape("bytes", np.uint8)]  # all of it, to write results into

    @property
    def all_atoms(self) -> np.ndarray:
        """(atoms, 3) Å: every heavy atom but water."""
        return np.concatenate([self.model.points, self.other_atoms])

    def whole(self) -> Structure:
        return from_gemmi(self.structure(), self.name)

    def structure(self) -> gemmi.Structure:
        return gemmi.read_structure_string(self.mmcif.tobytes(), format=gemmi.CoorFormat.Mmcif)

    def facts(self) -> ModelFacts:
        return self.model.facts()


def read_structure(
    path: Path, name: str, document: gemmi.cif.Document | None = None
) -> gemmi.Structure:
    """The first model in a PDB or mmCIF file, with entities and sequence positions worked out.

    `document` is filled with all that an mmCIF file holds.
    """
    text = read_text(path, name, MAX_MEGABYTES, errors="replace")  # remarks come in any encoding
    try:
        structure = gemmi.read_structure_string(
            text, format=gemmi.CoorFormat.Detect, save_doc=document
        )
    except (RuntimeError, ValueError) as error:
        cause = str(error).removeprefix("string").removesuffix("string").strip(": ")[:200]
        raise InputError(f"{name} is not a PDB or mmCIF file that can be read: {cause}") from error
    if not len(structure) or not structure[0].count_atom_sites():
        raise InputError(f"{name} is not a PDB or mmCIF file with atoms in it.")
    del structure[1:]
    structure.setup_entities()
    structure.assign_label_seq_id()
    return structure


def is_amino_acid(residue: gemmi.Residue) -> bool:
    return gemmi.find_tabulated_residue(residue.name).is_amino_acid() and "CA" in residue


def is_in_protein(residue: gemmi.Residue) -> bool:
    return is_amino_acid(residue) and residue.entity_type == gemmi.EntityType.Polymer


def _letter(residue_name: str) -> str:
    """A modified amino acid counts as its parent."""
    first = gemmi.Entity.first_mon(residue_name)
    return gemmi.find_tabulated_residue(first).one_letter_code.upper().strip() or "X"


def import_model(file: SourceFile, *, needs_protein: bool = True) -> ImportedModel:
    given = gemmi.cif.Document()
    structure = read_structure(file.path, file.name, given)
    try:
        document = structure.make_mmcif_document()
        if len(given):
            modelcif.copy_confidence(given[0], document[0])
        text = document.as_string()
    except UnicodeDecodeError as error:
        raise InputError(
            f"{file.name} has characters that are not ASCII in its records."
        ) from error
    structure.remove_alternative_conformations()
    structure.remove_hydrogens()
    structure.remove_waters()
    proteins: dict[str, Protein] = {}
    names, chain_letters, residues, numbers, others = [], [], [], [], []
    for chain in structure[0]:
        others += [atom.pos.tolist() for r in chain if not is_in_protein(r) for atom in r]
        own = [r for r in chain if is_in_protein(r)]
        if own:
            letters, positions = _sequence(structure, own)
            proteins.setdefault(letters, Protein(name=f"chain {chain.name}", letters=letters))
            names.append(chain.name)
            chain_letters.append(letters)
            numbers.append(positions)
            residues += own
    if needs_protein and not residues:
        raise InputError(f"{file.name} has no protein chain in it.")

    codes = encode("".join(_letter(residue.name) for residue in residues))
    atoms, b_factors = np.full((len(codes), SLOTS, 3), np.nan), np.zeros((len(codes), SLOTS))
    for row, (residue, code) in enumerate(zip(residues, codes, strict=True)):
        for atom in residue:
            name = "SD" if (residue.name, atom.name) == ("MSE", "SE") else atom.name
            if name in ATOM_NAMES[code]:
                slot = ATOM_NAMES[code].index(name)
                atoms[row, slot], b_factors[row, slot] = atom.pos.tolist(), atom.b_iso
            else:
                others.append(atom.pos.tolist())
    if not (np.isfinite(atoms[:, CA]).all() and np.isfinite(others).all()):
        raise InputError(f"{file.name} has coordinates that are not numbers.")
    model = Model(
        proteins=tuple(proteins.values()),
        chain_protein=[list(proteins).index(letters) for letters in chain_letters],
        chain=np.repeat(np.arange(len(names)), [len(positions) for positions in numbers]),
        number=np.concatenate([[], *numbers]),
        codes=codes,
        atoms=atoms,
        b_factors=b_factors,
        predicted=np.zeros(len(codes)),
    )
    return ImportedModel(
        name=file.name,
        model=model,
        chain_names=tuple(names),
        labels=tuple(str(residue.seqid) for residue in residues),
        other_atoms=np.reshape(others, (-1, 3)),
        mmcif=np.frombuffer(text.encode(), np.uint8),
    )


def _sequence(structure: gemmi.Structure, residues: list[gemmi.Residue]) -> tuple[str, np.ndarray]:
    """A chain's whole sequence, and each residue's 1-based position in it.

    If the file does not state the sequence, it is read off the residues, with X in the gaps.
    """
    stated = [e.full_sequence for e in structure.entities if residues[0].subchain in e.subchains]
    positions = np.array([residue.label_seq or 0 for residue in residues])
    if stated and (np.diff(positions, prepend=0) > 0).all() and positions[-1] <= len(stated[0]):
        return "".join(map(_letter, stated[0])), positions
    cas = np.array([residue["CA"][0].pos.tolist() for residue in residues])
    steps = np.diff([residue.seqid.num for residue in residues])
    bonded = np.linalg.norm(np.diff(cas, axis=0), axis=1) < LONGEST_STEP
    steps = np.where(bonded, 1, np.where((steps > 0) & (steps < LONGEST_GAP), steps, 2))
    positions = np.cumsum([1, *steps])
    letters = np.full(positions[-1], "X")
    letters[positions - 1] = [_letter(residue.name) for residue in residues]
    return "".join(letters), positions
