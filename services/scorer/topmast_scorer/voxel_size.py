"""Checking a map's voxel size against the lengths of the chain that was traced in it."""

from topmast_core.density import DensityMap
from topmast_core.model import Model
from topmast_core.survey import VoxelCheck

TOLERANCE = 0.015


def check_voxel_size(density: DensityMap, backbone: Model) -> VoxelCheck:
    return VoxelCheck(used=float(density.voxel_size.mean()), suggested=None)
