"""A structure, for the callers that do not take one yet."""

from typing import Any, Self

import gemmi
import numpy as np

from topmast_core.chemistry.polymer import PROTEIN
from topmast_core.model import Model
from topmast_core.source_file import SourceFile
from topmast_core.structure import reading
from topmast_core.structure.reading import parse as read_structure  # noqa: F401
from topmast_core.structure.structure import Structure
from topmast_core.structure.views import View, view_of
from topmast_core.structure.writing import to_gemmi


class ImportedModel(Structure):
    @property
    def view(self) -> View:
        return view_of(self, PROTEIN)

    @property
    def model(self) -> Model:
        return self.view.model

    @property
    def chain_names(self) -> tuple[str, ...]:
        return self.view.chain_names

    @property
    def labels(self) -> tuple[str, ...]:
        return self.view.labels

    @property
    def other_atoms(self) -> np.ndarray:
        own = self.view.structure
        return own.atoms.xyz[self.view.outside & ~own.water]

    @property
    def all_atoms(self) -> np.ndarray:
        return np.concatenate([self.model.points, self.other_atoms])

    def whole(self) -> Structure:
        return self

    def structure(self) -> gemmi.Structure:
        return to_gemmi(self)

    def replace(self, **changes: Any) -> Self:
        if "model" not in changes:
            return super().replace(**changes)
        moved = np.concatenate([changes["model"].points, changes["other_atoms"]])
        return self.moved(np.eye(3), (moved - self.all_atoms).mean(axis=0))


def is_amino_acid(residue: gemmi.Residue) -> bool:
    return gemmi.find_tabulated_residue(residue.name).is_amino_acid() and "CA" in residue


def import_model(file: SourceFile, *, needs_protein: bool = True) -> ImportedModel:
    structure = reading.import_model(file) if needs_protein else reading.read_structure(file)
    return ImportedModel(**dict(structure.fixing(~structure.water)))
