"""Maps as programs really write them. Files are made here byte by byte, not by the reader's kin."""

import bz2
import gzip
from contextlib import suppress

import mrcfile
import numpy as np
import pytest
from coot import in_coot
from hypothesis import given
from hypothesis import strategies as st
from mrcfile.dtypes import HEADER_DTYPE
from scipy import ndimage

import topmast
from topmast.sources import gather
from topmast_core.errors import InputError
from topmast_core.files.source_file import SourceFile
from topmast_core.maps.density import DensityMap
from topmast_core.maps.mrc import map_file, read_companion, read_grid, read_map, write_map

MODES = {0: "i1", 1: "i2", 2: "f4", 6: "u2", 12: "f2"}
VALUES = np.random.default_rng(0).integers(0, 100, (9, 12, 10))  # x, y, z
VOXEL = np.array([1.0, 1.25, 0.75])


def mrc_bytes(values=VALUES, *, mode=2, order="<", axes=(0, 1, 2), starts=(0, 0, 0), **fields):
    """`axes` says which of x, y and z the columns, rows and sections run along. No stamps."""
    header, axes = np.zeros((), HEADER_DTYPE.newbyteorder(order)), list(axes)
    triples = {
        ("nx", "ny", "nz"): np.array(values.shape)[axes],
        ("nxstart", "nystart", "nzstart"): np.array(starts)[axes],
        ("mx", "my", "mz"): values.shape,
        ("mapc", "mapr", "maps"): np.add(axes, 1),
    }
    plain = {"mode": mode, "cella": tuple(VOXEL * values.shape), "cellb": (90, 90, 90), "ispg": 1}
    spread = {n: v for names, each in triples.items() for n, v in zip(names, each, strict=True)}
    for name, value in (plain | spread | fields).items():
        header[name] = value
    data = values.transpose(axes).T.astype(order + MODES.get(mode, "f4"))
    return header.tobytes() + b"\1" * fields.get("nsymbt", 0) + data.tobytes()


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cartes densité")

    def save(content, name="map.mrc"):
        (folder / name).write_bytes(content)
        return SourceFile.at(folder / name)

    return save


triples = st.tuples(*[st.integers(-500, 500)] * 3)


@given(
    mode=st.sampled_from(list(MODES)),
    order=st.sampled_from("<>"),
    axes=st.permutations(range(3)),
    starts=triples,
    origin=st.just((0, 0, 0)) | triples,
    extended=st.sampled_from([0, 80, 1024]),
    stamp=st.sampled_from([(0, 0, 0, 0), (68, 65, 0, 0), (17, 17, 0, 0)]),  # right or wrong
    pack=st.sampled_from([bytes, gzip.compress, bz2.compress]),
    name=st.sampled_from(["a.mrc", "a.map", "a.ccp4", "a.map.gz", "a.rec", "A.MRC", "a"]),
)
def test_every_layout_reads_alike(
    saved, mode, order, axes, starts, origin, extended, stamp, pack, name
):
    content = mrc_bytes(
        mode=mode, order=order, axes=axes, starts=starts, origin=origin, nsymbt=extended,
        machst=stamp,
    )  # fmt: skip
    density = read_map(saved(pack(content), name))
    assert np.array_equal(density.values, VALUES)
    assert np.allclose(density.voxel_size, VOXEL)
    assert np.allclose(density.origin, origin if any(origin) else VOXEL * starts)


@pytest.mark.parametrize("low", [0, -128])
@pytest.mark.parametrize("stated", [True, False])
def test_bytes_may_be_signed_or_not(saved, low, stated):
    smooth = ndimage.gaussian_filter(VALUES.astype(float), 1.5)
    values = np.rint((smooth - smooth.min()) / np.ptp(smooth) * 255).astype(int) + low
    fields = {"dmin": low, "dmax": low + 255} if stated else {}
    assert np.array_equal(read_map(saved(mrc_bytes(values, mode=0, **fields))).values, values)


@given(origin=st.tuples(*[st.integers(-400, 400).map(lambda n: n / 4)] * 3))
def test_a_written_map_is_valid_and_stays_in_place(saved, origin):
    path = saved(b"").path
    write_map(DensityMap(values=VALUES, origin=origin, voxel_size=VOXEL), path)
    density = read_map(SourceFile.at(path))
    assert mrcfile.validate(path)
    assert np.array_equal(density.values, VALUES) and np.allclose(density.origin, origin)


def test_a_small_box_far_out_is_written_in_a_cell_that_reaches_it(saved):
    """ChimeraX ignores start indices of over ten times the cell."""
    path, origin = saved(b"").path, VOXEL * (600, -3, 40)
    write_map(DensityMap(values=VALUES, origin=origin, voxel_size=VOXEL), path)
    with mrcfile.open(path) as mrc:
        assert mrc.header.nxstart == 600 <= 10 * mrc.header.mx
    grid = read_grid(path, "map.mrc")
    assert mrcfile.validate(path)
    assert np.allclose(grid.origin, origin) and np.allclose(grid.voxel_size, VOXEL)


def test_coot_and_topmast_find_a_delivered_map_in_the_same_place(tmp_path):
    """Inside the first cell, outside it, below zero, far out, and off the voxel grid."""
    origins = [(0, 0, 0), (50, 25, 75), (-50, 25, -75), (-12, -15, -9), (3000, 2500, -1500),
               (900, 1000, 1200), (40.4, 10.6, 0.3), (-40.4, 10.6, -0.3)]  # fmt: skip
    offsets = (np.moveaxis(np.indices((24, 25, 26)), 0, -1) - 12) * VOXEL
    ball, balls = np.exp(-np.square(offsets).sum(axis=-1) / 8), []
    for number, (origin, height) in enumerate([*((o, 1) for o in origins), ((0, 0, 0), 3e4)]):
        density = DensityMap(values=height * ball, origin=origin, voxel_size=VOXEL)
        map_file("", density).content.tofile(path := tmp_path / f"{number}.mrc")
        read, centre = read_map(SourceFile.at(path)), density.to_points(np.full(3, 12))
        assert np.allclose(read.to_points(ndimage.center_of_mass(read.values)), centre, atol=0.01)
        assert mrcfile.validate(path) and not read_grid(path, "a.map").chimerax_differs
        balls.append((path, centre.tolist(), height / 2))
    script = """
answer = []
for path, centre, level in given:
    mesh = coot.get_map_contours_mesh(coot.read_ccp4_map(path, False), *centre, 8, level)
    corners = {corner for triangle in mesh.triangles for corner in triangle.point_id}
    vertices = mesh.vertices
    answer.append([[vertices[corner].pos[axis] for axis in range(3)] for corner in corners])
"""
    for (_, centre, _), surface in zip(balls, in_coot(script, balls), strict=True):
        assert len(surface) > 50
        assert np.allclose(np.min(surface, 0), np.subtract(centre, 2.35), atol=0.2)
        assert np.allclose(np.max(surface, 0), np.add(centre, 2.35), atol=0.2)


@pytest.mark.parametrize("unset", [np.nan, np.inf, -3e28])
def test_an_unset_origin_gives_way_to_the_start_indices(saved, unset):
    density = read_map(saved(mrc_bytes(origin=(unset, 5, 0), starts=(4, -8, 0))))
    assert np.allclose(density.origin, VOXEL * (4, -8, 0))


def test_unset_start_indices_count_as_zero(saved):
    assert not read_map(saved(mrc_bytes(starts=(3, -(2**31), 1_107_296_256)))).origin.any()


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress])
def test_symmetry_records_may_be_announced_but_absent(saved, pack):
    content = mrc_bytes(nsymbt=80)
    assert np.array_equal(read_map(saved(pack(content[:1024] + content[1104:]))).values, VALUES)


def test_a_space_group_above_those_of_stacks_is_one_volume(saved):
    file = saved(mrc_bytes(ispg=1003, mz=5, cella=(9, 15, 3.75)))
    assert np.array_equal(read_map(file).values, VALUES)


@pytest.mark.parametrize(
    ("name", "fields", "cause"),
    [
        ("a.mrc", {"origin": (5, 0, 0)}, None),
        ("a.map", {"starts": (5, 0, 0)}, None),
        ("a.map", {"origin": (5, 0, 0), "starts": (5, 0, 0)}, None),
        ("a.map", {"origin": (5, 0, 0)}, "name it .mrc"),
        ("a.mrc", {"origin": (5, 0, 0), "map": b""}, "MAP stamp"),
        ("a.mrc", {"starts": (500, 0, 0)}, "start indices"),
        ("a.mrc", {"label": b"Chimera rotation: 0 0 1 30"}, "rotation"),
    ],
)
def test_a_notice_says_when_chimerax_shows_the_map_elsewhere(saved, name, fields, cause):
    events = []
    gather({"map": saved(mrc_bytes(**{"map": b"MAP "} | fields), name).path}, None, events.append)
    assert [cause in event.message for event in events] == ([True] if cause else [])


def test_a_box_of_a_flipped_map(saved):
    file = saved(mrc_bytes(origin=(5, 6, 7)))
    whole = read_map(file).flipped()
    part = read_map(file, flip=True, box=whole.to_points(np.array([[2, 3, 1], [5, 40, 4]])))
    assert np.array_equal(part.values, whole.values[2:6, 3:, 1:5])
    assert np.allclose(part.origin, whole.to_points(np.array([2, 3, 1])))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "truncated"),
        (mrc_bytes()[:-1], "truncated"),
        (b">protein\nMKV\n", "the map comes first"),
        (mrc_bytes(nz=1), "image or a stack"),
        (mrc_bytes(ispg=0, mz=1), "image or a stack"),
        (mrc_bytes(ispg=401, mz=5), "image or a stack"),
        (mrc_bytes(mode=4), "mode 4"),
        (mrc_bytes(cella=(0, 0, 0)), "voxels of 0 ×"),
        (mrc_bytes(cella=(np.nan, 1, 1)), "voxels of nan"),
        (mrc_bytes(cella=(900, 900, 900)), "--voxel-size"),
        (mrc_bytes(nsymbt=80)[:-40], "truncated"),
        (gzip.compress(mrc_bytes(nx=1201, ny=1200, nz=1200)), "past the limit of 1200³"),
        (mrc_bytes(nx=1000, ny=1000, nz=1000), "truncated"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_header_is_enough_to_refuse(saved, content, cause):
    with pytest.raises(InputError, match=cause):
        read_grid(saved(content).path, "map.mrc")


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (mrc_bytes(), "particles.mrcs", "stack"),
        (gzip.compress(mrc_bytes())[:-40], "map.gz", "truncated"),
        (gzip.compress(mrc_bytes(nsymbt=80)[:-40]), "map.gz", "truncated"),
        (gzip.compress(mrc_bytes())[:-8] + bytes(8), "map.gz", "damaged"),
        (mrc_bytes(np.where(VALUES == 7, np.nan, VALUES)), "map.mrc", "NaN"),
        (mrc_bytes(VALUES * 0 + 3), "map.mrc", "flat"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_contents_are_refused(saved, content, name, cause):
    with pytest.raises(InputError, match=cause):
        read_map(saved(content, name))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@given(st.dictionaries(st.integers(0, 223), st.integers(0, 255), min_size=1, max_size=12))
def test_a_damaged_header_gives_a_sound_map_or_a_refusal(saved, damage):
    content = bytes(damage.get(place, byte) for place, byte in enumerate(mrc_bytes()))
    with suppress(InputError):
        density = read_map(saved(content))
        assert np.isfinite([*density.origin, *density.voxel_size, density.values.max()]).all()


def test_a_companion_takes_the_maps_voxel_size_but_needs_its_grid(saved):
    map = saved(mrc_bytes(origin=(40, 0, 0)))
    mask = read_companion(saved(mrc_bytes(cella=(0, 0, 0)), "mask.mrc"), map)
    assert np.allclose(mask.voxel_size, VOXEL) and np.allclose(mask.origin, (40, 0, 0))
    with pytest.raises(InputError, match=r"8×12×10 voxels, but .* is 9×12×10"):
        read_companion(saved(mrc_bytes(VALUES[1:]), "mask.mrc"), map)
    with pytest.raises(InputError, match="another origin"):
        read_companion(saved(mrc_bytes(origin=(20, 0, 0)), "mask.mrc"), map)


@pytest.mark.parametrize(
    ("name", "outcome"),
    {
        "EMD-3001.map": "crystal",
        "emd_3197.map.gz": "voxels of 11.4",
        "float16.mrc": "image or a stack",
        "3pqr-mode0.ccp4": "crystal",
        "5i55_tiny.ccp4": "too small",
        "iota_yzx.ccp4.gz": "too small",
        "griddata_test.ccp4": "too small",
        "emd_8216.map.gz": "crystal",
        "gorgon_cropped_vol.mrc": (-19.5, -19.5, -19.5),
        "tempy_map_probe_actin.mrc": (-33.10, -24.39, -90.58),
        "emd_21457_seg_nstart.mrc": (155 * 1.05, 220 * 1.05, 195 * 1.05),
    }.items(),
)
def test_odd_real_maps_are_placed_or_refused(shared, name, outcome):
    file = SourceFile.at(shared / "odd_maps" / name)
    if isinstance(outcome, str):
        with pytest.raises(InputError, match=outcome):
            read_map(file)
    else:
        assert np.allclose(read_map(file).origin, outcome, atol=0.01)


def test_files_in_the_wrong_order_are_told_apart(example, tmp_path):
    with pytest.raises(InputError, match="is text, not a map; the map comes first"):
        topmast.build(example[1], example[0], tmp_path / "out")
    assert not (tmp_path / "out").exists()
