"""The mirrored map that a model of the other hand belongs to."""

from topmast_core.map_io import map_file, read_map
from topmast_core.result import FLIPPED_MAP_FILE
from topmast_core.source_file import OutputFiles, SourceFile


def flipped_map(file: SourceFile, *, voxel_size: float | None = None) -> OutputFiles:
    return OutputFiles(files=(map_file(FLIPPED_MAP_FILE, read_map(file, voxel_size, flip=True)),))
