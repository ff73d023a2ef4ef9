"""A build's model and maps, as Coot draws them."""

import re

import numpy as np
from coot import in_coot
from scipy.spatial import KDTree
from workflow.common import build, cas, example_map

from topmast_core.maps.mrc import write_map

CONTOURS = """
answer = []
for path in given["maps"]:
    map = coot.read_ccp4_map(path, False)
    mesh = coot.get_map_contours_mesh(map, *given["centre"], 30, given["level"])
    corners = {corner for triangle in mesh.triangles for corner in triangle.point_id}
    vertices = mesh.vertices
    surface = [[vertices[corner].pos[axis] for axis in range(3)] for corner in corners]
    answer.append([surface, [coot.get_density_at_position(map, *ca) for ca in given["cas"]]])
"""


def assert_density_round_the_model(folder, *maps):
    script, atoms = (folder / "open_in_coot.py").read_text(), cas(folder / "model.cif")
    level = float(re.search(r"absolute\(density, (.*)\)", script)[1])
    paths = [folder / name for name in maps]
    given = {"maps": paths, "centre": atoms.mean(0).tolist(), "level": level, "cas": atoms.tolist()}
    for surface, heights in in_coot(CONTOURS, given):
        assert KDTree(surface).query(atoms)[0].max() < 2.5
        assert np.mean(np.greater(heights, level)) > 0.9


def test_coot_draws_density_round_the_model(built):
    assert_density_round_the_model(built, "map_around_model.mrc")


def test_so_it_does_for_a_mirrored_map_below_zero_and_between_voxels(example, tmp_path):
    write_map(example_map().flipped().replace(origin=(-150.4, -30.7, 12.3)), tmp_path / "a.mrc")
    build(tmp_path / "a.mrc", example[1], tmp_path / "out")
    assert_density_round_the_model(tmp_path / "out", "map_around_model.mrc", "map_flipped.mrc")
