import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from support import EXAMPLE, run_topmast

from topmast_core.errors import InputError
from topmast_core.maps.density import DensityMap
from topmast_core.structure.from_model import as_structure
from topmast_core.structure.writing import to_mmcif
from topmast_detector.training import residue_task
from topmast_detector.training.corpus import read_corpus
from topmast_detector.training.crops import make_crop
from topmast_detector.training.loop import Run, train
from topmast_detector.training.real_maps import read_pairs
from topmast_detector.weights_io import SHIPPED

CPU = torch.device("cpu")


@pytest.fixture
def structures(tmp_path):
    folder = tmp_path / "structures"
    folder.mkdir()
    for name in ("1abc.cif", "2abc.cif"):
        shutil.copy(EXAMPLE / "reference.cif", folder / name)
    (folder / "broken.pdb").write_text("not a model")
    return folder


@pytest.fixture
def pairs(tmp_path):
    shutil.copytree(EXAMPLE, tmp_path / "pairs" / "first")
    return tmp_path / "pairs"


def density_by_place(crop):
    """The mean density at Cα, and at the same points mirrored through the crop's centre."""
    density = DensityMap(values=crop.density, origin=np.zeros(3), voxel_size=np.ones(3))
    return density.at(crop.atoms[:, 1]).mean(), density.at(
        len(crop.density) - crop.atoms[:, 1]
    ).mean()


@pytest.mark.parametrize("real", [False, True])
def test_a_crop_has_its_density_at_its_atoms(structures, pairs, real):
    entry = (read_pairs(pairs) if real else read_corpus(structures))[0]
    crops = [make_crop(entry, 40, np.random.default_rng(seed), 3.0) for seed in range(12)]
    crops = [crop for crop in crops if len(crop.codes) > 80]  # the others strayed into solvent
    at_atoms, elsewhere = np.mean(list(map(density_by_place, crops)), axis=0)
    assert at_atoms > 0.6 and at_atoms > 3 * elsewhere


@pytest.mark.parametrize("network", ["grid", "residue"])
def test_an_interrupted_run_ends_as_an_unbroken_one(structures, tmp_path, monkeypatch, network):
    monkeypatch.setattr(residue_task, "FRAMES_PER_BATCH", 100)
    corpus, whole = read_corpus(structures), Run(network, tmp_path / "whole", steps=2, seed=5)
    parts = replace(whole, folder=tmp_path / "parts")
    assert [status.step for status in train(whole, corpus, CPU)] == [1, 2]
    assert [status.step for status in train(replace(parts, minutes=0), corpus, CPU)] == [1]
    (last,) = train(parts, corpus, CPU)
    assert last.step == 2 and np.isfinite(last.held_out["loss"])
    first, second = (load_file(run.folder / f"{network}.safetensors") for run in (whole, parts))
    assert all(torch.equal(first[name], second[name]) for name in first)
    with pytest.raises(InputError, match="seed 5"):
        next(train(replace(parts, seed=6), corpus, CPU))


def test_real_pairs_fine_tune_the_shipped_weights(structures, pairs, tmp_path):
    out = tmp_path / "weights"
    run = run_topmast(
        "train", structures, "--pairs", pairs, "-o", out, "--network", "residue", "--steps", 2
    )
    assert run.returncode == 0 and "held out" in run.stdout and "broken.pdb" in run.stderr
    assert (out / "training_ids.txt").read_text().split() == ["2abc", "first"]
    before, after = (
        load_file(folder / "residue.safetensors")["embed.weight"] for folder in (SHIPPED, out)
    )
    assert 0 < (before - after).abs().max() < 0.01
    assert (out / "grid.safetensors").read_bytes() == (SHIPPED / "grid.safetensors").read_bytes()


def test_a_model_that_does_not_fit_its_map_is_refused(pairs, truth):
    (pairs / "first" / "reference.cif").write_text(
        to_mmcif(as_structure(truth.replace(atoms=truth.atoms + 2.5)))
    )
    with pytest.raises(
        InputError, match=r"reference\.cif correlates with its map at .*under 0\.65"
    ):
        read_pairs(pairs)


def test_the_trainer_needs_only_what_a_bare_gpu_machine_has():
    code = "import sys, topmast_detector.training.loop; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "torch" in loaded and not {"gemmi", "mrcfile", "ortools"} & set(loaded)


def test_the_shipped_ids_are_the_corpus_less_what_is_held_out(shared):
    expected = [entry.name for entry in read_corpus(shared / "structures") if not entry.held_out]
    assert (SHIPPED / "training_ids.txt").read_text().split() == expected
