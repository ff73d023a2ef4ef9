"""All the atoms of a traced nucleic acid, where the nucleotide network sees them."""

import numpy as np

from topmast_core.chemistry.polymer import FRAME, NUCLEIC_ACID
from topmast_core.chemistry.slots import slot_names
from topmast_core.maps.density import DensityMap
from topmast_core.sequences.entities import PolymerEntity
from topmast_core.structure.model import Model
from topmast_detector.nucleotide_reading import read_nucleotides


def place_nucleotides(prepared: DensityMap, backbone: Model) -> Model:
    """Their bonds have no set length until they are refined."""
    readings = read_nucleotides(prepared, backbone.atoms[:, FRAME], carefully=True)
    entity_of = backbone.chain_entity[backbone.chain]
    looks_like_dna = np.bincount(entity_of, readings.dna, len(backbone.entities)) > 0
    entities = tuple(map(_as_rna_or_dna, backbone.entities, looks_like_dna.tolist()))
    deoxy = np.array([entity.deoxy for entity in entities], bool)[entity_of, None]
    names = slot_names(NUCLEIC_ACID)[backbone.codes]
    absent = np.where(deoxy, names == "O2'", names == "C7")
    # Nothing says that a molecule begins with a phosphate, and most that are synthesised do not.
    absent |= (backbone.number == 1)[:, None] & np.isin(names, ("P", "OP1", "OP2"))
    atoms = np.where(absent[..., None], np.nan, readings.atoms_as(backbone.codes))
    return backbone.replace(entities=entities, atoms=atoms)


def _as_rna_or_dna(entity: PolymerEntity, looks_like_dna: bool) -> PolymerEntity:
    """The map decides only if no U or T of a given sequence does."""
    if entity.given and set(entity.letters) & set("UT"):
        return entity
    letters = entity.letters.replace("U", "T") if looks_like_dna else entity.letters
    return entity.replace(deoxy=looks_like_dna, letters=letters)
