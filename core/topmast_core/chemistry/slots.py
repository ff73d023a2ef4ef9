"""Which atom is in each slot of a polymer's residues. Tables are by code, and "" where none is."""

from functools import cache

import numpy as np

from topmast_core.chemistry.components import standard_components
from topmast_core.chemistry.polymer import Polymer


@cache
def slot_names(polymer: Polymer) -> np.ndarray:
    """(codes, slots)."""
    return np.array([own + ("",) * (polymer.slots - len(own)) for own in polymer.atom_names])


@cache
def slot_elements(polymer: Polymer) -> np.ndarray:
    """(codes, slots), by the component dictionary."""
    table = np.full(slot_names(polymer).shape, "", "U2")
    for names in (polymer.components, polymer.deoxy_components):
        for code, name in enumerate(names):
            found = standard_components()[name]
            for slot, atom in enumerate(polymer.atom_names[code]):
                if atom in found.atoms:
                    table[code, slot] = found.element(atom)
    return table
