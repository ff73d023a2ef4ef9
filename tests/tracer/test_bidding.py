from itertools import product

import numpy as np
import pytest
from ideal import graph_of, oligomer, readings_of, sequences_of
from scipy.spatial import distance
from scipy.spatial.transform import Rotation

from topmast_core.chemistry.amino_acids import LETTERS
from topmast_core.chemistry.polymer import PROTEIN
from topmast_core.sequences.entities import PolymerEntity, Sequences
from topmast_core.structure.model import Model
from topmast_core.tracing.fragments import Fragments
from topmast_tracer import bidding
from topmast_tracer.bidding import bid_for_places
from topmast_tracer.viterbi import best_cover
from topmast_tracer.walk import Census

BREAK_COST = PROTEIN.weights.break_cost


def counted(*copies):
    return Census(copies=copies, sightings=Fragments.empty())


@pytest.fixture(autouse=True)
def only_the_best_round(monkeypatch):
    monkeypatch.setattr(bidding, "OFFERED", 1)


@pytest.mark.parametrize("seed", range(20))
def test_no_choice_of_nodes_beats_the_best_cover(seed):
    rng, nodes, positions = np.random.default_rng(seed), 3, 5
    scores = rng.normal(3, 8, (21, nodes)).astype(np.float32)
    codes = rng.integers(21, size=positions).astype(np.uint8)
    linked = rng.random((nodes, nodes)) < 0.5  # into each row, from each column
    link = np.where(linked, -rng.uniform(0, 12, linked.shape), -np.inf).astype(np.float32)
    second, first = np.nonzero(linked)
    bounds = np.searchsorted(second, np.arange(nodes + 1))

    def worth(taken):
        return sum(
            scores[code, node] + max(-BREAK_COST, link[node, last] if last >= 0 else -np.inf)
            for code, node, last in zip(codes, taken, [-1, *taken], strict=False)
            if node >= 0
        )

    score, taken, starts = best_cover(
        scores, bounds, first.astype(np.uint32), link[linked], codes, BREAK_COST
    )
    best = max(map(worth, product(range(-1, nodes), repeat=positions)))
    assert score == pytest.approx(best, abs=1e-3) == worth(taken)
    continuing = np.flatnonzero((taken >= 0) & ~starts)
    assert linked[taken[continuing], taken[continuing - 1]].all()


def test_a_repeat_is_moved_off_the_clear_density_that_fits_it_twice(truth):
    half = len(truth.codes) // 2
    codes = np.tile(truth.codes[:half], 2)
    entity = PolymerEntity(name="repeat", letters="".join(LETTERS[code] for code in codes))
    repeat = truth.select("residues", np.arange(2 * half)).replace(codes=codes, entities=[entity])
    clear, faint = readings_of(repeat), readings_of(repeat, sureness=1)
    readings = clear.select("residues", np.arange(half)).join(
        "residues", faint.select("residues", np.arange(half, 2 * half))
    )
    paths = bid_for_places(graph_of(readings), sequences_of(repeat), counted(1), repeat)
    np.testing.assert_allclose(paths.anchors, repeat.anchors)
    assert paths.position.tolist() == list(range(2 * half))


def test_what_is_offered_uses_no_place_twice(truth, monkeypatch):
    monkeypatch.setattr(bidding, "ROUNDS", 1)
    (entity,) = truth.entities
    doubled = Sequences(entities=(entity.replace(letters=2 * entity.letters),))
    paths = bid_for_places(graph_of(readings_of(truth)), doubled, counted(1), truth)
    assert len(paths.anchors) == len(truth.anchors) and distance.pdist(paths.anchors).min() > 2.5


def test_each_copy_is_completed_from_a_part_of_it(truth):
    trimer = oligomer(truth, Rotation.create_group("C3"), 60)
    rough = trimer.select("residues", trimer.number % 20 < 5)
    paths = bid_for_places(graph_of(readings_of(trimer)), sequences_of(truth), counted(3), rough)
    assert paths.starts.sum() == 3
    np.testing.assert_allclose(paths.anchors, trimer.anchors)


def test_a_protein_bids_if_it_was_counted_though_the_model_lacks_it(truth):
    graph, (entity,) = graph_of(readings_of(truth)), truth.entities
    twins = Sequences(entities=(entity, entity.replace(letters=entity.letters + "A")))
    paths = bid_for_places(graph, twins, counted(0, 1), Model.empty())
    assert set(paths.entity) == {1}
    np.testing.assert_allclose(paths.anchors, truth.anchors)
    assert not len(bid_for_places(graph, twins, counted(0, 0), Model.empty()).score)


def test_nothing_is_offered_where_no_path_pays(truth):
    readings = readings_of(truth)
    graph = graph_of(readings.replace(right=readings.right - 20))
    assert not len(bid_for_places(graph, sequences_of(truth), counted(1), truth).score)
