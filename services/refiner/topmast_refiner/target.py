"""The map that atoms are fitted to, and how much it is trusted.

Maps come sharpened, filtered and masked in ways that nobody records. So each shell of the map is
scaled to what the model's atoms give, and faded as its agreement with them fades.
"""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from scipy import ndimage

from topmast_core.chemistry.polymer import Polymer
from topmast_core.chemistry.slots import slot_elements
from topmast_core.execution.threads import map_in_threads, together
from topmast_core.maps.density import DensityMap
from topmast_core.maps.levelling import levelled
from topmast_core.maps.model_density import B_PER_VARIANCE, around, estimate_resolution, soft_mask
from topmast_core.maps.shells import ShellCorrelation, Shells
from topmast_core.structure.model import Model
from topmast_refiner import misfit
from topmast_refiner.constraints import Constraints

RESOLUTIONS = (1.8, 6.0)  # Å; nothing is gained by working finer or coarser
VOXELS_PER_RESOLUTION = 3.7
NARROWEST, SHARP = 0.6, 0.8  # voxels: the least width of an atom, and that of a well-ordered one
SHARP_SHARE = 0.25  # of the atoms are at least that sharp
# Å. Coarser detail is taken from the model, since solvent, lipid and unbuilt neighbours rule it.
SOLVENT_RESOLUTION = 15.0
TRUSTED_FSC = (0.1, 0.5)  # a shell's weight rises from 0 to 1 between these
MAP_WEIGHT = 0.08  # for a voxel that misses by the usual amount; its neighbours repeat its error
MODEL_ERROR = 0.15  # of the density: what round atoms never fit, however clean the map
FIXED_MASS = 1.0  # of an atom outside the model
SLABS = 8  # in which a map is blurred, for the sake of threads and caches
MASSES = {"C": 1.0, "N": 0.9, "O": 0.75, "S": 1.8, "P": 1.9}  # as scatterers of electrons


@cache
def slot_masses(polymer: Polymer) -> np.ndarray:
    """(codes, slots)."""
    chosen = [slot_elements(polymer) == element for element in MASSES]
    return np.select(chosen, list(MASSES.values())).astype(np.float32)


@dataclass(frozen=True)
class Target:
    """While a model is refined its B factors are its atoms' whole widths in this map."""

    density: DensityMap  # on cubic voxels, in carbon atoms per voxel
    weight: float  # energy for each squared difference
    constraints: Constraints

    @property
    def spacing(self) -> float:
        return float(self.density.voxel_size[0])

    def widths(self, b_factors: np.ndarray) -> np.ndarray:
        """Standard deviations in voxels."""
        return np.sqrt(b_factors / B_PER_VARIANCE) / self.spacing

    def b_factors(self, widths: np.ndarray | float) -> np.ndarray:
        return B_PER_VARIANCE * np.square(widths * self.spacing)

    def atoms(self, model: Model) -> tuple[np.ndarray, np.ndarray]:
        """(atoms, 4) centres and widths in voxels, and (atoms,) masses; fixed points come last."""
        there, others = model.present, len(self.constraints.points)
        centres = self.density.to_voxels(
            np.concatenate([model.atoms[there], self.constraints.points])
        )
        widths = np.append(self.widths(model.b_factors[there]), np.full(others, 1.0))
        masses = np.append(
            slot_masses(model.polymer)[model.codes][there], np.full(others, FIXED_MASS)
        )
        return np.column_stack([centres, widths]).astype(np.float32), masses.astype(np.float32)

    def calculated(self, model: Model) -> np.ndarray:
        """(x, y, z) the density of a model and the fixed atoms round it."""
        values = np.zeros_like(self.density.values)
        misfit.add_atoms(values.ravel(), np.array(values.shape), *self.atoms(model))
        return values

    def unexplained(self, model: Model, wanted: np.ndarray) -> DensityMap:
        """What the map has beyond the model, if the (residues, slots) `wanted` atoms are taken out.

        A value is that density's overlap with a sharp atom of unit mass placed there.
        """
        rest = model.replace(atoms=np.where(wanted[..., None], np.nan, model.atoms))
        difference = self.density.values - self.calculated(rest)

        def blur(slab: np.ndarray, axes: tuple[int, ...]) -> None:
            ndimage.gaussian_filter(slab, SHARP, output=slab, truncate=3, axes=axes)

        map_in_threads(partial(blur, axes=(1, 2)), np.array_split(difference, SLABS, axis=0))
        map_in_threads(partial(blur, axes=(0,)), np.array_split(difference, SLABS, axis=1))
        return self.density.replace(values=difference)

    def overlap(self, distances: np.ndarray | float) -> np.ndarray:
        """The summed product of two sharp atoms of unit mass that are so many Å apart."""
        variance = 2 * SHARP**2
        return np.exp(-((distances / self.spacing) ** 2) / (2 * variance)) / (
            (2 * np.pi * variance) ** 1.5
        )


def working_resolution(density: DensityMap, model: Model, stated: float | None) -> float:
    return float(np.clip(stated or estimate_resolution(density, model), *RESOLUTIONS))


def make_target(
    density: DensityMap, model: Model, constraints: Constraints, resolution: float
) -> tuple[Target, Model]:
    """The target for a model, and the model with its B factors moved to that target's scale."""
    points = model.points
    grid = levelled(around(density, points)).resampled(resolution / VOXELS_PER_RESOLUTION)
    target = Target(grid, 0.0, constraints)
    sharp = np.quantile(model.b_factors[model.present], SHARP_SHARE)
    b_factors = model.b_factors - sharp + target.b_factors(SHARP)
    limits = target.b_factors(np.array([NARROWEST + 0.05, misfit.WIDEST - 0.05]))
    model = model.replace(b_factors=np.clip(b_factors, *limits))

    mask, calculated, shells = together(
        lambda: soft_mask(points, grid), lambda: target.calculated(model), lambda: Shells(grid)
    )
    seen, expected, whole_seen, whole_expected = map_in_threads(
        lambda factors: shells.transform(np.multiply(*factors)),
        [(grid.values, mask), (calculated, mask), (grid.values, 1), (calculated, 1)],
    )
    powers = shells.powers(seen, expected)
    scale = np.sqrt(powers[2] / np.maximum(powers[0], 1e-12 * powers[0].max() + 1e-30))
    fsc = ShellCorrelation.of_powers(shells.frequencies, *powers).correlations
    trust = np.interp(ndimage.gaussian_filter1d(fsc, 1), TRUSTED_FSC, (0, 1))
    coarse = np.exp(-((shells.frequencies * SOLVENT_RESOLUTION) ** 2))
    whole_seen, whole_expected = together(
        lambda: whole_seen * shells.spread(scale * trust * (1 - coarse)),
        lambda: whole_expected * shells.spread(coarse),
    )
    values = shells.invert(whole_seen + whole_expected)
    squares = np.square(values - calculated) + np.square(MODEL_ERROR * calculated)
    variance = (mask * squares).sum(dtype=float) / max(mask.sum(), 1)
    return Target(grid.replace(values=values), MAP_WEIGHT / (variance + 1e-9), constraints), model
