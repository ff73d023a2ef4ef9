"""Whole builds from sequences that are not quite the specimen's, or not at all."""

import json
import runpy

import numpy as np
import pytest
from scipy.spatial import KDTree
from support import read_model, referee

import topmast
from topmast.report.stretches import places_to_check
from topmast.summary import headline, summarise
from topmast_core.chemistry.amino_acids import LETTERS, UNKNOWN
from topmast_detector.training.whole_maps import entry_of, simulate_map, write_case
from topmast_scorer.evaluation import evaluate


def build_from(letters, map, folder):
    (folder / "given.fasta").write_text(f">given\n{''.join(letters)}\n")
    return topmast.build(map, folder / "given.fasta", folder / "out")


def test_another_proteins_sequence_is_refuted_and_the_backbone_built_without_it(
    example, truth, tmp_path
):
    shuffled = np.random.default_rng(0).permutation(list(truth.entities[0].letters))
    result = build_from(shuffled, example[0], tmp_path)
    assert result.sequence_match == "mismatch" and result.verdict != "reliable"
    assert not result.proteins[0].chains and result.completeness.sequences == 0
    assert result.models[0].confident_residues == 0
    assert (read_model(tmp_path / "out" / "model_confident.cif").codes == UNKNOWN).all()
    assert "FASTA DOES NOT MATCH" in summarise(result, tmp_path)
    assert any("FASTA DOES NOT MATCH" in notice for notice in result.notices)
    figures = evaluate(read_model(tmp_path / "out" / "model.cif"), truth)
    assert figures.coverage > 0.9 and figures.aa_match > 0.3


def test_a_relatives_sequence_is_called_one(example, truth, tmp_path):
    rng, letters = np.random.default_rng(0), np.array(list(truth.entities[0].letters))
    given = np.where(
        rng.random(len(letters)) < 0.4, rng.choice(list(LETTERS), len(letters)), letters
    )
    result = build_from(given, example[0], tmp_path)
    (chain,) = result.proteins[0].chains
    right = (given == letters)[np.array(chain.numbers) - 1].mean()
    assert result.sequence_match == "relative" and result.verdict == "partly reliable"
    assert chain.identity == pytest.approx(right, abs=0.12)
    assert np.mean(chain.confidence) == pytest.approx(right, abs=0.1)
    assert f"identity of {chain.identity:.0%}" in summarise(result, tmp_path)


def test_a_point_change_is_listed_with_what_the_density_shows(example, truth, tmp_path):
    letters = list(truth.entities[0].letters)
    large = [n for n, letter in enumerate(letters, 1) if letter in "WYF"][1:3]
    result = build_from(
        ["A" if n in large else letter for n, letter in enumerate(letters, 1)], example[0], tmp_path
    )
    (chain,) = result.proteins[0].chains
    assert [(each.number, each.given) for each in chain.changed] == [(n, "A") for n in large]
    assert all(each.seen in "WYFH" for each in chain.changed) and chain.identity is None
    assert all(chain.confidence[chain.numbers.index(number)] < 0.5 for number in large)
    assert {place.first for place in places_to_check(result)[:2]} == set(large)


def test_the_true_sequence_raises_no_alarm(example_result):
    result = json.loads((example_result / "result.json").read_text())
    (chain,) = result["proteins"][0]["chains"]
    assert (result["sequence_match"], chain["identity"], chain["changed"]) == ("match", None, [])
    assert min(result["completeness"].values()) > 0.95


def test_half_a_complex_is_not_reliable_and_its_other_half_is_unknown(truth, tmp_path):
    count, letters = len(truth.codes), truth.entities[0].letters
    ours, other = (
        truth.select("residues", rows) for rows in np.split(np.arange(count), [count // 2])
    )
    write_case(entry_of(truth), simulate_map(entry_of(truth), 3.0, 1), tmp_path)
    # Its second half is in no map, and so is free to be laid through the other protein.
    result = build_from(
        letters[: count // 2] + letters[: count // 2 - 1 : -1], tmp_path / "map.mrc", tmp_path
    )
    model = read_model(tmp_path / "out" / "model.cif")
    beyond = KDTree(other.anchors[5:]).query(model.anchors)[0] < 2
    confidence = np.concatenate([c.confidence for p in result.proteins for c in p.chains])
    assert (model.codes[beyond] == UNKNOWN).sum() > 0.7 * len(other.codes)
    assert confidence[beyond].max() < 0.8
    assert evaluate(model, ours).placed > 0.9 and result.verdict == "partly reliable"
    assert result.completeness.sequences == pytest.approx(0.5, abs=0.1)
    assert f"{result.completeness.sequences:.0%} of the sequences" in headline(result)


def test_a_real_map_with_a_shuffled_sequence(shared, tmp_path):
    make = runpy.run_path(str(shared / "tools" / "situations.py"))["make"]
    case = make("wrong_protein", shared / "maps" / "5925_mavs", tmp_path / "case", seed=3)
    result = topmast.build(case / "map.mrc.gz", case / "given.fasta", tmp_path / "out")
    assert result.sequence_match == "mismatch"
    assert referee(case, tmp_path / "out" / "model.cif")["coverage"] > 0.9
