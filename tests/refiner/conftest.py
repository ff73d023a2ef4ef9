import numpy as np
import pytest

from topmast_core.chemistry.amino_acids import CA
from topmast_core.maps.density import DensityMap
from topmast_core.maps.model_density import model_density
from topmast_core.structure.reading import read_protein


@pytest.fixture(scope="session")
def reference(example):
    """The simulated example's true model, with even B factors."""
    model = read_protein(example[0].parent / "reference.cif")
    return model.replace(b_factors=np.full_like(model.b_factors, 40))


@pytest.fixture(scope="session")
def simulate():
    """Makes a noisy map of a model."""

    def simulated(model, resolution=3.0):
        points = model.points
        shape = np.ceil(np.ptp(points, axis=0) + 24).astype(int)
        box = DensityMap(values=np.zeros(shape), origin=points.min(0) - 12, voxel_size=np.ones(3))
        clean = model_density(model, box, resolution)
        noise = np.random.default_rng(0).normal(0, 0.1 * clean.at(model.anchors).mean(), shape)
        return clean.replace(values=clean.values + noise)

    return simulated


@pytest.fixture(scope="session")
def density(reference, simulate):
    return simulate(reference)


@pytest.fixture(scope="session")
def trace_of():
    """Makes a model's bare Cα trace, with so many Å of noise along each axis."""

    def trace(model, noise=0.0):
        atoms = np.full_like(model.atoms, np.nan)
        atoms[:, CA] = model.anchors + np.random.default_rng(0).normal(
            0, noise, model.anchors.shape
        )
        return model.replace(atoms=atoms)

    return trace


@pytest.fixture(scope="session")
def rmsd():
    """Å between two arrays of atoms, over those that both have."""
    return lambda first, second: float(np.nanmean(np.square(first - second).sum(-1)) ** 0.5)


@pytest.fixture(scope="session")
def deposited(shared):
    """Reads the reference model of a benchmark case."""
    return lambda case: read_protein(next((shared / "maps" / case).glob("reference.*")))
