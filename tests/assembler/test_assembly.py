import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ideal import fragment, oligomer, readings_of, sequences_of
from scipy.spatial import distance
from scipy.spatial.transform import Rotation

from topmast_assembler.chains import assign_chains
from topmast_assembler.completion import propose_from_copies
from topmast_assembler.selection import assemble
from topmast_assembler.symmetry import find_symmetry
from topmast_core.tracing.fragments import Fragments


def positions(libraries, copies=1):
    return sorted(assemble(libraries, copies=[copies]).position.tolist())


def test_two_residues_cannot_share_a_place(truth):
    assert positions([fragment(truth, 0, 30), fragment(truth, 0, 30, 1.4, slide=40)]) == [
        *range(30)
    ]


@pytest.mark.parametrize("copies", [1, 2])
def test_a_residue_is_in_no_more_places_than_there_are_copies(truth, copies):
    libraries = [fragment(truth, 0, 30, shift=(100 * n, 0, 0)) for n in range(3)]
    assert positions(libraries, copies) == sorted([*range(30)] * copies)


def test_pieces_of_one_molecule_must_be_within_reach(truth):
    far = fragment(truth, 32, 50, shift=(45, 0, 0))
    assert positions([fragment(truth, 0, 30), far]) == [*range(30)]


def test_the_solver_beats_taking_the_best_fragment_first(truth):
    tempting = fragment(truth, 0, 60, 1.0, slide=3)
    assert positions([tempting, fragment(truth, 0, 30), fragment(truth, 30, 60)]) == [*range(60)]


def test_overlapping_fragments_are_merged_into_one_piece(truth):
    pieces = assemble(
        [fragment(truth, 0, 50), fragment(truth, 40, 90, shift=(0.3, 0, 0))], copies=[1]
    )
    assert pieces.position.tolist() == [*range(90)] and pieces.starts.sum() == 1


def test_a_weak_piece_is_kept_only_beside_its_neighbour(truth):
    weak = fragment(truth, 32, 37, 1.3)
    assert positions([weak]) == []
    assert positions([fragment(truth, 0, 30), weak]) == [*range(30), *range(32, 37)]


@given(seed=st.integers(0, 10**6))
def test_no_library_gives_a_model_with_a_conflict(truth, seed):
    rng = np.random.default_rng(seed)
    libraries = [
        fragment(
            truth, start, start + rng.integers(8, 25), rng.uniform(1, 2), rng.choice([0, 0, 4, -3])
        )
        for start in rng.integers(5, 65, 12)
    ]
    pieces = assemble(libraries, copies=[1])
    assert distance.pdist(pieces.anchors).min() > 2.5
    assert np.bincount(pieces.position).max() == 1


def cut_up(model, rng):
    """Each chain in three pieces, with gaps at places of its own; all of them shuffled."""
    length, pieces = (model.chain == 0).sum(), []
    for first in range(0, len(model.codes), length):
        a, b = rng.integers(20, 35), rng.integers(55, 70)
        pieces += [
            fragment(model, first + i, first + j) for i, j in [(0, a), (a + 6, b), (b + 8, length)]
        ]
    return Fragments.empty().join("rows", *(pieces[i] for i in rng.permutation(len(pieces))))


def molecules_per_chain(model, truth):
    owner = truth.chain[distance.cdist(model.anchors, truth.anchors).argmin(axis=1)]
    return [len(set(owner[model.chain == chain])) for chain in np.unique(model.chain)]


@pytest.mark.parametrize(("group", "radius"), [("C4", 22), ("I", 95)])
def test_no_piece_is_swapped_between_copies(truth, group, radius):
    whole = oligomer(truth, Rotation.create_group(group), radius)
    pieces = cut_up(whole, np.random.default_rng(0))
    model = assign_chains(sequences_of(truth), pieces)
    assert len(model.codes) == len(pieces.score)
    assert molecules_per_chain(model, whole) == [1] * len(whole.chain_entity)
    assert (
        max(molecules_per_chain(assign_chains(sequences_of(truth), pieces, solved=False), whole))
        > 1
    )


def test_a_cut_neighbour_does_not_tear_the_central_molecule(truth):
    central = [fragment(truth, 0, 40), fragment(truth, 48, 96)]
    pieces = fragment(truth, 10, 70, 1.6, shift=(35, 0, 0)).join("rows", *central)
    assert np.bincount(assign_chains(sequences_of(truth), pieces).chain).tolist() == [88, 60]


def test_ends_that_nearly_meet_are_not_parted_to_save_a_molecule(truth):
    central = [fragment(truth, 0, 40), fragment(truth, 41, 96)]
    others = [
        fragment(truth, 0, 24, 2, shift=(35, 0, 0)),
        fragment(truth, 70, 96, 2, shift=(-35, 0, 0)),
    ]
    model = assign_chains(sequences_of(truth), Fragments.empty().join("rows", *central, *others))
    assert np.bincount(model.chain)[0] == 95


@pytest.mark.parametrize("group", ["C2", "C5", "D2", "D7", "T", "O", "I"])
def test_point_groups_are_named(truth, group):
    model = oligomer(truth, Rotation.create_group(group), 95)
    noisy = model.replace(
        atoms=model.atoms + np.random.default_rng(0).normal(0, 0.3, model.atoms.shape)
    )
    symmetry = find_symmetry(noisy)
    assert (symmetry.kind, symmetry.group) == ("point group", group)
    operator = symmetry.operators[0]
    ours, theirs = (
        model.anchors[model.chain == int(c)] for c in (operator.from_chain, operator.to_chain)
    )
    np.testing.assert_allclose(
        ours @ np.transpose(operator.rotation) + operator.shift, theirs, atol=0.5
    )


@pytest.mark.parametrize("twist", [-101.0, 30.0])
def test_a_helix_gives_its_twist_and_rise(truth, twist):
    turns = Rotation.from_euler("z", twist * np.arange(5)[:, None], degrees=True)
    symmetry = find_symmetry(oligomer(truth, turns, 70, rise=5.1))
    assert (symmetry.kind, symmetry.twist, symmetry.rise) == ("helical", twist, 5.1)


def test_unrelated_placements_are_only_local_symmetry(truth):
    assert find_symmetry(oligomer(truth, Rotation.random(3, rng=1), 60)).kind == "local"
    assert find_symmetry(truth).kind == "none"


def test_what_one_copy_lacks_is_proposed_from_another(truth):
    whole = oligomer(truth, Rotation.create_group("C2"), 30)
    lacking = (whole.chain == 1) & (whole.number > 60)
    model = whole.select("residues", ~lacking)
    proposals = propose_from_copies(model, readings_of(model))
    apart = distance.cdist(whole.anchors[lacking], proposals.anchors)
    assert apart.min(axis=1).max() < 0.01
    np.testing.assert_array_equal(
        proposals.position[apart.argmin(axis=1)] + 1, whole.number[lacking]
    )


@pytest.mark.parametrize(("gain", "entities"), [(0.2, {0}), (1.5, {0, 1})])
def test_a_further_protein_must_gain_enough_over_the_one_it_displaces(truth, gain, entities):
    rival = fragment(truth, 60, 90, score=1.5 + gain)
    library = [fragment(truth, 0, 90), rival.replace(entity=rival.entity + 1)]
    assert set(assemble(library, copies=[1, 1]).entity) == entities


def test_a_symmetry_that_few_residues_share_is_local(truth):
    ring = oligomer(truth.select("residues", slice(20)), Rotation.create_group("C3"), 30)
    assert find_symmetry(ring).group == "C3"
    assert find_symmetry(ring.followed_by(truth).followed_by(truth)).kind == "local"
