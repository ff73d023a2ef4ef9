"""Writing a structure as mmCIF."""

from collections.abc import Iterator
from itertools import count, islice

import gemmi
import numpy as np

from topmast_core.algorithms.grouping import groups
from topmast_core.structure.header import header_block
from topmast_core.structure.modelcif import add_component_types, add_scores, add_sequence_scheme
from topmast_core.structure.sequencing import with_sequences
from topmast_core.structure.structure import NONE, Atoms, LinkKind, Structure


def to_mmcif(structure: Structure) -> str:
    structure = with_sequences(structure)
    parsed = to_gemmi(structure)
    cell = parsed.cell.is_crystal()
    wanted = gemmi.MmcifOutputGroups(True, cell=cell, symmetry=cell, auth_all=True)
    document = parsed.make_mmcif_document(wanted)
    block = document.sole_block()
    descriptions = {entity.id: entity.description for entity in structure.entities}
    if entities := block.get_mmcif_category("_entity"):
        entities["pdbx_description"] = [descriptions[entity] for entity in entities["id"]]
        block.set_mmcif_category("_entity", entities)
    add_component_types(block)
    add_sequence_scheme(block, parsed)
    add_scores(block, structure)
    return document.as_string()


def to_gemmi(structure: Structure) -> gemmi.Structure:
    """Residues without atoms, and chains without residues, are left out."""
    parsed = gemmi.make_structure_from_block(header_block(structure))
    del parsed[:]
    model, residues = parsed.add_model(gemmi.Model(1)), _residues(structure)
    sizes = map(len, groups(structure.residues.chain, len(structure.chains)))
    for name, size in zip(structure.chains, sizes, strict=True):
        if own := [residue for residue in islice(residues, size) if len(residue)]:
            model.add_chain(name).append_residues(own)
    _set_entities(parsed, structure)
    _add_links(parsed, structure)
    return parsed


def _set_entities(parsed: gemmi.Structure, structure: Structure) -> None:
    """Those of the header are filled in, since they hold references to sequence databases."""
    residues = structure.residues.select("residues", structure.present)
    stated, entities = {entity.name: entity for entity in parsed.entities}, gemmi.EntityList()
    members = groups(residues.entity, len(structure.entities))
    for own, rows in zip(structure.entities, members, strict=True):
        entity = stated.get(own.id) or gemmi.Entity(own.id)
        entity.entity_type = gemmi.EntityType[own.kind]
        entity.polymer_type = gemmi.PolymerType[own.polymer_type]
        entity.subchains = list(dict.fromkeys(residues.label[rows].tolist()))
        entity.full_sequence = list(own.sequence)
        entities.append(entity)
    parsed.entities = entities


def _residues(structure: Structure) -> Iterator[gemmi.Residue]:
    table, atoms = structure.residues, _atoms(structure.atoms)
    kinds = [gemmi.EntityType[entity.kind] for entity in structure.entities]
    # As lists, since reading an array one number at a time is slow.
    columns = (
        table.name, table.number, table.insertion, table.entity, table.label, table.position,
        table.hetero, np.bincount(structure.atoms.residue, minlength=len(table.name)),
    )  # fmt: skip
    for name, number, insertion, entity, label, position, hetero, size in zip(
        *(column.tolist() for column in columns), strict=True
    ):
        residue = gemmi.Residue()
        residue.name, residue.seqid = name, gemmi.SeqId(number, insertion or " ")
        residue.entity_id, residue.entity_type = structure.entities[entity].id, kinds[entity]
        residue.subchain, residue.label_seq = label, None if position == NONE else position
        residue.het_flag = "H" if hetero else "A"
        for atom in islice(atoms, size):
            residue.add_atom(atom)
        yield residue


def _atoms(table: Atoms) -> Iterator[gemmi.Atom]:
    elements = {symbol: gemmi.Element(symbol) for symbol in set(table.element.tolist())}
    unusual = (table.occupancy != 1) | (table.altloc != "") | table.anisotropy.any(axis=1)
    unusual |= (table.charge != 0) | (table.calc_flag != 0) | (table.tls_group >= 0)
    columns = table.name, table.element, table.xyz, table.b_factor, unusual
    for row, (name, element, xyz, b_factor, has_more) in enumerate(
        zip(*(column.tolist() for column in columns), strict=True)
    ):
        atom = gemmi.Atom()
        atom.name, atom.element = name, elements[element]
        atom.pos, atom.b_iso = gemmi.Position(*xyz), b_factor
        if has_more:
            atom.occ, atom.altloc = table.occupancy.item(row), table.altloc.item(row) or "\0"
            atom.aniso = gemmi.SMat33f(*table.anisotropy[row].tolist())
            atom.charge, atom.tls_group_id = table.charge.item(row), table.tls_group.item(row)
            atom.calc_flag = gemmi.CalcFlag(table.calc_flag.item(row))
        yield atom


def _add_links(parsed: gemmi.Structure, structure: Structure) -> None:
    """A link that has no name, or one that is taken, is given one."""
    residues, there = structure.residues, structure.present

    def address(row: int, atom: str, altloc: str) -> gemmi.AtomAddress:
        number = gemmi.SeqId(residues.number.item(row), residues.insertion.item(row) or " ")
        chain = structure.chains[residues.chain[row]]
        return gemmi.AtomAddress(chain, number, residues.name.item(row), atom, altloc or "\0")

    given, used, cispeps = {link.name for link in structure.links}, {""}, []
    spare = (name for number in count(1) if (name := f"link{number}") not in given)
    for link in (link for link in structure.links if there[list(link.residues)].all()):
        ends = map(address, link.residues, link.atoms, link.altlocs)
        if link.kind is LinkKind.CIS_PEPTIDE:
            cis = gemmi.CisPep()
            cis.partner_c, cis.partner_n = ends
            cis.model_num, cis.only_altloc = 1, link.altlocs[0] or "\0"
            cis.reported_angle = np.nan if link.angle is None else link.angle
            cispeps.append(cis)
        else:
            bond = gemmi.Connection()
            bond.partner1, bond.partner2 = ends
            bond.name = next(spare) if link.name in used else link.name
            bond.type, bond.link_id = gemmi.ConnectionType[link.kind], link.restraint
            bond.asu = gemmi.Asu.Different if link.to_image else gemmi.Asu.Same
            parsed.connections.append(bond)
            used.add(link.name)
    parsed.cispeps = cispeps  # gemmi hands out a copy of this list, so it cannot be added to
