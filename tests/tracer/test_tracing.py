import numpy as np
import pytest
from ideal import graph_of, oligomer, readings_of, sequences_of
from scipy.spatial import distance
from scipy.spatial.transform import Rotation

from topmast_core.chemistry.amino_acids import LETTERS, UNKNOWN
from topmast_core.errors import InputError
from topmast_core.sequences.entities import PolymerEntity, Sequences
from topmast_core.structure.model import Model
from topmast_core.tracing.fragments import Fragments
from topmast_tracer import territory
from topmast_tracer.census import take_census
from topmast_tracer.routing import route
from topmast_tracer.threading_routes import thread
from topmast_tracer.unsequenced import add_unsequenced
from topmast_tracer.walk import Census, walk

ONE = Census(copies=[1], sightings=Fragments.empty())


def backwards(model):
    """The same Cα, with frames that run from C to N."""
    atoms = model.atoms[::-1].copy()
    atoms[:, :3] = atoms[:, 2::-1].copy()
    return model.replace(atoms=atoms, codes=model.codes[::-1])


def with_twins(truth, twins_are_likelier=False):
    """Every residue, and a rival that runs the other way."""
    twins = readings_of(backwards(truth))
    twins = twins.replace(right=twins.right + (1 if twins_are_likelier else -1))
    return graph_of(readings_of(truth).join("residues", twins))


def absent_protein(length=150):
    return PolymerEntity(
        name="absent", letters="".join(np.random.default_rng(0).choice(list(LETTERS), length))
    )


def assert_is_the_whole_chain(fragments, truth):
    best = fragments.fragment == fragments.totals.argmax()
    np.testing.assert_array_equal(fragments.position[best], truth.number - 1)
    np.testing.assert_allclose(fragments.atoms[best], truth.atoms[:, :4])


def test_side_chains_decide_the_direction_that_the_backbone_leaves_open(truth):
    assert_is_the_whole_chain(walk(with_twins(truth, True), sequences_of(truth), ONE), truth)


@pytest.mark.parametrize("seed", range(3))
def test_a_walk_uses_no_place_or_position_twice(truth, seed):
    paths = walk(with_twins(truth), sequences_of(truth), ONE, noise=4, seed=seed)
    assert distance.pdist(paths.anchors).min() > 2.5
    assert np.bincount(paths.position).max() == 1


def test_a_walk_keeps_its_register_across_missing_residues(truth):
    present = np.r_[:40, 47 : len(truth.codes)]
    paths = walk(graph_of(readings_of(truth).select("residues", present)), sequences_of(truth), ONE)
    assert sorted(paths.position) == present.tolist()
    np.testing.assert_allclose(paths.anchors, truth.anchors[paths.position])


@pytest.mark.parametrize("routed_backwards", [False, True])
def test_a_route_is_threaded_whichever_way_it_runs(truth, routed_backwards):
    graph = with_twins(truth, routed_backwards)
    routes = route(graph, threshold=0.4, vehicles=1)
    assert routes.starts.sum() == 1 and len(routes.candidates) == len(truth.codes)
    assert_is_the_whole_chain(
        thread(graph, routes, sequences_of(truth), copies=[1], repeats=3), truth
    )


def test_routing_takes_the_longer_branch_of_a_fork(truth):
    readings = readings_of(truth)
    spur = readings.select("residues", [30])
    landmarks = spur.landmarks.copy()
    landmarks[:, :4] += 2.6 * np.cross(*np.diff(truth.anchors[29:32], axis=0)) / 14.4
    graph = graph_of(
        readings.join("residues", spur.replace(landmarks=landmarks, errors=spur.errors + 2))
    )
    assert ((graph.first == 29) & (graph.second == len(truth.codes))).any()
    routes = route(graph, threshold=0.4, vehicles=1)
    assert routes.candidates.tolist() == list(range(len(truth.codes)))


def test_the_census_counts_copies_and_finds_no_absent_protein(truth):
    graph = graph_of(readings_of(oligomer(truth, Rotation.create_group("C3"), 40)))
    sequences = Sequences(entities=(absent_protein(), *truth.entities))
    assert take_census(graph, sequences).copies == (0, 3)
    assert take_census(graph, sequences, stated=[2]).copies == (2, 2)
    with pytest.raises(InputError, match="3 values for 2"):
        take_census(graph, sequences, stated=[1, 2, 3])


@pytest.mark.parametrize("guess", [False, True])
def test_backbone_without_a_sequence_is_unknown_or_guessed(truth, guess):
    model = add_unsequenced(graph_of(readings_of(truth)), Model.empty(), guess=guess)
    np.testing.assert_allclose(model.anchors, truth.anchors)
    assert not model.entities[0].given
    assert (model.codes == (truth.codes if guess else UNKNOWN)).all()


def test_a_large_map_is_searched_by_territory_with_the_same_outcome(truth, monkeypatch):
    """Two proteins far apart, and a piece of the first that lies beyond its territory."""
    other = backwards(truth).replace(atoms=truth.atoms + 150)
    letters = "".join(LETTERS[code] for code in other.codes)
    atoms = truth.atoms.copy()
    atoms[-25:] -= 100
    both = truth.replace(atoms=atoms).followed_by(
        other.replace(entities=[PolymerEntity(name="other", letters=letters)])
    )
    graph, sequences = graph_of(readings_of(both)), sequences_of(both)
    monkeypatch.setattr(territory, "LARGE", 0)
    census = take_census(graph, sequences)
    assert census.copies == (1, 1)
    seen = census.sightings
    seen = seen.rows_where(seen.anchors[:, 0] > truth.anchors[:, 0].min() - 10)
    lands = territory.territories(graph, seen)
    assert lands[0].sum() == len(truth.codes) - 25 and lands[1].sum() == len(truth.codes)
    paths = walk(graph, sequences, census.replace(sightings=seen))
    np.testing.assert_allclose(paths.anchors[np.argsort(paths.place)], both.anchors)


def test_no_candidate_is_kept_where_the_grid_network_saw_nucleic_acid(truth):
    graph = graph_of(readings_of(truth), nucleic_cells=truth.anchors[30:40] + 0.5)
    np.testing.assert_array_equal(
        graph.residues.anchors, np.delete(truth.anchors, np.s_[30:40], axis=0)
    )
