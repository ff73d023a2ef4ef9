import numpy as np
import pytest
from ideal import fragment
from pydantic import ValidationError

from topmast_core.detection import Frames
from topmast_core.files import atomic_path


def test_an_array_of_the_wrong_shape_is_refused():
    with pytest.raises(ValidationError, match="axis 3 is 3 long"):
        Frames(backbones=np.zeros((2, 4, 3)))


def test_a_named_axis_has_one_length(truth):
    with pytest.raises(ValidationError, match="axis residues"):
        truth.replace(codes=truth.codes[1:])


def test_a_model_must_be_sorted(truth):
    with pytest.raises(ValidationError, match="sorted"):
        truth.select("residues", slice(None, None, -1))


def test_a_fragment_that_loses_its_middle_becomes_two(truth):
    kept = np.array([1, 1, 0, 0, 1, 1, 1], bool)
    parts = fragment(truth, 0, 7).rows_where(kept)
    assert (parts.position[parts.heads].tolist(), parts.position[parts.tails].tolist()) == (
        [0, 4],
        [1, 6],
    )


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "model.cif"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_path(path) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
