import numpy as np
import pytest
from ideal import oligomer
from scipy.spatial.transform import Rotation

from topmast_core.chemistry.amino_acids import CB
from topmast_core.maps.model_density import (
    estimate_resolution,
    map_model_correlation,
    model_density,
)
from topmast_core.maps.shells import ShellCorrelation
from topmast_core.structure.secondary_structure import secondary_structure
from topmast_core.structure.stereochemistry import summarise_geometry
from topmast_core.structure.torsions import PHI, residue_torsions


def test_a_rigid_motion_changes_neither_geometry_nor_secondary_structure(reference):
    turn = Rotation.random(random_state=0).as_matrix()
    moved = reference.replace(atoms=reference.atoms @ turn + 7)
    expected = summarise_geometry(reference).model_dump()
    assert summarise_geometry(moved).model_dump() == pytest.approx(expected, abs=1e-3)
    assert (secondary_structure(moved) == secondary_structure(reference)).all()


def test_a_mirror_image_is_unfavoured_and_has_no_helix(reference):
    mirrored = reference.replace(atoms=-reference.atoms)
    true, false = (summarise_geometry(own).ramachandran_favoured for own in (reference, mirrored))
    assert true > 0.85 and false < true - 0.15
    assert (secondary_structure(mirrored) == "H").sum() <= 4


def test_helices_and_strands_have_their_torsions(deposited):
    model = deposited("6272_vp6")
    kinds, phi = secondary_structure(model), np.degrees(residue_torsions(model, PHI))
    assert np.median(phi[kinds == "H"]) == pytest.approx(-63, abs=8)
    assert np.median(phi[kinds == "E"]) == pytest.approx(-115, abs=20)


def test_a_trace_has_no_geometry_to_report(reference, trace_of):
    summary = summarise_geometry(trace_of(reference))
    assert (summary.bond_rmsd, summary.ramachandran_favoured, summary.clashes) == (None, None, 0)


@pytest.mark.parametrize("resolution", [2.6, 3.5, 5.0])
def test_the_resolution_of_a_simulated_map_is_found(reference, simulate, resolution):
    found = estimate_resolution(simulate(reference, resolution), reference)
    assert found == pytest.approx(resolution, rel=0.12)


def test_correlation_falls_as_a_model_is_moved(reference, density):
    moved = (reference.replace(atoms=reference.atoms + shift) for shift in (0, 0.5, 1, 500))
    values = [map_model_correlation(density, model, 3.0) for model in moved]
    assert values[0] > 0.9 and values == sorted(values, reverse=True) and values[-1] == 0


def test_b_factors_spread_density_without_changing_its_sum(reference, density):
    backbone = reference.replace(
        atoms=np.where(np.arange(14)[:, None] < CB, reference.atoms, np.nan)
    )
    sharp, blurred = (
        model_density(backbone.replace(b_factors=np.full_like(backbone.b_factors, b)), density)
        for b in (20, 150)
    )
    assert blurred.values.sum() == pytest.approx(sharp.values.sum(), rel=0.02)
    assert blurred.values.max() < 0.6 * sharp.values.max()


def test_a_dip_in_the_fsc_is_not_its_crossing():
    curve = ShellCorrelation(
        frequencies=np.arange(9) / 20, correlations=[1, 1, 1, 0.45, 0.9, 0.7, 0.3, 0.1, 0.55]
    )
    assert curve.crossing() == pytest.approx(1 / 0.275)


def test_a_model_measured_in_tiles_fits_as_well_as_it_does_whole(reference, simulate, monkeypatch):
    ring = oligomer(reference, Rotation.create_group("C3"), 35)
    density = simulate(ring, 3.0)

    def measures():
        return estimate_resolution(density, ring), map_model_correlation(density, ring, 3.0)

    whole = measures()
    monkeypatch.setattr("topmast_core.maps.model_density.LARGEST_TILE", 60.0)
    assert measures() == pytest.approx(whole, rel=0.03) and measures() != whole
