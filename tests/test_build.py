"""Whole builds, mostly of the simulated example."""

import hashlib
import json
import os
import pty
import subprocess
import sys

import gemmi
import numpy as np
import pytest
from ideal import oligomer
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from support import read_model, referee, run_topmast

import topmast
from topmast_core.files.source_file import SourceFile
from topmast_core.maps.density import DensityMap
from topmast_core.maps.mrc import read_map, write_map
from topmast_core.structure.from_model import as_structure
from topmast_core.structure.operators import Symmetry
from topmast_core.structure.writing import to_mmcif
from topmast_detector.frame_reading import read
from topmast_detector.growth import reread
from topmast_detector.preparation import prepare
from topmast_detector.solvent import load_map
from topmast_detector.training.simulator import (
    add_detergent,
    image,
    simulate_detergent,
    simulate_noise,
)
from topmast_detector.training.whole_maps import entry_of, simulate_map, write_case
from topmast_scorer.evaluation import evaluate
from topmast_scorer.scores import ScoredModel

QUICK = {"effort": "fast", "refiner": "none"}


def placed(folder, truth):
    return evaluate(read_model(folder / "model.cif"), truth).placed


def test_the_example_is_built_and_its_result_says_how(example, example_result, truth):
    assert placed(example_result, truth) > 0.97
    result = json.loads((example_result / "result.json").read_text())
    assert result["inputs"]["map"]["sha256"] == hashlib.sha256(example[0].read_bytes()).hexdigest()
    assert (result["format"], result["verdict"], result["survey"]["hand"]) == (
        1,
        "reliable",
        "right",
    )
    assert result["settings"]["effort"] == "standard" and result["seconds"]["detector.detect"] > 0
    assert result["voxel_size"]["suggested"] is None
    assert any("The networks run on" in notice for notice in result["notices"])


def test_the_command_on_one_thread_gives_the_same_model(example, example_result, tmp_path):
    run = run_topmast("build", *example, "-o", tmp_path, "--threads", 1)
    assert run.returncode == 0 and "chain A" in run.stdout and "model.cif" in run.stdout
    assert "Finding residues in the density" in run.stderr and "\x1b" not in run.stderr
    assert (tmp_path / "model.cif").read_text() == (example_result / "model.cif").read_text()


def test_a_terminal_gets_progress_bars(example, tmp_path):
    ours, theirs = pty.openpty()
    command = [
        sys.executable,
        "-m",
        "topmast",
        "build",
        *example,
        "-o",
        tmp_path,
        "--refiner",
        "none",
    ]
    shown = b""
    with subprocess.Popen(command, stderr=theirs, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(theirs)
        with pytest.raises(OSError):  # which is how a terminal says that it was closed
            while True:
                shown += os.read(ours, 65536)
    assert process.returncode == 0 and "━".encode() in shown


def test_unusable_input_gets_one_sentence_and_status_2(example, tmp_path):
    run = run_topmast("build", tmp_path / "missing.mrc", example[1], "-o", tmp_path / "out")
    assert run.returncode == 2 and run.stderr.count("\n") == 1 and "missing.mrc" in run.stderr


@pytest.mark.parametrize("choice", [{"copies": [1, 2]}, {"predicted": [__file__]}])
def test_input_is_refused_before_the_networks_load(example, tmp_path, choice):
    events = []
    with pytest.raises(topmast.InputError):
        topmast.build(*example, tmp_path, observe=events.append, **choice)
    assert events and not any(event.task == "prepare" for event in events)


def test_a_stated_resolution_is_the_one_reported(example, tmp_path):
    assert topmast.build(*example, tmp_path, resolution=2.5, **QUICK).survey.resolution == 2.5


def test_a_mirrored_map_is_flipped(example, truth, tmp_path):
    original = read_map(SourceFile.at(example[0]))
    write_map(original.flipped(), tmp_path / "mirrored.mrc")
    events = []
    result = topmast.build(
        tmp_path / "mirrored.mrc", example[1], tmp_path / "a", observe=events.append, **QUICK
    )
    assert result.survey.flipped and placed(tmp_path / "a", truth) > 0.95
    assert any("WRONG HAND" in event.message for event in events)
    written = read_map(SourceFile.at(tmp_path / "a" / "map_flipped.mrc"))
    np.testing.assert_array_equal(written.values, original.values)


def test_a_mirrored_map_that_is_kept_so_is_searched_as_it_is_and_not_trusted(example, tmp_path):
    write_map(read_map(SourceFile.at(example[0])).flipped(), tmp_path / "mirrored.mrc")
    events = []
    try:
        outcome = topmast.build(
            tmp_path / "mirrored.mrc", example[1], tmp_path, hand="keep", observe=events.append,
            **QUICK,
        ).verdict  # fmt: skip
    except topmast.NothingBuiltError:
        outcome = "nothing built"
    assert outcome in ("unreliable", "nothing built")  # which of the two varies between processors
    stages = {event.stage for event in events}
    assert "detector.find_residues" in stages and "detector.flipped_map" not in stages
    assert any("LOOKS LIKE THE WRONG HAND" in event.message for event in events)


@pytest.mark.parametrize("simulate", [simulate_noise, simulate_detergent])
@pytest.mark.parametrize("seed", range(3))
def test_nothing_is_built_in_noise_or_detergent(example, tmp_path, simulate, seed):
    values = simulate(56, np.random.default_rng(seed))
    write_map(
        DensityMap(values=values, origin=np.zeros(3), voxel_size=np.ones(3)), tmp_path / "empty.mrc"
    )
    with pytest.raises(topmast.NothingBuiltError):
        topmast.build(tmp_path / "empty.mrc", example[1] if seed else None, tmp_path / "out")
    assert not list(tmp_path.glob("out/*"))


def test_nothing_is_built_in_a_whole_micelle(example, tmp_path):
    rng, signal = np.random.default_rng(0), np.zeros((64, 64, 64), np.float32)
    add_detergent(signal, rng)
    micelle = DensityMap(values=image(signal, 3.5, rng), origin=np.zeros(3), voxel_size=np.ones(3))
    write_map(micelle, tmp_path / "micelle.mrc")
    with pytest.raises(topmast.NothingBuiltError):
        topmast.build(tmp_path / "micelle.mrc", example[1], tmp_path / "out")


def test_a_model_with_nothing_to_trust_is_put_down_to_chance(truth):
    each = np.ones(len(truth.codes))
    doubtful = ScoredModel(
        label="traced", model=truth, daq=0 * each, dot=0, confidence=0.3 * each,
        backbone_confidence=0.7 * each, likeliest=truth.codes, symmetry=Symmetry(kind="none"),
    )  # fmt: skip
    assert doubtful.facts()["by_chance"]
    assert not doubtful.replace(backbone_confidence=0.95 * each).by_chance
    assert not doubtful.replace(confidence=np.linspace(0, 0.95, len(each))).by_chance
    assert not doubtful.replace(model=truth.replace(predicted=each)).by_chance


def test_a_moving_part_is_built_through_the_noise_of_a_sharper_map(truth, tmp_path):
    write_case(entry_of(truth), simulate_map(entry_of(truth), 4.2, 1, moving=True), tmp_path)
    topmast.build(tmp_path / "map.mrc", tmp_path / "sequence.fasta", tmp_path / "out")
    assert placed(tmp_path / "out", truth) > 0.8


def test_a_box_smaller_than_a_tile_is_no_crash(example, truth, tmp_path):
    density = read_map(SourceFile.at(example[0]))
    centre = density.to_voxels(truth.anchors.mean(axis=0))
    write_map(density.cropped(centre - 5, centre + 5), tmp_path / "tiny.mrc")
    with pytest.raises(topmast.NothingBuiltError):
        topmast.build(tmp_path / "tiny.mrc", example[1], tmp_path / "out")


def test_a_trimer_is_the_same_however_its_fasta_lists_it(truth, tmp_path):
    trimer = oligomer(truth, Rotation.create_group("C3"), 24)
    write_case(entry_of(trimer), simulate_map(entry_of(trimer), 3.0, 2), tmp_path)
    once = (tmp_path / "sequence.fasta").read_text()
    (tmp_path / "entry.fasta").write_text(
        3 * once + f">absent\n{truth.entities[0].letters[::-1]}\n"
    )
    for name in ("sequence", "entry"):
        result = topmast.build(
            tmp_path / "map.mrc", tmp_path / f"{name}.fasta", tmp_path / name, **QUICK
        )
    assert result.symmetry.group == "C3" and [len(p.chains) for p in result.proteins] == [3, 0]
    assert placed(tmp_path / "entry", trimer) > 0.95
    assert (tmp_path / "entry/model.cif").read_text() == (
        tmp_path / "sequence/model.cif"
    ).read_text()


def test_without_a_fasta_the_amino_acids_are_guessed(example, truth, tmp_path):
    result = topmast.build(example[0], None, tmp_path)
    figures = evaluate(read_model(tmp_path / "model.cif"), truth)
    assert figures.coverage > 0.9 and figures.aa_match > 0.3
    assert not any(protein.given for protein in result.proteins)


def test_a_kept_model_stays_as_it_is_and_the_rest_is_built(example, truth, tmp_path):
    part = gemmi.read_structure_string(to_mmcif(as_structure(truth.select("residues", slice(45)))))
    zinc = "HETATM    1 ZN    ZN A 500       1.000   2.000   3.000  1.00 33.00          ZN"
    part[0][0].add_residue(gemmi.read_pdb_string(zinc)[0][0][0])
    part.write_minimal_pdb(str(tmp_path / "part.pdb"))
    topmast.build(*example, tmp_path / "out", keep=tmp_path / "part.pdb")

    def sites(chain):
        return [(r.name, str(r.seqid), a.name, a.pos.tolist(), a.b_iso) for r in chain for a in r]

    written = gemmi.read_structure(str(tmp_path / "out" / "model.cif"))[0]
    assert sites(written["A"]) == sites(gemmi.read_structure(str(tmp_path / "part.pdb"))[0]["A"])
    assert {residue.seqid.num for residue in written["B"]} >= set(range(48, 92))
    assert min(residue.seqid.num for residue in written["B"]) > 45


def test_a_kept_model_needs_no_protein_and_is_in_the_clashscore(example, tmp_path):
    records = [
        f"ATOM      1  P     U {chain}   1       1.000   2.000{z:8.3f}  1.00 33.00           P\n"
        for chain, z in (("R", 3.0), ("S", 3.2))
    ]
    (tmp_path / "rna.pdb").write_text("".join(records))
    result = topmast.build(*example, tmp_path / "out", keep=tmp_path / "rna.pdb", effort="fast")
    written = gemmi.read_structure(str(tmp_path / "out" / "model.cif"))[0]
    assert [chain.name for chain in written] == ["R", "S", "A"]
    scored = topmast.score(example[0], tmp_path / "out" / "model.cif").quality.geometry
    for figure in ("clashes", "clashscore"):
        assert result.quality.geometry[figure] == scored[figure] > 0


def test_rereading_a_model_finds_the_residues_beyond_its_ends(example, truth):
    prepared = prepare(load_map(SourceFile.at(example[0])))
    nothing = read(prepared, np.zeros((0, 3, 3)))
    found = reread(prepared, nothing, truth.select("residues", slice(20, 60)), rounds=5)
    assert KDTree(found.anchors).query(truth.anchors[16:64])[0].max() < 1.5


@pytest.mark.parametrize(("case", "least"), [("6272_vp6", 0.97), ("1461_vp6_trimer", 0.85)])
def test_real_maps(shared, tmp_path, case, least):
    folder = shared / "maps" / case
    topmast.build(folder / "map.mrc.gz", folder / "sequence.fasta", tmp_path)
    figures = referee(folder, tmp_path / "model.cif")
    assert figures["placed"] >= least and figures["torn"] == 0 and figures["complete"] == 1


def test_a_filament_whose_pieces_pair_up_in_two_ways_has_three_like_chains(shared, tmp_path):
    folder = shared / "unreferenced" / "3073_bsmv"
    result = topmast.build(
        folder / "map.mrc.gz", folder / "sequence.fasta", tmp_path, refiner="none"
    )
    sizes = [len(chain.numbers) for chain in result.proteins[0].chains]
    assert len(sizes) == 3 and min(sizes) > 160
    assert max(operator.rmsd for operator in result.symmetry.operators) < 1
