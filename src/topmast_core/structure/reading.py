"""Reading anyone's PDB or mmCIF file."""

import gemmi
import numpy as np

from topmast_core.structure.structure import (
    NONE,
    Atoms,
    Entity,
    Link,
    LinkKind,
    Residues,
    Structure,
)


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
        atoms=_atoms([residue for _, residue in residues]),
        links=_links(parsed, chains, table),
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
