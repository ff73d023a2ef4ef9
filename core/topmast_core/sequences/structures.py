"""The sequences in a PDB or mmCIF file: those that it states, or else those of its residues."""

from collections.abc import Iterator
from itertools import pairwise

import gemmi

from topmast_core.errors import InputError
from topmast_core.sequences.entry import Entry
from topmast_core.sequences.spelling import letter_of

LONGEST_STEP = 4.5  # Å between the Cα of bonded residues
LONGEST_GAP = 2000  # residues; numbering that jumps further is taken to mean nothing
PEPTIDES = (gemmi.PolymerType.PeptideL, gemmi.PolymerType.PeptideD)
NUCLEIC_ACIDS = (gemmi.PolymerType.Rna, gemmi.PolymerType.Dna, gemmi.PolymerType.DnaRnaHybrid)


def structure_entries(text: str, file_name: str) -> Iterator[Entry]:
    document = gemmi.cif.Document()
    try:
        structure = gemmi.read_structure_string(
            text, format=gemmi.CoorFormat.Detect, save_doc=document
        )
    except (RuntimeError, ValueError) as error:
        raise InputError(f"{file_name} is a damaged PDB or mmCIF file: {error!s:.200}") from error
    structure.setup_entities()
    described = {
        row.str(0): row.str(1)
        for block in document
        for row in block.find("_entity.", ["id", "pdbx_description"])
    }
    unstated: dict[str, tuple[dict[int, str], bool]] = {}
    for entity in structure.entities:
        polymers = _polymers(structure, entity)
        chain = next(iter(polymers), entity.name)
        name = " ".join(described.get(entity.name, "").split()) or f"chain {chain}"
        names = [gemmi.Entity.first_mon(item) for item in entity.full_sequence]
        nucleic = entity.polymer_type in NUCLEIC_ACIDS
        if names:
            stated = nucleic or (False if entity.polymer_type in PEPTIDES else None)
            yield Entry(name, "".join(map(letter_of, names)), stated)
        elif nucleic or entity.polymer_type in PEPTIDES:
            for chain, polymer in polymers.items():
                seen = _letters_by_position(polymer)
                copies = (other for other, _ in unstated.values() if _agree(seen, other))
                if copy := next(copies, None):
                    copy.update(seen)
                else:
                    unstated[f"chain {chain}"] = seen, nucleic
    for name, (seen, nucleic) in unstated.items():
        letters = (seen.get(position, "X") for position in range(min(seen), max(seen) + 1))
        yield Entry(name, "".join(letters), nucleic)


def _polymers(structure: gemmi.Structure, entity: gemmi.Entity) -> dict[str, gemmi.ResidueSpan]:
    """By chain, in the first model."""
    chains = structure[0] if len(structure) else ()
    polymers = {chain.name: polymer for chain in chains if len(polymer := chain.get_polymer())}
    return {name: own for name, own in polymers.items() if own[0].subchain in entity.subchains}


def _letters_by_position(polymer: gemmi.ResidueSpan) -> dict[int, str]:
    """The file's numbers tell how long a gap is, but only where the chain is broken."""
    residues = list(polymer.first_conformer())
    position = residues[0].seqid.num or 0
    seen = {position: letter_of(residues[0].name)}
    for before, after in pairwise(residues):
        step = (after.seqid.num or 0) - (before.seqid.num or 0)
        position += step if 1 < step < LONGEST_GAP and not _bonded(before, after) else 1
        seen[position] = letter_of(after.name)
    return seen


def _bonded(before: gemmi.Residue, after: gemmi.Residue) -> bool:
    first, second = before.get_ca(), after.get_ca()
    return bool(first and second and first.pos.dist(second.pos) < LONGEST_STEP)


def _agree(one: dict[int, str], other: dict[int, str]) -> bool:
    """Copies of a protein may lack different residues."""
    common = one.keys() & other.keys()
    overlap = 2 * len(common) > min(len(one), len(other))
    return overlap and all(one[position] == other[position] for position in common)
