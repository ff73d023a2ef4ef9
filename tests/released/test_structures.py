"""Records of a user's model, as the release stored them for a job that is still running."""

import numpy as np
from support import EXAMPLE

from topmast_core.storage.format_1 import released_tag
from topmast_core.storage.migrations import migrated
from topmast_core.storage.tags import class_of
from topmast_core.structure.views import protein_of


def opened(path, **fields):
    tag = released_tag(path)
    return class_of(tag).model_validate(migrated(tag, 0, fields))


def test_an_imported_model_opens_in_the_frame_that_it_was_moved_to(truth):
    moved = truth.replace(atoms=truth.atoms - 20)
    structure = opened(
        "topmast_core.imported_model:ImportedModel", name="mine.cif", model=moved,
        mmcif=np.frombuffer((EXAMPLE / "reference.cif").read_bytes(), np.uint8),
    )  # fmt: skip
    assert structure.name == "mine.cif" and structure.atoms.fixed.all()
    np.testing.assert_allclose(protein_of(structure).model.atoms, moved.atoms, atol=1e-4)


def test_obstacles_open_as_fixed_atoms(truth):
    structure = opened("topmast_refiner.obstacles:Obstacles", atoms=truth.points)
    np.testing.assert_array_equal(structure.fixed_points, truth.points)
