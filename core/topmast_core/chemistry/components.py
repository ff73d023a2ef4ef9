"""What each residue is made of, by the wwPDB's chemical component dictionary.

Opening the dictionary takes seconds, so the standard components come from a small copy of it that
`scripts/derive_components.py` writes.
"""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

STANDARD_FILE = Path(__file__).with_name("standard_components.json")


@dataclass(frozen=True)
class Component:
    """The heavy atoms of the free molecule. Those that leave when it is linked are among them."""

    name: str
    atoms: tuple[str, ...]
    elements: tuple[str, ...]  # as in "C" and "Zn"
    hydrogens: tuple[int, ...]  # how many each atom carries
    aromatic: tuple[bool, ...]
    bonds: tuple[tuple[int, int], ...]  # indices into `atoms`
    orders: tuple[int, ...]  # of the bonds; an aromatic ring's are 1 and 2 in turn

    def element(self, atom: str) -> str:
        return self.elements[self.atoms.index(atom)]


@cache
def standard_components() -> dict[str, Component]:
    """The amino acids, the nucleotides and water, by name."""
    entries = json.loads(STANDARD_FILE.read_text())
    return {entry[0]: Component(*map(_frozen, entry)) for entry in entries}


def component(name: str) -> Component | None:
    """None if the dictionary has no such component."""
    return standard_components().get(name) or from_dictionary(name)


@cache
def from_dictionary(name: str) -> Component | None:
    from biotite.structure.info import get_from_ccd

    def columns(category: str, *tags: str) -> list[list[str]]:
        found = (get_from_ccd(category, name, tag) for tag in tags)
        return [[] if column is None else column.as_array().tolist() for column in found]

    names, symbols, flags = columns(
        "chem_comp_atom", "atom_id", "type_symbol", "pdbx_aromatic_flag"
    )
    heavy = [row for row, symbol in enumerate(symbols) if symbol not in ("H", "D")]
    if not heavy:
        return None
    index = {names[row]: own for own, row in enumerate(heavy)}
    hydrogens, orders = [0] * len(heavy), {}
    bonds = columns("chem_comp_bond", "atom_id_1", "atom_id_2", "value_order")
    for first, second, order in zip(*bonds, strict=True):
        if first in index and second in index:
            orders[index[first], index[second]] = {"DOUB": 2, "TRIP": 3}.get(order, 1)
        elif first in index or second in index:
            hydrogens[index[first if first in index else second]] += 1
    return Component(
        name=name,
        atoms=tuple(index),
        elements=tuple(symbols[row].capitalize() for row in heavy),
        hydrogens=tuple(hydrogens),
        aromatic=tuple(flags[row] == "Y" for row in heavy),
        bonds=tuple(orders),
        orders=tuple(orders.values()),
    )


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
