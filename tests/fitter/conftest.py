from itertools import count

import gemmi
import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support import EXAMPLE

from topmast_core.files.source_file import SourceFile
from topmast_core.sequences.entities import Sequences
from topmast_core.structure.from_model import as_structure
from topmast_core.structure.reading import import_model, read_protein
from topmast_core.structure.writing import to_mmcif


@pytest.fixture(scope="session")
def reference():
    """The simulated example's true model."""
    return read_protein(EXAMPLE / "reference.cif")


@pytest.fixture(scope="session")
def sequences(reference):
    return Sequences(entities=reference.entities)


@pytest.fixture(scope="session")
def moved():
    """A model after a seeded random rigid motion."""

    def move(model, seed=0):
        random = np.random.default_rng(seed)
        rotation = Rotation.random(rng=random).as_matrix()
        return model.replace(atoms=model.atoms @ rotation + random.normal(0, 40, 3))

    return move


@pytest.fixture
def as_file(tmp_path):
    """A model as a bare PDB file, after `edit` has had its gemmi structure."""
    numbers = count()

    def write(model, edit=lambda structure: None):
        structure = gemmi.read_structure_string(
            to_mmcif(as_structure(model)), format=gemmi.CoorFormat.Mmcif
        )
        path = tmp_path / f"model {next(numbers)}.pdb"
        edit(structure)
        structure.write_minimal_pdb(str(path))
        return SourceFile.at(path)

    return write


@pytest.fixture
def imported(as_file):
    return lambda *arguments: import_model(as_file(*arguments))
