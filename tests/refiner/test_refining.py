import numpy as np
import pytest
from scipy.spatial import KDTree

from topmast_core.chemistry.amino_acids import CA, CB, UNKNOWN
from topmast_core.execution import threads
from topmast_core.structure.from_model import as_structure
from topmast_core.structure.secondary_structure import secondary_structure
from topmast_core.structure.stereochemistry import HAS_SLOT, summarise_geometry
from topmast_refiner import parts
from topmast_refiner.ranking_energy import assess
from topmast_refiner.refining import refine


@pytest.fixture(scope="module")
def trace(reference, trace_of):
    return trace_of(reference, 0.4)


@pytest.fixture(scope="module")
def refined(density, trace):
    return refine(density, trace)


def without(model, rows):
    return model.select("residues", np.delete(np.arange(len(model.codes)), rows))


def among(model, reference):
    """The residues of a one-chain model that the reference has too."""
    return model.select("residues", np.isin(model.number, reference.number))


def ordered_stretch(model, length):
    """Rows in the middle of the model that lie in helix or strand."""
    ordered = np.convolve(secondary_structure(model) != "C", np.ones(length + 2), "valid")
    return 10 + ordered[10:-10].argmax() + 1 + np.arange(length)


def test_a_rough_trace_becomes_a_sound_model_near_the_truth(refined, reference, rmsd):
    geometry = summarise_geometry(refined)
    assert (np.isfinite(refined.atoms[..., 0]) == HAS_SLOT[refined.codes]).all()
    assert geometry.bond_rmsd < 0.015 and geometry.angle_rmsd < 2 and geometry.clashes == 0
    assert geometry.ramachandran_favoured > 0.95
    assert rmsd(among(refined, reference).anchors, reference.anchors) < 0.35


def test_the_number_of_threads_changes_nothing(density, trace, refined, monkeypatch):
    monkeypatch.setattr(threads, "_limit", 1 if threads.thread_count() > 1 else 2)
    again = refine(density, trace)
    assert np.array_equal(again.atoms, refined.atoms, equal_nan=True)
    assert np.array_equal(again.b_factors, refined.b_factors)


def test_a_variant_is_another_model_as_good(density, trace, refined):
    variant = refine(density, trace, variant=1)
    assert not np.array_equal(variant.atoms, refined.atoms, equal_nan=True)
    assert assess(density, variant).fit == pytest.approx(assess(density, refined).fit, abs=0.03)


def test_a_reversed_chain_has_the_higher_energy(density, trace, refined):
    backwards = refine(density, trace.replace(atoms=trace.atoms[::-1]))
    assert assess(density, backwards).energy > assess(density, refined).energy


def test_b_factors_follow_the_maps(reference, simulate, trace):
    x = reference.anchors[:, 0]
    true = np.interp(x, (x.min(), x.max()), (30, 110))
    blurred = simulate(reference.replace(b_factors=np.tile(true[:, None], 14)))
    fitted = among(refine(blurred, trace), reference).b_factors[:, CA]
    assert np.corrcoef(fitted, true)[0, 1] > 0.85
    assert np.median(fitted) == pytest.approx(np.median(true), abs=20)


@pytest.fixture(params=["frames", "bare"])
def traced(request, reference, trace):
    """Rough residue frames, as a build has them, or Cα alone."""
    frames = reference.atoms + (trace.anchors - reference.anchors)[:, None]
    frames[:, CB + 1 :] = np.nan
    return trace.replace(atoms=frames) if request.param == "frames" else trace


def test_a_gap_with_density_is_closed(reference, density, traced, rmsd):
    rows = ordered_stretch(reference, 4)
    closed = among(refine(density, without(traced, rows)), reference)
    assert closed.number.tolist() == reference.number.tolist()
    assert rmsd(closed.anchors[rows], reference.anchors[rows]) < 1


def test_a_gap_without_density_stays_open(reference, simulate, traced):
    rows = ordered_stretch(reference, 4)
    left = refine(simulate(without(reference, rows)), without(traced, rows))
    assert not np.isin(reference.number[rows], left.number).any()


def test_a_tear_is_never_left(density, trace):
    atoms = trace.atoms.copy()
    atoms[50] += 12
    assert summarise_geometry(refine(density, trace.replace(atoms=atoms))).bond_rmsd < 0.015


def test_predicted_residues_keep_their_shape_without_density(reference, simulate, rmsd):
    predicted = np.arange(len(reference.codes)) < 15
    density = simulate(reference.select("residues", ~predicted))
    refined = among(refine(density, reference.replace(predicted=predicted)), reference)
    assert (refined.predicted == predicted).all()
    assert rmsd(refined.anchors[predicted], reference.anchors[predicted]) < 0.6


def test_fixed_atoms_are_kept_clear_of(reference, density, trace):
    tip = reference.atoms[np.isfinite(reference.atoms[:, 8, 0]), 8][:3]
    structure = as_structure(reference)
    kept = structure.fixing(KDTree(tip).query(structure.atoms.xyz)[0] < 0.01)
    refined = refine(density, trace, kept)
    assert KDTree(refined.points).query(tip)[0].min() > 2.2


def test_chains_refined_in_parts_fit_together(reference, density, trace, monkeypatch, rmsd):
    monkeypatch.setattr(parts, "LARGEST_BOX", 1)
    kept = np.delete(np.arange(len(trace.codes)), 50)
    halves = trace.replace(chain_entity=[0, 0], chain=np.arange(len(trace.codes)) > 50)
    refined = refine(density, halves.select("residues", kept))
    own = (refined.number > trace.number[50]) == refined.chain
    refined = among(refined.select("residues", own), without(reference, 50))
    assert summarise_geometry(refined).clashes == 0
    assert rmsd(refined.anchors, reference.anchors[kept]) < 0.5


@pytest.mark.parametrize("count", [0, 1, 2, 3, 7])
def test_tiny_unsequenced_models_get_atoms_up_to_cb(density, trace, count):
    entity = trace.entities[0].replace(letters="X" * count)
    tiny = trace.select("residues", slice(20, 20 + count)).replace(
        entities=(entity,), number=np.arange(count) + 1, codes=np.full(count, UNKNOWN)
    )
    refined = refine(density, tiny)
    assert np.isfinite(refined.atoms[..., 0]).sum(axis=1).tolist() == [CB + 1] * count
    assert np.isfinite(refined.b_factors).all()
