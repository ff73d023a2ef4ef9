"""Reading anyone's PDB or mmCIF file."""

from pathlib import Path

import gemmi
import numpy as np

from topmast_core.algorithms.grouping import groups
from topmast_core.chemistry.components import component, standard_components
from topmast_core.errors import InputError
from topmast_core.files.source_file import SourceFile
from topmast_core.files.text_files import read_text
from topmast_core.structure.bonds import slots_of
from topmast_core.structure.header import header_of
from topmast_core.structure.model import Model
from topmast_core.structure.modelcif import with_stated_extras
from topmast_core.structure.structure import (
    NONE,
    Atoms,
    Entity,
    Link,
    LinkKind,
    Residues,
    Structure,
)
from topmast_core.structure.views import protein_of

MAX_MEGABYTES = 1000


def read_structure(file: SourceFile) -> Structure:
    """A file's first model."""
    document = gemmi.cif.Document()
    parsed = parse(file.path, file.name, document)
    try:
        structure = from_gemmi(parsed, file.name)
    except UnicodeDecodeError as error:
        raise InputError(
            f"{file.name} has characters that are not ASCII in its records."
        ) from error
    if not np.isfinite(structure.atoms.xyz).all():
        raise InputError(f"{file.name} has coordinates that are not numbers.")
    return with_stated_extras(structure, document[0]) if len(document) else structure


def import_model(file: SourceFile) -> Structure:
    """A structure that has protein in it."""
    structure = read_structure(file)
    protein_of(structure)
    return structure


def import_kept(file: SourceFile) -> Structure:
    """A structure to build round. Its water claims no room, since it may stand for protein."""
    structure = read_structure(file)
    return structure.fixing(~structure.water)


def read_protein(path: Path) -> Model:
    return protein_of(read_structure(SourceFile.at(path))).model


def parse(path: Path, name: str, document: gemmi.cif.Document | None = None) -> gemmi.Structure:
    """A file's first model, with entities and sequence positions worked out.

    `document` is filled with all that an mmCIF file holds.
    """
    text = read_text(path, name, MAX_MEGABYTES)
    try:
        parsed = gemmi.read_structure_string(
            text, format=gemmi.CoorFormat.Detect, save_doc=document
        )
    except (RuntimeError, ValueError) as error:
        cause = str(error).removeprefix("string").removesuffix("string").strip(": ")[:200]
        raise InputError(f"{name} is not a PDB or mmCIF file that can be read: {cause}") from error
    if not len(parsed) or not parsed[0].count_atom_sites():
        raise InputError(f"{name} is not a PDB or mmCIF file with atoms in it.")
    del parsed[1:]
    parsed.setup_entities()
    parsed.assign_label_seq_id()
    if parsed.input_format == gemmi.CoorFormat.Pdb:
        _name_for_mmcif(parsed)
    return parsed


def _name_for_mmcif(parsed: gemmi.Structure) -> None:
    """A polymer is labelled as its chain is named, since gemmi's labels are too long for DSSP."""
    parsed.name = "topmast"
    labels: dict[str, str] = {}
    for chain in parsed[0]:
        for residue in chain.get_polymer():
            residue.subchain = labels.setdefault(residue.subchain, chain.name or residue.subchain)
    for entity in parsed.entities:
        entity.subchains = [labels.get(label, label) for label in entity.subchains]


def from_gemmi(parsed: gemmi.Structure, name: str) -> Structure:
    """The first model of a structure whose entities are set up."""
    residues = [(index, residue) for index, chain in enumerate(parsed[0]) for residue in chain]
    entity_of = {label: n for n, entity in enumerate(parsed.entities) for label in entity.subchains}
    table = Residues(
        chain=[chain for chain, _ in residues],
        name=[r.name for _, r in residues],
        number=[r.seqid.num or 0 for _, r in residues],
        insertion=[r.seqid.icode.strip() for _, r in residues],
        entity=[entity_of[r.subchain] for _, r in residues],
        label=[r.subchain for _, r in residues],
        position=[NONE if r.label_seq is None else r.label_seq for _, r in residues],
        in_polymer=[r.entity_type == gemmi.EntityType.Polymer for _, r in residues],
        hetero=[r.het_flag == "H" for _, r in residues],
        scores=np.empty((len(residues), 0)),
    )
    chains = tuple(chain.name for chain in parsed[0])
    return Structure(
        name=name,
        entities=tuple(
            Entity(
                id=entity.name, kind=entity.entity_type.name,
                polymer_type=entity.polymer_type.name, sequence=tuple(entity.full_sequence),
            )
            for entity in parsed.entities
        ),
        chains=chains,
        residues=table,
        atoms=_with_known_elements(_atoms([residue for _, residue in residues]), table),
        links=_links(parsed, chains, table),
        header=header_of(parsed),
    )  # fmt: skip


def _atoms(residues: list[gemmi.Residue]) -> Atoms:
    atoms = [atom for residue in residues for atom in residue]
    return Atoms(
        residue=np.repeat(np.arange(len(residues)), [len(residue) for residue in residues]),
        name=[atom.name for atom in atoms],
        element=[atom.element.name for atom in atoms],
        xyz=[atom.pos.tolist() for atom in atoms],
        b_factor=[atom.b_iso for atom in atoms],
        anisotropy=[atom.aniso.elements_pdb() for atom in atoms],
        occupancy=[atom.occ for atom in atoms],
        altloc=[atom.altloc for atom in atoms],  # NumPy drops the NUL that stands for none
        charge=[atom.charge for atom in atoms],
        calc_flag=[atom.calc_flag.value for atom in atoms],
        tls_group=[atom.tls_group_id for atom in atoms],
        fixed=np.zeros(len(atoms)),
    )


def _with_known_elements(atoms: Atoms, residues: Residues) -> Atoms:
    """Where a file gives no elements gemmi guesses from the names, and may take Cα for calcium."""
    elements = atoms.element.astype("U2")
    names, which = np.unique(residues.name, return_inverse=True)
    for name, own in zip(names.tolist(), groups(which[atoms.residue], len(names)), strict=True):
        if name not in standard_components():
            own = own[elements[own] == "X"]
        if len(own) and (found := component(name)):
            slots = slots_of(atoms.name[own], found.atoms)
            elements[own[slots >= 0]] = np.array(found.elements)[slots[slots >= 0]]
    return atoms.replace(element=elements)


def _links(parsed: gemmi.Structure, chains: tuple[str, ...], table: Residues) -> tuple[Link, ...]:
    """Those whose residues are there."""
    columns = table.chain, table.number, table.insertion, table.name
    keys = zip(*(column.tolist() for column in columns), strict=True)
    row_of = {(chains[chain], *rest): row for row, (chain, *rest) in enumerate(keys)}

    def ends(*partners: gemmi.AtomAddress) -> dict[str, list]:
        places = [(p.chain_name, p.res_id.seqid, p.res_id.name) for p in partners]
        return {
            "residues": [row_of.get((c, s.num, s.icode.strip(), n)) for c, s, n in places],
            "atoms": [partner.atom_name for partner in partners],
            "altlocs": [partner.altloc.strip("\0") for partner in partners],
        }

    stated: list[dict] = [
        ends(bond.partner1, bond.partner2)
        | {"kind": bond.type.name, "name": bond.name, "restraint": bond.link_id}
        | {"to_image": bond.asu == gemmi.Asu.Different}
        for bond in parsed.connections
    ]
    stated += [
        ends(cis.partner_c, cis.partner_n)
        | {"kind": LinkKind.CIS_PEPTIDE, "altlocs": [cis.only_altloc.strip("\0")] * 2}
        | {"angle": None if np.isnan(cis.reported_angle) else cis.reported_angle}
        for cis in parsed.cispeps
        if cis.model_num == parsed[0].num
    ]
    return tuple(Link(**fields) for fields in stated if None not in fields["residues"])
