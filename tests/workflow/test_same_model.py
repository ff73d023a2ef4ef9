"""How a map is stored does not change the model."""

import mrcfile
import numpy as np
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from workflow.common import build, cas, example_map

from topmast_core.maps.mrc import write_map


def assert_same(first, second):
    """Rescaled values round differently, which can tip the choice between two readings."""
    assert first.shape == second.shape
    assert np.abs(np.median(first - second, axis=0)).max() < 0.002
    assert np.linalg.norm(first - second, axis=1).max() < 0.3


@settings(max_examples=4, phases=[Phase.generate])  # shrinking would take a build for each step
@given(shift=st.tuples(*[st.integers(-30_000, 30_000).map(lambda n: n / 100)] * 3))
def test_the_model_moves_with_the_origin(built, example, tmp_path_factory, shift):
    folder, density = tmp_path_factory.mktemp("moved"), example_map()
    write_map(density.replace(origin=density.origin + shift), folder / "map.mrc")
    build(folder / "map.mrc", example[1], folder / "out")
    moved, original = cas(folder / "out" / "model.cif") - shift, cas(built / "model.cif")
    assert abs(moved - original).max() < 0.0015  # the file's last digit


def test_scale_offset_byte_order_and_axis_order(built, example, tmp_path):
    density = example_map()
    with mrcfile.new(tmp_path / "map.ccp4") as mrc:
        mrc.set_data((density.values * 1024 + 512).astype(">f4"))  # z is stored fastest
        header = mrc.header
        header.mapc, header.maps = 3, 1
        header.mx, header.my, header.mz = density.values.shape
        mrc.voxel_size, header.origin = tuple(density.voxel_size), tuple(density.origin)
    build(tmp_path / "map.ccp4", example[1], tmp_path / "out")
    assert_same(cas(tmp_path / "out" / "model.cif"), cas(built / "model.cif"))
