"""Half maps and masks, on simulated data."""

import json

import numpy as np
import pytest
from replay import job_with, replay
from support import EXAMPLE
from workflow.common import (
    HALF_MAP_B,
    build,
    cas,
    covered,
    example_map,
    write_simulated_halves,
)

from topmast_core.errors import InputError
from topmast_core.files.source_file import SourceFile
from topmast_core.maps.model_density import model_density
from topmast_core.maps.mrc import write_map
from topmast_core.structure.operators import Symmetry
from topmast_core.structure.reading import read_protein
from topmast_detector.cross_validation import cross_validate
from topmast_detector.half_maps import compare_halves, sharpen
from topmast_detector.solvent import load_map
from topmast_scorer.scores import ScoredModel
from topmast_scorer.winner import find_winner


@pytest.fixture(scope="module")
def halves(tmp_path_factory):
    return write_simulated_halves(tmp_path_factory.mktemp("halves"))


def compared(paths):
    first, second = map(SourceFile.at, paths)
    density = load_map(first, [], [second])
    return density, compare_halves(density, first, [first, second])


def test_a_build_from_half_maps(halves, example, tmp_path):
    result = build(halves[0], example[1], tmp_path, half_maps=halves[1:], refiner="built-in")
    found = json.loads((tmp_path / "half_maps.json").read_text())
    assert result.survey.resolution == round(found["resolution"], 1)
    assert abs(result.quality.fsc_resolution - found["resolution"]) < 0.5
    assert not found["cross_validation"]["overfits"]
    assert covered(tmp_path / "model.cif") > 0.85
    assert "map_sharpened.mrc" in result.files
    assert "free half" in (tmp_path / "report.html").read_text()


def test_sharpening_undoes_the_blur_once(halves):
    density, found = compared(halves)
    assert -1.5 * HALF_MAP_B < found.sharpening < -0.6 * HALF_MAP_B
    files = [SourceFile.at(path) for path in halves]
    assert compare_halves(sharpen(density, found), files[0], files).sharpening > -15


def test_more_noise_is_worse_resolution(halves, tmp_path):
    noisier = compared(write_simulated_halves(tmp_path, noise=2))[1]
    assert noisier.resolution > compared(halves)[1].resolution + 0.4


def test_a_model_that_follows_one_halfs_noise_is_caught(halves):
    model = read_protein(EXAMPLE / "reference.cif")
    shakes = np.random.default_rng(0).normal(0, 0.7, model.atoms.shape)
    shaken, found = model.replace(atoms=model.atoms + shakes), compared(halves)[1]
    pair = {"first": model_density(shaken, found.first), "second": found.second}
    for each, overfits in [(found, False), (found.replace(**pair), True)]:
        result = json.loads(cross_validate(each, shaken).files[0].text)
        assert result["cross_validation"]["overfits"] == overfits


@pytest.mark.parametrize("winner", ["traced", "mended"])
def test_the_model_that_is_cross_validated_is_the_winner(winner):
    job = job_with("build", "map", "sequences", "half/1", "half/2")
    tasks = replay(job, {"scorer.find_winner": {"label": winner}})
    assert tasks["find_winner"].inputs == (("score/traced", "score/mended"),)
    assert tasks["find_winner"].inputs[0] in tasks["publish"].inputs
    assert tasks["model_in_map"].inputs[0] == f"unsequenced/{winner}"
    assert "model_in_map" in tasks[tasks["cross_validate"].inputs[1]].inputs


def test_the_winner_is_the_better_model_wherever_it_stands(truth):
    def scored(label, merit):
        each = np.full(len(truth.codes), merit)
        return ScoredModel(
            label=label, model=truth, daq=each, dot=merit, confidence=each,
            backbone_confidence=each, likeliest=truth.codes, symmetry=Symmetry(kind="none"),
        )  # fmt: skip

    models = [scored("worse", 0.5), scored("better", 0.9)]
    assert find_winner(models).label == find_winner(models[::-1]).label == "better"


def test_halves_that_are_not_are_refused(halves, example, tmp_path):
    with pytest.raises(InputError, match="the same map"):
        build(*example, tmp_path, half_maps=[halves[0], halves[0]])
    noise = np.random.default_rng(0).normal(size=example_map().values.shape)
    write_map(example_map().replace(values=noise), tmp_path / "noise.mrc")
    with pytest.raises(InputError, match="do not agree"):
        build(*example, tmp_path, half_maps=[halves[0], tmp_path / "noise.mrc"])


def test_nothing_is_built_outside_a_mask(example, tmp_path):
    density, middle = example_map(), np.median(cas(EXAMPLE / "reference.cif")[:, 0])
    inside = density.to_points(np.indices(density.values.shape).transpose(1, 2, 3, 0))[..., 0]
    write_map(density.replace(values=inside < middle), tmp_path / "mask.mrc")
    build(*example, tmp_path / "out", mask=tmp_path / "mask.mrc")
    assert cas(tmp_path / "out" / "model.cif")[:, 0].max() < middle + 3
    with pytest.raises(InputError, match="is not a mask"):
        build(*example, tmp_path / "again", mask=example[0])
