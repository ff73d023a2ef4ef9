"""What a structure's fixed marks and links ask of a model that is refined within it."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from topmast_core.structure.links import stated_links
from topmast_core.structure.model import Model
from topmast_core.structure.structure import LinkKind
from topmast_core.structure.views import View


def residue_keys(model: Model) -> np.ndarray:
    """(residues,) ascending numbers that stay with residues when a model is cut or grows."""
    return (model.chain.astype(np.int64) << 32) + model.number


@dataclass(frozen=True)
class Constraints:
    # (atoms, 3) Å. Fixed atoms outside the model claim their density, and it keeps clear of them.
    points: np.ndarray = field(default_factory=lambda: np.empty((0, 3), np.float32))
    fixed_keys: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    disulfide_keys: np.ndarray = field(default_factory=lambda: np.empty((0, 2), np.int64))

    @classmethod
    def of(cls, view: View) -> Self:
        atoms, keys = view.structure.atoms, residue_keys(view.model)
        bridged = atoms.residue[stated_links(view.structure, (LinkKind.DISULFIDE,))]
        bridged = bridged[np.isin(bridged, view.rows).all(axis=1)]
        return cls(
            points=atoms.xyz[atoms.fixed & view.outside].astype(np.float32),
            fixed_keys=keys[view.fixed],
            disulfide_keys=keys[np.searchsorted(view.rows, bridged)],
        )

    def fixed(self, model: Model) -> np.ndarray:
        """(residues,) which must not move."""
        return np.isin(residue_keys(model), self.fixed_keys)

    def disulfides(self, model: Model) -> np.ndarray:
        """(bonds, 2) residues, of those that the structure states."""
        keys = residue_keys(model)
        within = np.isin(self.disulfide_keys, keys).all(axis=1)
        return np.searchsorted(keys, self.disulfide_keys[within])


UNCONSTRAINED = Constraints()
