"""A model of any chemistry, as tables of entities, chains, residues, atoms and links."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from itertools import count
from typing import Annotated, Any, Self

import numpy as np
from pydantic import model_validator

from topmast_core.record import Record, Shape

NONE = np.iinfo(np.int32).min  # in a column of integers
WATERS = ("HOH", "DOD", "WAT", "H2O")


class Entity(Record):
    """A kind of molecule."""

    id: str
    kind: str  # a `gemmi.EntityType`, such as "Polymer" or "Water"
    polymer_type: str  # a `gemmi.PolymerType`, such as "PeptideL" or "Rna"
    sequence: tuple[str, ...] = ()  # components, built or not; empty if it is not stated
    description: str | None = None


def free_ids(entities: Iterable[Entity]) -> Iterator[str]:
    taken = {entity.id for entity in entities}
    return (str(number) for number in count(1) if str(number) not in taken)


class Metric(Record):
    """A figure that is given for each residue, as ModelCIF describes one."""

    name: str | None = None
    type: str | None = None
    description: str | None = None


class Residues(Record):
    """Names and numbers are the user's, but for `label` and `position`, which are mmCIF's own."""

    chain: Annotated[np.ndarray, Shape("residues", np.int32)]  # index into the chains; ascending
    name: Annotated[np.ndarray, Shape("residues", np.str_)]  # of its component
    number: Annotated[np.ndarray, Shape("residues", np.int32)]
    insertion: Annotated[np.ndarray, Shape("residues", np.str_)]  # code, or empty
    entity: Annotated[np.ndarray, Shape("residues", np.int32)]  # index into the entities
    label: Annotated[np.ndarray, Shape("residues", np.str_)]  # of its molecule: label_asym_id
    position: Annotated[np.ndarray, Shape("residues", np.int32)]  # 1-based in the entity, or NONE
    in_polymer: Annotated[np.ndarray, Shape("residues", np.bool_)]  # as a free amino acid is not
    hetero: Annotated[np.ndarray, Shape("residues", np.bool_)]  # written as HETATM
    scores: Annotated[np.ndarray, Shape("residues metrics", np.float64)]  # NaN where not given


class Atoms(Record):
    residue: Annotated[np.ndarray, Shape("atoms", np.int32)]  # ascending
    name: Annotated[np.ndarray, Shape("atoms", np.str_)]
    element: Annotated[np.ndarray, Shape("atoms", np.str_)]  # as in "C" and "Zn"
    xyz: Annotated[np.ndarray, Shape("atoms 3", np.float64)]  # Å
    b_factor: Annotated[np.ndarray, Shape("atoms")]  # Å²
    anisotropy: Annotated[np.ndarray, Shape("atoms 6")]  # Å²: U11 U22 U33 U12 U13 U23, or zeros
    occupancy: Annotated[np.ndarray, Shape("atoms")]
    altloc: Annotated[np.ndarray, Shape("atoms", np.str_)]  # its alternative location, or empty
    charge: Annotated[np.ndarray, Shape("atoms", np.int8)]
    calc_flag: Annotated[np.ndarray, Shape("atoms", np.int8)]  # a `gemmi.CalcFlag`
    tls_group: Annotated[np.ndarray, Shape("atoms", np.int16)]  # or -1
    fixed: Annotated[np.ndarray, Shape("atoms", np.bool_)]  # it must not move

    @classmethod
    def plain(cls, *, residue: np.ndarray, **columns: Any) -> Self:
        """Atoms that are whole, isotropic, uncharged and free to move."""
        zeros = np.zeros(len(residue))
        return cls(
            residue=residue, anisotropy=np.zeros((len(residue), 6)), occupancy=zeros + 1,
            altloc=np.full(len(residue), ""), charge=zeros, calc_flag=zeros, tls_group=zeros - 1,
            fixed=zeros, **columns,
        )  # fmt: skip


class LinkKind(StrEnum):
    """The values are a `gemmi.ConnectionType`, but for the last."""

    COVALENT = "Covale"
    DISULFIDE = "Disulf"
    METAL = "MetalC"
    HYDROGEN_BOND = "Hydrog"
    UNKNOWN = "Unknown"
    CIS_PEPTIDE = "Cis"


class Link(Record):
    """What a file states of two residues. Its atoms go by name, and so outlast a rebuilding."""

    kind: LinkKind
    residues: tuple[int, int]
    atoms: tuple[str, str]
    altlocs: tuple[str, str] = ("", "")
    name: str = ""
    restraint: str = ""  # its id in CCP4's library
    to_image: bool = False  # the second residue is a copy by the crystal's symmetry
    angle: float | None = None  # degrees: a cis peptide's ω

    def renumbered(self, first: int, second: int) -> Self:
        return self.model_copy(update={"residues": (first, second)})


class Structure(Record):
    """A residue may have no atoms, so that choosing among atoms leaves its row where it is."""

    name: str  # of its file, for messages
    entities: tuple[Entity, ...]
    chains: tuple[str, ...]  # the user's names
    residues: Residues
    atoms: Atoms
    links: tuple[Link, ...] = ()
    metrics: tuple[Metric, ...] = ()  # the columns of the residues' scores
    header: str = ""  # the rest of its file, such as the title, cell and helices, as mmCIF

    @model_validator(mode="after")
    def _is_sorted(self) -> Self:
        if (np.diff(self.residues.chain) < 0).any() or (np.diff(self.atoms.residue) < 0).any():
            raise ValueError("atoms must be sorted by residue, and residues by chain")
        return self

    @property
    def water(self) -> np.ndarray:
        """(atoms,) which are water's."""
        return np.isin(self.residues.name, WATERS)[self.atoms.residue]

    @property
    def heavy(self) -> np.ndarray:
        """(atoms,) which are not hydrogen."""
        return ~np.isin(self.atoms.element, ("H", "D"))

    @property
    def present(self) -> np.ndarray:
        """(residues,) which have atoms."""
        return np.bincount(self.atoms.residue, minlength=len(self.residues.name)) > 0

    @property
    def fixed_points(self) -> np.ndarray:
        """(n, 3) Å: the heavy atoms that must not move, of which all else must keep clear."""
        return self.atoms.xyz[self.atoms.fixed & self.heavy]

    def fixing(self, chosen: np.ndarray) -> Self:
        """With the (atoms,) `chosen` ones marked as fixed, and no others."""
        return self.replace(atoms=self.atoms.replace(fixed=chosen))

    def moved(self, rotation: np.ndarray, shift: np.ndarray) -> Self:
        """With each x at `x @ rotation + shift`. Both may have a first axis of atoms."""
        atoms, (rows, columns) = self.atoms, ([0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2])
        tensors = np.empty((len(atoms.name), 3, 3))
        tensors[:, rows, columns] = tensors[:, columns, rows] = atoms.anisotropy
        turned = np.swapaxes(rotation, -1, -2) @ tensors @ rotation
        xyz = (atoms.xyz[:, None] @ rotation)[:, 0] + shift
        return self.replace(atoms=atoms.replace(xyz=xyz, anisotropy=turned[:, rows, columns]))

    def find(self, atom_name: str) -> np.ndarray:
        """(residues,) the first atom of that name in each, or -1."""
        found = np.full(len(self.residues.name), -1)
        atoms = np.flatnonzero(self.atoms.name == atom_name)[::-1]
        found[self.atoms.residue[atoms]] = atoms
        return found

    def with_atoms(self, chosen: np.ndarray) -> Self:
        return self.replace(atoms=self.atoms.select("atoms", chosen))

    def heavy_conformer(self) -> Self:
        """Without hydrogens, and with the first alternative of each atom and each residue."""
        atoms, residues = self.atoms, self.residues
        kept = self.heavy
        places = np.rec.fromarrays([residues.chain, residues.number, residues.insertion])
        first_residue: dict[tuple, int] = {}
        seen = set()
        for atom in np.flatnonzero(kept & (atoms.altloc != "")).tolist():
            row = atoms.residue[atom]
            is_first = first_residue.setdefault(places[row].item(), row) == row
            kept[atom] = is_first and (row, atoms.name[atom]) not in seen
            seen.add((row, atoms.name[atom]))
        single = atoms.replace(altloc=np.full(len(kept), ""))
        return self.replace(atoms=single.select("atoms", kept))

    def followed_by(self, other: Self) -> Self:
        """One structure with the molecules of both, whose chains must have different names."""
        spare = free_ids(self.entities)
        metrics = tuple(dict.fromkeys(other.metrics + self.metrics))
        rows = len(self.residues.name)
        theirs = other._scored_by(metrics).replace(
            chain=other.residues.chain + len(self.chains),
            entity=other.residues.entity + len(self.entities),
        )
        return self.replace(
            entities=self.entities + tuple(e.replace(id=next(spare)) for e in other.entities),
            chains=self.chains + other.chains,
            residues=self._scored_by(metrics).join("residues", theirs),
            atoms=self.atoms.join("atoms", other.atoms.replace(residue=other.atoms.residue + rows)),
            links=self.links
            + tuple(link.renumbered(*(r + rows for r in link.residues)) for link in other.links),
            metrics=metrics,
        )

    def _scored_by(self, metrics: tuple[Metric, ...]) -> Residues:
        scores = np.full((len(self.residues.name), len(metrics)), np.nan)
        scores[:, [metrics.index(metric) for metric in self.metrics]] = self.residues.scores
        return self.residues.replace(scores=scores)
