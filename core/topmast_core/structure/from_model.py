"""A built model as a structure."""

from itertools import count, islice, product
from string import ascii_uppercase

import numpy as np

from topmast_core.chemistry.polymer import PROTEIN
from topmast_core.chemistry.slots import slot_elements, slot_names
from topmast_core.sequences.entities import PolymerEntity
from topmast_core.structure.annotating import with_implied_links
from topmast_core.structure.base_pairs import pairing_bonds
from topmast_core.structure.header import without_cell
from topmast_core.structure.model import Model
from topmast_core.structure.structure import (
    Atoms,
    Entity,
    Link,
    LinkKind,
    Metric,
    Residues,
    Structure,
)

CONFIDENCE = Metric(
    name="confidence",
    type="normalized score",
    description="Probability that the residue is the right amino acid within 3 angstroms",
)


def chain_names(chains: int, beside: Structure | None = None) -> list[str]:
    """A to Z, then AA, AB and so on, less the names that another structure has taken."""
    taken = {*beside.chains, *beside.residues.label.tolist()} if beside else ()
    names = ("".join(name) for size in count(1) for name in product(ascii_uppercase, repeat=size))
    return list(islice((name for name in names if name not in taken), chains))


def as_structure(
    model: Model, confidence: np.ndarray | None = None, beside: Structure | None = None
) -> Structure:
    """A residue's number is its position too. `beside` comes first, as it is but for its cell."""
    rows, names = len(model.codes), chain_names(len(model.chain_entity), beside)
    entity_of = model.chain_entity[model.chain]
    used = list(dict.fromkeys(entity_of.tolist()))
    entities = [_entity(model.entities[index], n) for n, index in enumerate(used, 1)]
    built = Structure(
        name="the model",
        entities=tuple(entities),
        chains=tuple(names),
        residues=Residues(
            chain=model.chain,
            name=[
                model.entities[e].components[c] for e, c in zip(entity_of, model.codes, strict=True)
            ],
            number=model.number,
            insertion=np.full(rows, ""),
            entity=np.argsort(used)[np.searchsorted(sorted(used), entity_of)],
            label=np.array(names)[model.chain],
            position=model.number,
            in_polymer=np.ones(rows),
            hetero=np.zeros(rows),
            scores=np.empty((rows, 0)) if confidence is None else _rounded(confidence[:, None], 2),
        ),
        atoms=atoms_of(model),
        links=_pairing_links(model),
        metrics=() if confidence is None else (CONFIDENCE,),
    )
    built = with_implied_links(built)
    return without_cell(beside).followed_by(built) if beside else built


def atoms_of(model: Model) -> Atoms:
    """With the digits that a file has. Their residues are the model's rows."""
    rows, slots = np.nonzero(model.present)
    return Atoms.plain(
        residue=rows,
        name=slot_names(model.polymer)[model.codes[rows], slots],
        element=slot_elements(model.polymer)[model.codes[rows], slots],
        xyz=_rounded(model.points, 3),
        b_factor=model.b_factors[rows, slots].round(2),
    )


def _pairing_links(model: Model) -> tuple[Link, ...]:
    rows, slots = np.divmod(pairing_bonds(model), model.polymer.slots)
    names = slot_names(model.polymer)[model.codes[rows], slots]
    return tuple(
        Link(kind=LinkKind.HYDROGEN_BOND, residues=pair, atoms=atoms)
        for pair, atoms in zip(rows.tolist(), names.tolist(), strict=True)
    )


def _entity(source: PolymerEntity, number: int) -> Entity:
    return Entity(
        id=str(number),
        kind="Polymer",
        polymer_type="PeptideL" if source.polymer is PROTEIN else "Dna" if source.deoxy else "Rna",
        sequence=tuple(source.components[code] for code in source.codes),
        # CIF 1.1 is ASCII, and cannot quote control characters.
        description=source.name.encode("unicode_escape").decode()[:1000] or None,
    )


def _rounded(values: np.ndarray, digits: int) -> np.ndarray:
    return values.astype(float).round(digits)
