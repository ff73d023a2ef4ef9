"""The mirrored map that a model of the other hand belongs to."""

from topmast_core.files.source_file import OutputFiles, SourceFile
from topmast_core.maps.mrc import map_file, read_map
from topmast_core.results.result import FLIPPED_MAP_FILE


def flipped_map(file: SourceFile, *, voxel_size: float | None = None) -> OutputFiles:
    return OutputFiles(files=(map_file(FLIPPED_MAP_FILE, read_map(file, voxel_size, flip=True)),))
