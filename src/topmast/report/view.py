"""The density that the model is shown in."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np

from topmast_core.files.source_file import OutputFile, SourceFile
from topmast_core.maps.density import DensityMap
from topmast_core.maps.mrc import on_whole_voxels, read_map
from topmast_core.results.half_maps import SHARPENED_MAP_FILE
from topmast_core.results.result import BuildResult

MARGIN = 12.0  # Å of map round the model, in which what is left unbuilt can be seen
CONTOUR = 0.6  # of the way from the background to the median density at atoms
MOST_PREVIEW_VOXELS = 200**3
PREVIEW_CONTOUR = 32  # the contour in the preview's bytes, whose background is 0


@dataclass(frozen=True)
class Preview:
    """A map that is small enough for a page."""

    levels: bytes  # one for each voxel, x running fastest
    grid: dict[str, object]  # where they lie, in Å, and what they are in the map's units


@dataclass(frozen=True)
class View:
    density: DensityMap  # in the model's frame and hand
    background: float
    contour: float

    def preview(self) -> Preview:
        density = self.density
        if (excess := density.values.size / MOST_PREVIEW_VOXELS) > 1:
            density = density.resampled(np.cbrt(excess * density.voxel_size.prod()))
        step = (self.contour - self.background) / PREVIEW_CONTOUR
        levels = np.rint((density.values - self.background) / step).clip(0, 127).astype(np.int8)
        grid = {
            "shape": levels.shape,
            "origin": density.origin.tolist(),
            "voxel": density.voxel_size.tolist(),
            "background": self.background,
            "step": step,
        }
        return Preview(levels.tobytes("F"), grid)


def find_view(
    result: BuildResult, files: Mapping[str, OutputFile], map: SourceFile | None, atoms: np.ndarray
) -> View | None:
    """The sharpened map if the job made one, or else the user's, round (atoms, 3) in Å."""
    box = np.array([atoms.min(0) - MARGIN, atoms.max(0) + MARGIN])
    if sharpened := files.get(SHARPENED_MAP_FILE):
        with tempfile.TemporaryDirectory() as folder:
            sharpened.content.tofile(path := Path(folder) / sharpened.name)
            density = read_map(SourceFile.at(path), box=box)
    elif map:
        voxel_size = cast(float | None, result.settings.get("voxel_size"))
        flip = bool(result.survey and result.survey.flipped)
        density = read_map(map, voxel_size, flip=flip, box=box)
    else:
        return None
    density = on_whole_voxels(density)
    background = float(np.median(density.values[::2, ::2, ::2]))
    height = float(np.median(density.at(atoms))) - background
    if height <= 0:  # a model that is mostly not in density
        height = float(density.values.max()) - background or 1.0
    return View(density, background, background + CONTOUR * height)
