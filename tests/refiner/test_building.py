import numpy as np
import pytest

from topmast_core.chemistry.amino_acids import CB
from topmast_core.structure.stereochemistry import HAS_SLOT, summarise_geometry
from topmast_core.structure.torsions import OMEGA, residue_torsions
from topmast_refiner.backbone import build_backbone
from topmast_refiner.constraints import UNCONSTRAINED
from topmast_refiner.contacts import disulfides
from topmast_refiner.minimisation import Objective
from topmast_refiner.rounds import complete
from topmast_refiner.target import make_target


def test_a_backbone_comes_back_from_its_cas(reference, trace_of, rmsd):
    built = build_backbone(trace_of(reference))
    assert np.isfinite(built.atoms[:, :CB]).all()
    assert rmsd(built.atoms[:, :CB], reference.atoms[:, :CB]) < 0.5


def test_cis_prolines_are_found_from_cas(deposited, trace_of):
    model = deposited("20026_apoferritin")
    true, found = (
        np.flatnonzero(np.cos(residue_torsions(own, OMEGA)) > 0).tolist()
        for own in (model, build_backbone(trace_of(model)))
    )
    assert true and found == true


def test_packing_makes_disulfides_without_a_map(deposited):
    model = deposited("21457_spike_ntd")
    bare = model.replace(atoms=np.where(np.arange(14)[:, None] < CB, model.atoms, np.nan))
    true, made = (disulfides(own, UNCONSTRAINED) for own in (model, complete(bare, UNCONSTRAINED)))
    assert len(true) and made.tolist() == true.tolist()


def test_packing_gives_every_atom_and_few_clashes(reference, trace_of):
    built = complete(trace_of(reference), UNCONSTRAINED)
    assert (np.isfinite(built.atoms[..., 0]) == HAS_SLOT[built.codes]).all()
    assert summarise_geometry(built).clashes / 1000 * len(built.points) < 0.05 * len(built.codes)


@pytest.mark.parametrize("variables", [slice(0, 3), slice(3, 4)], ids=["positions", "widths"])
def test_the_gradient_is_the_energys_slope(reference, density, variables):
    target, model = make_target(density, reference, UNCONSTRAINED, 3.0)
    objective = Objective(target, model, 3.0, anchors=model.anchors + 0.3)
    rng = np.random.default_rng(0)
    x = objective.start + rng.normal(0, 0.1, objective.start.shape).astype(np.float32)
    objective.find_neighbours(x)
    gradient, step = objective(x)[1], np.zeros_like(x)
    step[:, variables] = 0.003 * np.sign(gradient[:, variables]) * rng.random((len(x), 1))
    slope = (objective(x + step)[0] - objective(x - step)[0]) / 2
    assert slope == pytest.approx((gradient * step).sum(), rel=0.01)
