"""`topmast build --method mainmast`, on the simulated example."""

import json
import re
import subprocess
import sys
from xml.etree import ElementTree

import gemmi
import numpy as np
import pytest
from support import EXAMPLE, referee
from workflow.common import write_simulated_halves

import topmast
from topmast_core.encoding import decode, encode
from topmast_core.errors import InputError
from topmast_core.files.source_file import SourceFile
from topmast_core.maps.mrc import read_map, write_map
from topmast_core.results.result import BuildResult
from topmast_core.settings import Settings
from topmast_orchestrator.local import run_here
from topmast_orchestrator.machine import InputInfo, Job, Outcome, advance
from topmast_orchestrator.mainmast import build
from topmast_scorer.scores import score_by_consensus
from topmast_tracer.mainmast.traces import trace

UNREFINED = {"method": "mainmast", "effort": "fast", "refiner": "none", "threads": 1}
REFINED = UNREFINED | {"refiner": "built-in"}


def cas_in(path):
    chain = gemmi.read_structure(str(path))[0][0]
    return {residue.seqid.num: np.array(residue["CA"][0].pos.tolist()) for residue in chain}


def markers_in(folder):
    points = ElementTree.parse(folder / "mainmast" / "dense_points.cmm")
    return np.array([[float(m.get(axis)) for axis in "xyz"] for m in points.findall("marker")])


def placed(folder, offset=0):
    """The share of the example's residues that a result has within 3 Å."""
    built, true = cas_in(folder / "model.cif"), cas_in(EXAMPLE / "reference.cif")
    return np.mean(
        [np.linalg.norm(built.get(n + offset, np.inf) - ca) < 3 for n, ca in true.items()]
    )


@pytest.fixture(scope="module")
def density(example):
    return read_map(SourceFile.at(example[0]))


@pytest.fixture(scope="module")
def letters(example):
    return gemmi.read_pir_or_fasta(example[1].read_text())[0].seq


@pytest.fixture(scope="module")
def built(example, tmp_path_factory):
    """The result folder of a build in a process that cannot import torch."""
    folder = tmp_path_factory.mktemp("mainmast") / "out"
    code = "import sys; sys.modules['torch'] = None; from topmast.cli import main; main()"
    options = "--method", "mainmast", "--effort", "fast", "--threads", "1"
    subprocess.run(
        [sys.executable, "-c", code, "build", *example, "-o", folder, *options], check=True
    )
    return folder


@pytest.fixture(scope="module")
def records(example):
    """The result of each task of an unrefined build."""
    files = dict(zip(("map", "sequences"), map(SourceFile.at, example), strict=True))
    settings, kept = Settings(method="mainmast", effort="fast", refiner="none"), {}
    run_here("build", files, settings, lambda event: None, keep=kept.__setitem__)
    return kept


def test_the_chain_is_built_without_the_networks(built):
    assert placed(built) > 0.9
    result = BuildResult.model_validate_json((built / "result.json").read_text())
    [chain] = result.proteins[0].chains
    assert result.survey is result.voxel_size is chain.daq is result.models[0].daq is None
    assert np.mean(chain.confidence) > 0.7
    scores = [model.score for model in result.models]
    assert scores == sorted(scores, reverse=True)
    assert all((built / name).exists() for name in result.files)


def test_the_tree_is_written_for_viewing(built):
    markers, tree = markers_in(built), ElementTree.parse(built / "mainmast" / "tree.cmm")
    assert len(tree.findall("link")) == len(markers) - 1
    cas = np.array(list(cas_in(built / "model.cif").values()))
    assert np.median(np.linalg.norm(cas[:, None] - markers, axis=2).min(axis=1)) < 1.5


def test_every_result_can_travel_between_workers(records):
    for record in records.values():
        assert encode(decode(encode(record))) == encode(record)


def test_a_part_of_the_sweep_gives_the_same_traces_again(records):
    inputs = records["contour"], records["one_protein"]
    options = {"b_factor": 25, "threshold": 0.5, "sigma": 0.8, "trees": 2, "rounds": 50}
    assert encode(trace(*inputs, **options, seed=[3])) == encode(
        trace(*inputs, **options, seed=[3])
    )


def test_half_maps_are_used(example, tmp_path):
    first, second = write_simulated_halves(tmp_path)
    topmast.build(first, example[1], tmp_path / "out", half_maps=[second], **REFINED)
    check = json.loads((tmp_path / "out" / "half_maps.json").read_text())["cross_validation"]
    assert min(check["free"]["fsc"][3:8]) > 0.8  # so it was made in the map's frame
    assert placed(tmp_path / "out") > 0.85


def test_a_longer_sequence_is_threaded_in_part(example, letters, tmp_path):
    tail = "".join(np.random.default_rng(0).permutation(list(letters * 2)))
    (tmp_path / "long.fasta").write_text(f">long\n{tail}{letters}{tail[::-1]}\n")
    result = topmast.build(example[0], tmp_path / "long.fasta", tmp_path / "out", **UNREFINED)
    assert placed(tmp_path / "out", offset=len(tail)) > 0.85
    assert result.models[0].residues < 1.2 * len(letters)


def test_confidence_is_the_share_of_traces_that_agree(records):
    model = records["pick/1"]
    slipped = model.replace(atoms=np.roll(model.atoms, 3, axis=0))
    voters = model.followed_by(slipped).followed_by(model.replace(atoms=model.atoms + 1))
    voters = voters.followed_by(model.replace(atoms=model.atoms + 500))
    scored = score_by_consensus(records["contour_in_box"], model, voters, label="")
    assert np.median(scored.confidence) == 0.5
    assert (scored.backbone_confidence == 0.75).all()


def test_a_contour_is_in_the_units_of_the_file(example, density, records, tmp_path):
    write_map(density.replace(values=20 * density.values + 7), tmp_path / "map.mrc")
    arguments = tmp_path / "map.mrc", example[1], tmp_path / "out"
    found = topmast.build(*arguments, **UNREFINED)
    contour = float(re.search(r"level found is (\S+);", " ".join(found.notices))[1])
    enclosed = (20 * density.values + 7 > contour).sum() * density.voxel_size.prod()
    assert enclosed == pytest.approx((records["contour"].values > 1).sum(), rel=0.05)
    topmast.build(*arguments, contour=contour, overwrite=True, **UNREFINED)
    assert placed(tmp_path / "out") > 0.85
    for bad, cause in ((1e6, "above the density"), (0, "solvent")):
        with pytest.raises(InputError, match=cause):
            topmast.build(*arguments, contour=bad, overwrite=True, **UNREFINED)


def test_several_chains_are_refused_until_one_is_masked(example, density, tmp_path):
    row = density.replace(values=np.tile(density.values, (4, 1, 1)))
    write_map(row, tmp_path / "map.mrc")
    first = np.indices(row.values.shape)[0] < len(density.values)
    write_map(row.replace(values=first), tmp_path / "mask.mrc")
    arguments = tmp_path / "map.mrc", example[1], tmp_path / "out"
    with pytest.raises(InputError, match=r"default method.*--mask"):
        topmast.build(*arguments, **UNREFINED)
    topmast.build(*arguments, mask=tmp_path / "mask.mrc", **UNREFINED)
    assert placed(tmp_path / "out") > 0.85


def test_a_mirrored_map_is_refused_unless_its_hand_is_kept(shared, tmp_path):
    case = shared / "maps" / "5925_mavs"  # helical, which the example need not be
    write_map(read_map(SourceFile.at(case / "map.mrc.gz")).flipped(), tmp_path / "map.mrc")
    arguments = tmp_path / "map.mrc", case / "sequence.fasta", tmp_path / "out"
    with pytest.raises(InputError, match="mirrored"):
        topmast.build(*arguments, **UNREFINED)
    assert topmast.build(*arguments, hand="keep", **UNREFINED).models


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"fasta": None}, "needs a FASTA"),
        ({"predicted": [EXAMPLE / "reference.cif"]}, "--predicted"),
        ({"keep": EXAMPLE / "reference.cif"}, "--keep"),
        ({"database": EXAMPLE / "sequence.fasta"}, "--database"),
        ({"hand": "flip"}, "--hand flip"),
        ({"copies": [3]}, "--copies"),
    ],
)
def test_what_needs_the_default_method_is_refused(example, tmp_path, options, cause):
    arguments = {"map": example[0], "fasta": example[1], "out": tmp_path / "out"} | options
    with pytest.raises(InputError, match=cause):
        topmast.build(**arguments, **UNREFINED)


def test_different_sequences_are_refused(example, letters, tmp_path):
    (tmp_path / "two.fasta").write_text(f">a\n{letters}\n>b\n{letters[::-1]}\n")
    with pytest.raises(InputError, match=r"2 different proteins.*default method"):
        topmast.build(example[0], tmp_path / "two.fasta", tmp_path / "out", **UNREFINED)


def test_exhaustive_effort_refines_500_and_delivers_the_ten_of_least_energy():
    inputs = dict.fromkeys(("map", "sequences"), InputInfo(name="", sha256=""))
    job = Job(
        kind="build", inputs=inputs, settings=Settings(method="mainmast", effort="exhaustive")
    )
    finished, tasks = {}, {}
    while not (step := advance(build, job, finished)).result:
        for task in step.ready:
            facts = {"scores": [0.0] * task.options.get("count", 0), "energy": -len(finished)}
            finished[task.name] = Outcome(stage=task.stage, seconds=0, facts=facts)
            tasks[task.name] = task
    assert sum(task.stage == "refiner.refine" for task in tasks.values()) == 500
    assert tasks["publish"].inputs[1] == tuple(f"score/trace/{n}" for n in range(500, 490, -1))


def test_a_real_beta_sandwich_is_threaded(shared, tmp_path):
    case = shared / "maps" / "6555_circovirus"
    topmast.build(case / "map.mrc.gz", case / "sequence.fasta", tmp_path / "out", **UNREFINED)
    assert referee(case, tmp_path / "out" / "model.cif")["tm"] > 0.9


def test_the_model_and_its_tree_move_with_the_origin(built, example, density, tmp_path):
    shift = np.array([301.37, -212.11, 96.73])
    write_map(density.replace(origin=density.origin + shift), tmp_path / "map.mrc")
    topmast.build(tmp_path / "map.mrc", example[1], tmp_path, **REFINED)
    moved, original = cas_in(tmp_path / "model.cif"), cas_in(built / "model.cif")
    assert moved.keys() == original.keys()
    assert max(abs(moved[n] - shift - original[n]).max() for n in moved) < 0.0015  # the last digit
    assert abs(markers_in(tmp_path) - shift - markers_in(built)).max() < 0.015
