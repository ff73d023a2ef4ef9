"""Predicted fragments: matching them to a trace, and the map's verdict on them."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import topmast
from topmast_assembler.weighing import weigh
from topmast_core.files.source_file import SourceFile
from topmast_core.tracing.fragments import Fragments
from topmast_detector.model_reading import read_fragments
from topmast_detector.preparation import prepare
from topmast_detector.solvent import load_map
from topmast_fitter.domain_fragments import fit_domains
from topmast_fitter.gathering import gather_templates
from topmast_fitter.matching import match_fragments


def library(model, rows=slice(None), shift=0):
    """Rows of a model as fragments, with their positions moved by `shift`."""
    position = model.number[rows] - 1 + shift
    none = np.zeros(len(position))
    return Fragments(
        starts=np.diff(position, prepend=-2) != 1, entity=none, position=position,
        atoms=model.atoms[rows, :4], score=none + 1, link_score=none, predicted=none,
    )  # fmt: skip


def misses(fragments, reference):
    return np.linalg.norm(fragments.anchors - reference.anchors[fragments.position], axis=1)


@pytest.fixture
def templates_of(sequences, imported):
    return lambda model: gather_templates(sequences, [imported(model)])


@pytest.fixture(scope="module")
def prepared(example):
    return prepare(load_map(SourceFile.at(example[0])))


@pytest.mark.parametrize("seed", range(3))
def test_a_gap_is_bridged_from_any_frame(reference, templates_of, moved, seed):
    gap = (reference.number > 40) & (reference.number <= 60)
    templates = templates_of(moved(reference, seed))
    found = match_fragments(templates, [library(reference, ~gap)], least_matched=30)
    assert np.array_equal(found.position, reference.number - 1)
    assert misses(found, reference).max() < 0.05
    assert np.array_equal(found.predicted, gap)


def test_a_wrong_hinge_is_straightened(reference, templates_of, moved):
    atoms, middle = reference.atoms.copy(), len(reference.codes) // 2
    pivot, turn = reference.anchors[middle], Rotation.from_rotvec([0, 0.6, 0]).as_matrix()
    atoms[middle:] = (atoms[middle:] - pivot) @ turn + pivot
    templates = templates_of(moved(reference.replace(atoms=atoms)))
    found = match_fragments(templates, [library(reference)], least_matched=30)
    assert len(np.unique(found.position[misses(found, reference) < 1])) > 0.95 * len(atoms)


def test_each_copy_is_matched_once(reference, templates_of, moved):
    copies = [library(moved(reference, seed)) for seed in range(3)]
    found = match_fragments(templates_of(reference), copies + copies, least_matched=30)
    assert np.array_equal(np.bincount(found.position), np.full(len(reference.codes), 3))


def test_too_short_a_match_proposes_nothing(reference, templates_of):
    for traced in ([], [library(reference, slice(20))]):
        assert not len(match_fragments(templates_of(reference), traced, least_matched=30).score)


def test_a_domain_is_found_where_nothing_was_traced(reference, templates_of, moved, prepared):
    found = fit_domains(prepared, templates_of(moved(reference)), [], Fragments.empty(), searches=2)
    assert len(np.unique(found.position)) == len(reference.codes)
    assert np.median(misses(found, reference)) < 0.5
    assert found.predicted.all()


def test_a_wrong_register_gains_nothing_from_its_prior(reference, sequences, prepared):
    def gain(shift):
        proposals = library(reference, slice(5, -5), shift)
        readings = read_fragments(prepared, proposals)
        with_prior, without = (
            weigh(sequences, proposals.replace(score=prior * proposals.score), readings).score
            for prior in (1, 0)
        )
        return (with_prior - without).mean()

    assert gain(0) > 0.95
    assert max(gain(1), gain(-4)) < 0.1


@pytest.mark.parametrize("effort", ["standard", "exhaustive"])
def test_a_build_with_a_prediction_is_complete(
    example, reference, as_file, moved, tmp_path, effort
):
    predicted = [as_file(moved(reference)).path]
    events = []
    result = topmast.build(
        *example, tmp_path / "out", predicted=predicted, effort=effort, refiner="none", threads=1,
        observe=events.append,
    )  # fmt: skip
    assert result.models[0].residues >= 0.97 * len(reference.codes)
    pools = {event.task.removeprefix("assemble/") for event in events}
    assert "combined" in pools
    assert ({"match/30", "match/50", "fitted"} <= pools) == (effort == "exhaustive")
