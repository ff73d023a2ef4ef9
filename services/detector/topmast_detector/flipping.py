"""The mirrored map that a model of the other hand belongs to."""

import tempfile
from pathlib import Path

import numpy as np

from topmast_core.map_io import read_map, write_map
from topmast_core.result import FLIPPED_MAP_FILE
from topmast_core.source_file import OutputFile, OutputFiles, SourceFile


def flipped_map(file: SourceFile, *, voxel_size: float | None = None) -> OutputFiles:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / FLIPPED_MAP_FILE
        write_map(read_map(file, voxel_size).flipped(), path)
        content = np.fromfile(path, np.uint8)
    return OutputFiles(files=(OutputFile(name=FLIPPED_MAP_FILE, content=content),))
