"""One polymer's residues in a structure, as a `Model`."""

from collections.abc import Sequence
from dataclasses import dataclass

import gemmi
import numpy as np

from topmast_core.algorithms.grouping import groups
from topmast_core.chemistry.polymer import ANCHOR, PROTEIN, Polymer
from topmast_core.errors import InputError
from topmast_core.sequences.entities import PolymerEntity
from topmast_core.structure.bonds import slots_of
from topmast_core.structure.model import Model
from topmast_core.structure.sequencing import anchors, implied_sequence
from topmast_core.structure.structure import Structure

STAND_INS = {("MSE", "SE"): "SD"}  # atoms of modified residues that fill another's slot


@dataclass(frozen=True)
class View:
    """The model's residues are numbered by position, and a modified one counts as its parent."""

    structure: Structure  # the `heavy_conformer` of the one that was viewed
    model: Model
    rows: np.ndarray  # (residues,) in the structure
    atoms: np.ndarray  # (residues, slots) in the structure, or -1
    chains: np.ndarray  # (chains,) in the structure

    @property
    def chain_names(self) -> tuple[str, ...]:
        return tuple(self.structure.chains[chain] for chain in self.chains)

    @property
    def labels(self) -> tuple[str, ...]:
        """The user's number and insertion code, for each residue."""
        residues = self.structure.residues
        return tuple(
            np.char.add(residues.number.astype(str), residues.insertion)[self.rows].tolist()
        )

    @property
    def fixed(self) -> np.ndarray:
        """(residues,) which must not move."""
        return self.structure.atoms.fixed[self.atoms[:, ANCHOR]]

    @property
    def outside(self) -> np.ndarray:
        """(the structure's atoms,) which have no slot in the model."""
        return ~np.isin(np.arange(len(self.structure.atoms.name)), self.atoms)


def protein_of(structure: Structure) -> View:
    view = view_of(structure, PROTEIN)
    if not len(view.rows):
        raise InputError(f"{structure.name} has no protein chain in it.")
    return view


def view_of(structure: Structure, polymer: Polymer) -> View:
    structure = structure.heavy_conformer()
    residues, points = structure.residues, anchors(structure, polymer)
    names, which = np.unique(residues.name, return_inverse=True)
    belongs = np.array([_belongs(name, polymer) for name in names], bool)[which]
    rows = np.flatnonzero(belongs & residues.in_polymer & ~np.isnan(points[:, 0]))
    codes = polymer.encode(_spell(names.tolist(), polymer))[which[rows]]
    chains, chain = np.unique(residues.chain[rows], return_inverse=True)

    entities: dict[tuple[str, bool], PolymerEntity] = {}
    chain_keys, number = [], np.zeros(len(rows))
    for index, own in zip(chains, groups(chain), strict=True):
        sequence, number[own] = _sequence(structure, rows[own], points, polymer)
        deoxy = np.isin(residues.name[rows[own]], polymer.deoxy_components).mean() > 0.5
        entity = PolymerEntity(
            name=f"chain {structure.chains[index]}", letters=_spell(sequence, polymer),
            polymer_name=polymer.name, deoxy=bool(deoxy),
        )  # fmt: skip
        chain_keys.append((entity.letters, entity.deoxy))
        entities.setdefault(chain_keys[-1], entity)
    atoms = _in_slots(structure, rows, codes, polymer)
    model = Model(
        polymer_name=polymer.name,
        entities=tuple(entities.values()),
        chain_entity=[list(entities).index(key) for key in chain_keys],
        chain=chain,
        number=number,
        codes=codes,
        atoms=np.where(atoms[..., None] >= 0, structure.atoms.xyz[atoms], np.nan),
        b_factors=np.where(atoms >= 0, structure.atoms.b_factor[atoms], 0),
        predicted=np.zeros(len(rows)),
    )
    return View(structure, model, rows, atoms, chains)


def _belongs(name: str, polymer: Polymer) -> bool:
    known = gemmi.find_tabulated_residue(name)
    return known.is_amino_acid() if polymer is PROTEIN else known.is_nucleic_acid()


def _spell(components: Sequence[str], polymer: Polymer) -> str:
    known = (gemmi.find_tabulated_residue(gemmi.Entity.first_mon(name)) for name in components)
    return "".join(k.one_letter_code.upper().strip() or polymer.unknown_letter for k in known)


def _sequence(
    structure: Structure, rows: np.ndarray, points: np.ndarray, polymer: Polymer
) -> tuple[tuple[str, ...], np.ndarray]:
    """The components that are stated for a chain, if its residues have their places among them."""
    residues = structure.residues
    stated, positions = (
        structure.entities[residues.entity[rows[0]]].sequence,
        residues.position[rows],
    )
    if positions.min() > 0 and (np.diff(positions) > 0).all() and positions[-1] <= len(stated):
        return stated, positions
    return implied_sequence(residues.name[rows], residues.number[rows], points[rows], polymer)


def _in_slots(
    structure: Structure, rows: np.ndarray, codes: np.ndarray, polymer: Polymer
) -> np.ndarray:
    atoms, names = structure.atoms, structure.atoms.name.astype("U8")
    for (residue, name), slot_name in STAND_INS.items():
        names[(structure.residues.name == residue)[atoms.residue] & (names == name)] = slot_name
    own = np.flatnonzero(np.isin(atoms.residue, rows))[::-1]  # so that the first of a name wins
    row = np.searchsorted(rows, atoms.residue[own])
    table = np.full((len(rows), polymer.slots), -1)
    for code, chosen in enumerate(groups(codes[row])):
        slots = slots_of(names[own[chosen]], polymer.atom_names[code])
        table[row[chosen[slots >= 0]], slots[slots >= 0]] = own[chosen[slots >= 0]]
    return table
