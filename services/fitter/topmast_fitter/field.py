"""The map as VESPER sees it, in a form that scores a model atom by atom.

VESPER sums the dot products of the map's mean-shift vectors with the blurred model's. If the
model's vectors keep their lengths, then by parts that sum is the model's density times the
convergence of the map's vectors: one scalar field, so half the transforms and cheap refinement.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from topmast_core.maps.density import DensityMap
from topmast_core.maps.shift_vectors import shift_vectors

# The paper's 8 Å sees only an outline, which a domain inside an assembly does not have.
COARSE_BANDWIDTH, COARSE_SPACING = 4.0, 2.0  # Å; shows helices and sheets
FINE_BANDWIDTH, FINE_SPACING = 2.0, 1.25  # Å; shows the backbone
ENVELOPE_BLUR = 3.0  # Å, a Gaussian's standard deviation
SOLVENT_PERCENTILE, PROTEIN_PERCENTILE = 20, 99.5


@dataclass(frozen=True)
class Field:
    density: DensityMap

    @cached_property
    def envelope(self) -> DensityMap:
        """From 0 in the solvent to 1 in protein, on the coarse grid."""
        values = np.maximum(self._coarse_density.values, 0)
        values = ndimage.gaussian_filter(values, ENVELOPE_BLUR / COARSE_SPACING)
        low, high = np.percentile(values, [SOLVENT_PERCENTILE, PROTEIN_PERCENTILE])
        share = np.clip(2 * (values - low) / max(high - low, 1e-12), 0, 1)
        return self._coarse_density.replace(values=share)

    @cached_property
    def coarse(self) -> DensityMap:
        return self.convergence(COARSE_BANDWIDTH)

    @cached_property
    def fine(self) -> DensityMap:
        inside = self.envelope.resampled(FINE_SPACING).values
        density = self.density.resampled(FINE_SPACING).cropped(np.zeros(3), np.array(inside.shape))
        return _convergence(density, inside, FINE_BANDWIDTH)

    def convergence(self, bandwidth: float) -> DensityMap:
        """On the coarse grid, for a mean-shift kernel of `bandwidth` Å."""
        return _convergence(self._coarse_density, self.envelope.values, bandwidth)

    @cached_property
    def _coarse_density(self) -> DensityMap:
        return self.density.resampled(COARSE_SPACING)


def _convergence(density: DensityMap, inside: np.ndarray, bandwidth: float) -> DensityMap:
    """Minus the divergence of the unit vectors, per Å. Those in the solvent are noise, and fade."""
    vectors = shift_vectors(density, bandwidth)
    divergence = sum(np.gradient(inside * vectors[..., axis], axis=axis) for axis in range(3))
    return density.replace(values=-divergence / density.voxel_size[0])
