"""Reading the records that 0.1.0 wrote.

After `MAGIC` comes one Zstandard frame. It holds the length of a JSON header, the header (the
record's tree, and each array's type and shape), and then the arrays' bytes in order. The tree
names classes by their paths in that release.
"""

import io
import json
import math
import re
from typing import Any

import numpy as np
import zstandard

MAGIC = b"TOPMAST-RECORD-1\n"
MAX_HEADER_BYTES = 256 << 20

# Paths are in lower case and parted by spaces, so that moving a module by search and replace
# leaves them as they were.
RELEASED_TAGS = {
    "assembler database database": "database",
    "assembler identification search": "database-search",
    "core density densitymap": "density-map",
    "core detection detection": "detection",
    "core detection frames": "frames",
    "core detection readings": "readings",
    "core fragments fragments": "fragments",
    "core imported_model importedmodel": "structure",
    "core model model": "model",
    "core sequences protein": "sequence",
    "core sequences sequences": "sequences",
    "core shells shellcorrelation": "shell-correlation",
    "core source_file outputfile": "output-file",
    "core source_file outputfiles": "output-files",
    "core source_file sourcefile": "source-file",
    "core survey survey": "survey",
    "core survey voxelcheck": "voxel-check",
    "core symmetry operator": "symmetry-operator",
    "core symmetry symmetry": "symmetry",
    "detector half_maps halfmaps": "half-maps",
    "fitter docking dockedchain": "docked-chain",
    "fitter docking docking": "docking",
    "fitter poses poses": "poses",
    "fitter templates template": "template",
    "fitter templates templates": "templates",
    "orchestrator checkpoints checkpoint": "checkpoint",
    "refiner assessment assessment": "refinement-assessment",
    "refiner installed installed": "installed-refiner",
    "refiner obstacles obstacles": "structure",
    "refiner refining_file refinedfile": "refined-file",
    "scorer scores promise": "backbone-promise",
    "scorer scores scoredmodel": "scored-model",
    "tracer graph residuegraph": "residue-graph",
    "tracer mainmast dense_points densepoints": "dense-points",
    "tracer mainmast ranking shortlist": "shortlist",
    "tracer mainmast size_threading trace": "mainmast-trace",
    "tracer mainmast traces densetree": "dense-tree",
    "tracer mainmast traces traces": "mainmast-traces",
    "tracer routing routes": "routes",
    "tracer walk census": "census",
}


def released_tag(path: str) -> str:
    return RELEASED_TAGS.get(re.sub("[.:]", " ", path.removeprefix("topmast_")).lower(), path)


def read(data: bytes, max_bytes: int) -> tuple[Any, dict[str, np.ndarray]]:
    """The tree and the arrays, as today's format has them."""
    stream = zstandard.ZstdDecompressor().stream_reader(memoryview(data)[len(MAGIC) :])
    header_bytes = int.from_bytes(stream.read(8), "little")
    if header_bytes > min(MAX_HEADER_BYTES, max_bytes):
        raise ValueError("its header is too long")
    header = json.loads(stream.read(header_bytes))
    arrays = _read_arrays(io.BufferedReader(stream), header["arrays"], max_bytes)
    return _tagged(header["tree"]), {str(index): array for index, array in enumerate(arrays)}


def _tagged(tree: Any) -> Any:
    match tree:
        case list():
            return [_tagged(item) for item in tree]
        case {"record": path, "fields": fields}:
            return {"record": released_tag(path), "version": 0} | _tagged({"fields": fields})
        case {"fields": fields}:
            return {"fields": {name: _tagged(item) for name, item in fields.items()}}
    return tree


def _read_arrays(stream: io.BufferedReader, layouts: list[Any], max_bytes: int) -> list[np.ndarray]:
    arrays, total = [], 0
    for name, shape in layouts:
        dtype = np.dtype(name)
        if dtype.hasobject:
            raise ValueError("it holds Python objects")
        total += math.prod(map(int, shape)) * dtype.itemsize
        if total > max_bytes:
            raise ValueError(f"it is past the limit of {max_bytes:,} bytes, decompressed")
        arrays.append(np.empty(shape, dtype))
        if stream.readinto(arrays[-1].reshape(-1).view(np.uint8).data) != arrays[-1].nbytes:
            raise ValueError("it ends early")
    if stream.read(1):  # reaching the end is also what verifies the checksum
        raise ValueError("it goes on past its last array")
    return arrays
