import json
import re
import shutil
import subprocess

import gemmi
import numpy as np
import pytest
from ideal import oligomer, readings_of
from scipy.spatial.transform import Rotation
from support import EXAMPLE, referee, run_topmast

import topmast
from topmast_core.chemistry.amino_acids import UNKNOWN
from topmast_core.files.source_file import SourceFile
from topmast_core.structure.from_model import as_structure
from topmast_core.structure.operators import Symmetry
from topmast_core.structure.writing import to_mmcif
from topmast_detector.model_reading import read_model
from topmast_detector.preparation import prepare
from topmast_detector.solvent import load_map
from topmast_scorer.confident_model import confident_part
from topmast_scorer.daq import amino_acid_daq, window_mean
from topmast_scorer.dot import dot_score
from topmast_scorer.evaluation import evaluate
from topmast_scorer.scores import rank, score
from topmast_scorer.voxel_size import check_voxel_size


@pytest.fixture(scope="module")
def prepared(example):
    return prepare(load_map(SourceFile.at(example[0])))


def slid(model, start, stop, by):
    """Residues `start` to `stop` put where those `by` further on belong."""
    atoms = model.atoms.copy()
    atoms[start:stop] = np.nan
    atoms[start:stop, :4] = model.atoms[start + by : stop + by, :4]
    return model.replace(atoms=atoms)


def shaken(model, sigma):
    return model.replace(
        atoms=model.atoms + np.random.default_rng(0).normal(0, sigma, (len(model.codes), 1, 3))
    )


def scored(prepared, model, label=""):
    return score(prepared, model, read_model(prepared, model), Symmetry(kind="none"), label=label)


def test_daq_is_positive_for_the_right_sequence_and_negative_for_another(truth):
    readings = readings_of(truth)
    assert (amino_acid_daq(truth, readings) > 0).all()
    assert amino_acid_daq(truth.replace(codes=np.roll(truth.codes, 5)), readings).mean() < 0


def test_a_window_does_not_reach_across_a_gap_or_a_chain(truth):
    model = oligomer(truth.select("residues", np.r_[:10, 40:50]), Rotation.create_group("C2"), 30)
    values = np.repeat([1.0, 2, 3, 4], 10)
    np.testing.assert_allclose(window_mean(model, values), values)


def test_dot_falls_as_the_model_leaves_its_density(prepared, truth):
    dots = [dot_score(prepared, truth.replace(atoms=truth.atoms + shift)) for shift in (0, 4, 500)]
    assert dots[0] > 0.85 and dots[0] > dots[1] + 0.1 and dots[2] == 0


def test_the_whole_right_model_ranks_first(prepared, truth):
    models = {
        "part": truth.select("residues", slice(40)),
        "slid": slid(truth, 20, 70, 3),
        "right": truth,
    }
    ranked = rank([scored(prepared, model, label) for label, model in models.items()])
    assert ranked[0][1].label == "right"


def test_a_stretch_out_of_register_is_doubted_and_loses_its_names(prepared, truth):
    result = scored(prepared, slid(truth, 30, 60, 3))
    assert result.confidence[35:55].max() < 0.5 < 0.9 < np.median(result.confidence[:25])
    confident = confident_part(result)[0]
    kept = np.isin(result.model.number, confident.number)
    assert (
        kept[35:55].all()
        and (confident.codes[np.isin(confident.number, range(36, 56))] == UNKNOWN).all()
    )


@pytest.mark.parametrize(
    ("turn", "rise", "radius", "rows"), [(100, 1.51, 2.3, 1), (180, 3.3, 0.94, 4)], ids="HE"
)
def test_a_wrong_voxel_size_is_told_from_helices_or_strands(
    prepared, truth, turn, rise, radius, rows
):
    row, step = np.divmod(np.arange(len(truth.codes)), len(truth.codes) // rows)
    angles = np.radians(turn * step)
    cas = np.column_stack(
        [radius * np.cos(angles), radius * np.sin(angles) + 4.8 * row, rise * step]
    )
    cas += np.random.default_rng(0).normal(0, 0.05, cas.shape)
    ideal = truth.replace(atoms=np.repeat(cas[:, None], 14, axis=1), number=100 * row + step + 1)
    small, right, large = (
        check_voxel_size(prepared, ideal.replace(atoms=ideal.atoms * scale)).suggested
        for scale in (0.98, 1, 1.02)
    )
    assert right is None and 0.965 < large < 0.985 and 1.015 < small < 1.035


def test_score_finds_a_register_error_and_says_which_way(example, truth, tmp_path):
    (tmp_path / "slid.cif").write_text(to_mmcif(as_structure(slid(truth, 30, 55, 2))))
    run = run_topmast("score", example[0], tmp_path / "slid.cif", "--json")
    (stretch,) = json.loads(run.stdout)["out_of_register"]
    assert stretch["shift"] == 2
    assert abs(int(stretch["first"]) - 31) <= 3 and abs(int(stretch["last"]) - 55) <= 3
    sound = topmast.score(example[0], EXAMPLE / "reference.cif")
    assert not sound.out_of_register and sound.daq > 0.5 and sound.quality.correlation > 0.7


def test_score_takes_a_bare_ca_trace_and_refuses_a_model_that_is_elsewhere(
    example, truth, tmp_path
):
    trace = np.where(np.arange(14)[:, None] == 1, truth.atoms, np.nan)
    (tmp_path / "trace.cif").write_text(to_mmcif(as_structure(truth.replace(atoms=trace))))
    assert topmast.score(example[0], tmp_path / "trace.cif").daq > 0.3
    (tmp_path / "far.cif").write_text(
        to_mmcif(as_structure(truth.replace(atoms=truth.atoms + 300)))
    )
    with pytest.raises(topmast.InputError, match=r"far\.cif lies outside"):
        topmast.score(example[0], tmp_path / "far.cif")


def test_evaluation_matches_chains_whatever_their_order(truth):
    trimer = oligomer(truth, Rotation.create_group("C3"), 40)
    reordered = trimer.replace(atoms=np.roll(trimer.atoms, len(truth.codes), axis=0))
    result = evaluate(reordered, trimer)
    assert (result.tm, result.placed, result.gdt_ts, result.secondary_structure) == (1, 1, 100, 1)


def test_evaluation_agrees_with_the_referee(shared, truth, tmp_path):
    path = tmp_path / "model.cif"
    path.write_text(
        to_mmcif(as_structure(shaken(slid(truth, 20, 50, 1), 0.9).select("residues", slice(5, 90))))
    )
    ours = json.loads(run_topmast("evaluate", path, EXAMPLE / "reference.cif", "--json").stdout)
    theirs = referee(EXAMPLE, path)
    assert 0.3 < ours["placed"] < ours["coverage"] < 0.9
    for name in ("coverage", "precision", "aa_match", "placed", "tm", "gdt_ts", "rmsd"):
        assert ours[name] == pytest.approx(theirs[name], abs=0.001), name


@pytest.mark.skipif(not shutil.which("TMalign"), reason="TM-align is not installed")
def test_evaluation_agrees_with_tm_align_on_a_model_that_needs_no_superposing(truth, tmp_path):
    model, paths = shaken(truth, 0.5), [tmp_path / "model.pdb", tmp_path / "truth.pdb"]
    for each, path in zip((model, truth), paths, strict=True):
        gemmi.read_structure_string(to_mmcif(as_structure(each))).write_minimal_pdb(str(path))
    report = subprocess.check_output(["TMalign", *paths], text=True)
    result = evaluate(model, truth)
    assert result.tm == pytest.approx(float(re.findall(r"TM-score= (\S+)", report)[1]), abs=0.005)
    assert result.labelled_rmsd == pytest.approx(
        float(re.search(r"RMSD= +([\d.]+)", report)[1]), abs=0.03
    )
