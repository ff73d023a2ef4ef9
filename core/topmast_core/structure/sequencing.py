"""The sequence of a chain whose file does not state one."""

import numpy as np

from topmast_core.chemistry.polymer import ANCHOR, NUCLEIC_ACID, PROTEIN, Polymer
from topmast_core.structure.structure import Structure, free_ids

LONGEST_GAP = 2000  # residues; numbering that jumps further is taken to mean nothing
POLYMER_TYPES = {
    "PeptideL": PROTEIN, "PeptideD": PROTEIN,
    "Rna": NUCLEIC_ACID, "Dna": NUCLEIC_ACID, "DnaRnaHybrid": NUCLEIC_ACID,
}  # fmt: skip


def anchors(structure: Structure, polymer: Polymer) -> np.ndarray:
    """(residues, 3) Å; NaN where there is none."""
    found = structure.find(polymer.atom_names[0][ANCHOR])
    return np.append(structure.atoms.xyz, np.full((1, 3), np.nan), axis=0)[found]


def implied_sequence(
    names: np.ndarray, numbers: np.ndarray, anchors: np.ndarray, polymer: Polymer
) -> tuple[tuple[str, ...], np.ndarray]:
    """A chain's components, with unknown ones in its gaps, and each residue's 1-based position.

    Its numbers tell how long a gap is, but only where the chain is broken.
    """
    longest = polymer.spacing.step + 2 * polymer.spacing.step_spread
    bonded = np.linalg.norm(np.diff(anchors, axis=0), axis=1) < longest
    steps = np.diff(numbers)
    steps = np.where(bonded, 1, np.where((steps > 0) & (steps < LONGEST_GAP), steps, 2))
    positions = np.cumsum([1, *steps])
    sequence = np.full(positions[-1], polymer.components[polymer.unknown], object)
    sequence[positions - 1] = names.tolist()
    return tuple(sequence), positions


def with_sequences(structure: Structure) -> Structure:
    """Every protein and nucleic acid has a sequence, without which DSSP finds no chain."""
    residues, entities = structure.residues, list(structure.entities)
    unstated = [not e.sequence and e.polymer_type in POLYMER_TYPES for e in entities]
    lacking = np.array(unstated, bool)[residues.entity] & residues.in_polymer & structure.present
    if not lacking.any():
        return structure
    first, spare = structure.heavy_conformer(), free_ids(structure.entities)
    there, entity, position = first.present, residues.entity.copy(), residues.position.copy()
    points = {polymer: anchors(first, polymer) for polymer in set(POLYMER_TYPES.values())}
    for label in dict.fromkeys(residues.label[lacking].tolist()):
        rows = np.flatnonzero(lacking & (residues.label == label))
        if not len(own := rows[there[rows]]):
            continue
        index = entity[own[0]]
        polymer = POLYMER_TYPES[entities[index].polymer_type]
        sequence, positions = implied_sequence(
            residues.name[own], residues.number[own], points[polymer][own], polymer
        )
        position[rows] = positions[np.cumsum(there[rows]) - 1]  # alternatives share a position
        if entities[index].sequence not in ((), sequence):  # a copy that lacks other residues
            entity[rows] = len(entities)
            entities.append(entities[index].replace(id=next(spare), sequence=sequence))
        else:
            entities[index] = entities[index].replace(sequence=sequence)
    return structure.replace(
        entities=tuple(entities), residues=residues.replace(entity=entity, position=position)
    )
