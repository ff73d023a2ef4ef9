import mrcfile
import numpy as np
import pytest
import torch
from scipy.spatial import KDTree
from support import run_topmast

from topmast_core.errors import InputError
from topmast_core.files.source_file import SourceFile
from topmast_core.maps.mrc import read_map
from topmast_detector import networks, tiles
from topmast_detector.detection import detect
from topmast_detector.model_reading import read_model
from topmast_detector.patches import sample_patches
from topmast_detector.preparation import prepare
from topmast_detector.residue_network import ResidueNetwork
from topmast_detector.solvent import load_map
from topmast_detector.weights_io import SHIPPED, load_weights
from topmast_tracer.dense_points import dense_points


@pytest.fixture(scope="module")
def prepared(example):
    return prepare(load_map(SourceFile.at(example[0])))


def found_share(prepared, truth):
    return (
        KDTree(dense_points(detect(prepared)).backbones[:, 1]).query(truth.anchors)[0] < 1.5
    ).mean()


def test_a_prepared_map_is_about_one_at_ca(prepared, truth):
    assert prepared.at(truth.anchors).mean() == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("core", [24, 80])
def test_residues_are_found_however_the_map_is_tiled(prepared, truth, monkeypatch, core):
    monkeypatch.setattr(tiles, "LARGEST_CORE", core)
    assert found_share(prepared, truth) > 0.95


def test_solvent_is_not_scanned(prepared, truth):
    roomy = prepared.replace(values=np.pad(prepared.values, 90), origin=prepared.origin - 90)
    scanned = sum(tiles.scan(roomy, 8, lambda corner, cells: cells.size))
    assert scanned < 0.05 * roomy.values.size
    assert found_share(roomy, truth) > 0.95


def test_a_patch_does_not_depend_on_how_the_map_is_turned(prepared, truth):
    backbones = truth.atoms[:, :3] - prepared.origin
    turned = np.ascontiguousarray(prepared.values.transpose(1, 2, 0))
    np.testing.assert_allclose(
        sample_patches(turned, backbones[..., [1, 2, 0]]),
        sample_patches(prepared.values, backbones),
        atol=2e-3,
    )


def test_true_frames_are_accepted_and_reversed_ones_are_not(prepared, truth):
    backwards = truth.atoms.copy()
    backwards[:, :3] = truth.atoms[:, 2::-1]
    right, wrong = (
        read_model(prepared, model) for model in (truth, truth.replace(atoms=backwards))
    )
    assert (right.right > 0).mean() > 0.95 and (wrong.right > 0).mean() < 0.1
    assert (right.letter_log_probability.argmax(axis=1) == truth.codes).mean() > 0.4


def test_bfloat16_reads_as_float32_does(prepared, truth, monkeypatch):
    """Torch emulates bfloat16 where the processor lacks it."""
    patches = sample_patches(prepared.values, truth.atoms[:, :3] - prepared.origin)
    corner = prepared.to_voxels(truth.anchors.mean(axis=0)).astype(int) - 8
    tile = tiles.cut_tile(prepared.values, corner, corner + 16)

    def outputs(dtype):
        monkeypatch.setattr(networks, "fastest_dtype", lambda device: dtype)
        both = networks.TorchNetworks()
        return both.residue(patches), both.grid(tile)

    for rough, exact in zip(outputs(torch.bfloat16), outputs(torch.float32), strict=True):
        assert 0 < np.abs(rough - exact).mean() < 0.05


def test_the_shipped_weights_are_small_and_others_are_refused_by_name():
    assert sum(path.stat().st_size for path in SHIPPED.glob("*.safetensors")) < 25e6
    with pytest.raises(InputError, match=r"grid\.safetensors"):
        load_weights(ResidueNetwork(), SHIPPED / "grid.safetensors")


def test_detect_writes_probability_maps_in_the_frame_of_the_input(example, truth, tmp_path):
    run = run_topmast("detect", example[0], "-o", tmp_path)
    assert run.returncode == 0 and "The networks run on" in run.stdout
    maps = {path.stem: read_map(SourceFile.at(path)) for path in tmp_path.iterdir()}
    atoms, amino = (
        [m.values for n, m in maps.items() if n.startswith(kind)] for kind in ("atom", "amino")
    )
    assert (len(atoms), len(amino)) == (6, 20)
    np.testing.assert_allclose(sum(atoms), sum(amino), atol=0.01)
    assert (
        maps["atom_CA"].at(truth.anchors).mean() > 3 * maps["atom_CA"].at(truth.atoms[:, 3]).mean()
    )
    assert mrcfile.validate(tmp_path / "atom_CA.mrc")
