"""One tracer and one assembler, held to the same contract for every polymer."""

import numpy as np
import pytest
from ideal import fragment, graph_of, oligomer, readings_of, rna_duplex, sequences_of
from scipy import special
from scipy.spatial.transform import Rotation

from topmast_assembler.chains import assign_chains
from topmast_assembler.completion import propose_from_copies
from topmast_assembler.selection import assemble
from topmast_assembler.weighing import weigh
from topmast_core.algorithms.geometry import to_residue_frame
from topmast_core.chemistry.polymer import NUCLEIC_ACID, POLYMERS, PROTEIN, STEM, TRACED
from topmast_core.encoding import decode, encode
from topmast_core.sequences.entities import PolymerEntity, Sequences
from topmast_core.structure.model import Model
from topmast_core.tracing.fragments import Fragments
from topmast_tracer.bidding import bid_for_places
from topmast_tracer.census import take_census
from topmast_tracer.routing import route
from topmast_tracer.threading_routes import thread
from topmast_tracer.unsequenced import add_unsequenced
from topmast_tracer.walk import walk

DUPLEX = rna_duplex(48)


@pytest.fixture(params=POLYMERS)
def molecules(request, truth):
    """The example's protein, or two strands of RNA; either has 96 residues."""
    return {model.polymer_name: model for model in (truth, DUPLEX)}[request.param]


def by_walking(graph, sequences, census):
    return walk(graph, sequences, census)


def by_threading(graph, sequences, census):
    routes = route(graph, threshold=0.4, vehicles=2)
    return thread(graph, routes, sequences, copies=list(census.copies), repeats=3)


def by_bidding(graph, sequences, census):
    return bid_for_places(graph, sequences, census, Model.empty(graph.polymer))


def assembled(readings, sequences, trace=by_walking):
    graph = graph_of(readings)
    census = take_census(graph, sequences)
    pieces = assemble([trace(graph, sequences, census)], copies=list(census.copies))
    return assign_chains(sequences, pieces)


def assert_same(model, truth, within=0.1):
    assert model.polymer is truth.polymer
    for field in ("chain", "number", "codes"):
        np.testing.assert_array_equal(getattr(model, field), getattr(truth, field))
    np.testing.assert_allclose(model.atoms[:, TRACED], truth.atoms[:, TRACED], atol=within)


def with_strays(readings, rng):
    """As many candidates again, anywhere near the true ones and as sure of their letters."""
    shifts = rng.normal(0, readings.polymer.spacing.step, (len(readings.right), 1, 3))
    strays = readings.replace(landmarks=readings.landmarks + shifts, right=readings.right - 5)
    return readings.join("residues", strays)


@pytest.mark.parametrize("trace", [by_walking, by_threading, by_bidding])
def test_ideal_readings_give_the_molecules_back(molecules, trace):
    readings = with_strays(readings_of(molecules), np.random.default_rng(0))
    model = assembled(readings, sequences_of(molecules), trace)
    assert_same(model, molecules)
    np.testing.assert_allclose(model.atoms[:, STEM], molecules.atoms[:, STEM], atol=0.3)
    assert decode(encode(model)).polymer is molecules.polymer


def test_a_chain_is_numbered_rightly_across_a_gap(molecules):
    present = molecules.select("residues", np.r_[:20, 24:96])
    readings = readings_of(molecules).select("residues", np.r_[:20, 24:96])
    assert_same(assembled(readings, sequences_of(molecules)), present)


@pytest.mark.parametrize("trace", [by_walking, by_threading, by_bidding])
def test_only_the_sequences_of_the_polymer_that_was_read_are_built(molecules, truth, trace):
    sequences = Sequences(entities=(*truth.entities, *DUPLEX.entities))
    model = assembled(readings_of(molecules), sequences, trace)
    assert_same(model, molecules)
    assert tuple(model.entities[index] for index in model.chain_entity) == molecules.entities


def test_copies_are_counted_and_complete_each_other(molecules):
    one = molecules.select("residues", molecules.chain == 0)
    whole = oligomer(one, Rotation.from_euler("z", [[0], [180]], degrees=True), 60)
    lacking = (whole.chain == 1) & (whole.number > 35)
    readings = readings_of(whole).select("residues", ~lacking)
    sequences = Sequences(entities=one.entities[:1])
    model = assembled(readings, sequences)
    assert_same(model, whole.select("residues", ~lacking))

    proposals = propose_from_copies(model, readings)
    seen = readings_of(whole)
    nearest = np.linalg.norm(proposals.anchors[:, None] - seen.anchors, axis=-1).argmin(axis=1)
    weighed = weigh(sequences, proposals, seen.select("residues", nearest))
    completed = assign_chains(sequences, assemble([weighed], copies=[2]))
    assert np.bincount(completed.chain).tolist() == [len(one.codes)] * 2


@pytest.mark.parametrize("guess", [False, True])
def test_backbone_without_a_sequence_is_spelt_in_its_own_alphabet(molecules, guess):
    polymer = molecules.polymer
    model = add_unsequenced(graph_of(readings_of(molecules)), Model.empty(polymer), guess=guess)
    assert {entity.polymer for entity in model.entities} == {polymer}
    assert sorted(entity.letters for entity in model.entities) == sorted(
        entity.letters if guess else polymer.unknown_letter * len(entity.letters)
        for entity in molecules.entities
    )


def test_the_record_describes_the_molecules(molecules):
    polymer = molecules.polymer
    steps = np.linalg.norm(np.diff(molecules.anchors, axis=0), axis=1)[molecules.consecutive]
    assert np.median(steps) == pytest.approx(polymer.spacing.step, abs=0.1)
    frames = molecules.atoms[:, :3]
    np.testing.assert_allclose(
        to_residue_frame(frames, frames).mean(axis=0), polymer.ideal_frame, atol=0.1
    )
    assert len(polymer.atom_names) == len(polymer.components) == polymer.unknown + 1
    assert polymer.frequencies.sum() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("seed", range(5))
def test_purines_and_pyrimidines_are_enough_for_the_register_of_an_uneven_helix(seed):
    rng, duplex = np.random.default_rng(seed), rna_duplex(48, seed)
    uneven = duplex.replace(atoms=duplex.atoms + rng.normal(0, 0.35, (96, 1, 3)))
    purine = np.isin(np.arange(4), NUCLEIC_ACID.encode("AG"))
    seen = purine[duplex.codes] ^ (rng.random(96) < 0.05)
    letters = special.log_softmax(2.5 * (seen[:, None] == purine), axis=1)
    readings = readings_of(uneven).replace(letter_log_probability=letters)
    model = assembled(readings, sequences_of(duplex))
    assert len(model.codes) >= 92  # an end that is misread may be left out
    rows = 48 * model.chain_entity[model.chain] + model.number - 1
    np.testing.assert_allclose(model.anchors, uneven.anchors[rows])


def test_a_candidate_belongs_to_one_polymer_only(molecules):
    readings = readings_of(molecules)
    assert not graph_of(readings.replace(nucleic=-readings.nucleic)).facts()["candidates"]


def test_dna_is_an_entity_of_the_same_polymer_as_rna():
    rna = PolymerEntity(name="guide", letters="ACGUNR", polymer_name=NUCLEIC_ACID.name)
    dna = rna.replace(letters="ACGTNR", deoxy=True)
    assert rna.codes.tolist() == dna.codes.tolist() == [0, 1, 2, 3, 4, 4]
    assert (rna.components[3], dna.components[3]) == ("U", "DT")
    assert PolymerEntity(name="peptide", letters="ACGT").polymer is PROTEIN


def test_polymers_are_not_mixed_in_one_record(truth):
    with pytest.raises(ValueError, match="different polymers"):
        Fragments.pooled([fragment(truth, 0, 9), fragment(DUPLEX, 0, 9)])
    with pytest.raises(ValueError, match="14 slots"):
        DUPLEX.replace(polymer_name=PROTEIN.name)
    with pytest.raises(ValueError, match="20 letters"):
        readings_of(DUPLEX).replace(polymer_name=PROTEIN.name)
