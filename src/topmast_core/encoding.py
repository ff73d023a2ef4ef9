"""Records as bytes: versioned, compressed, and never pickled.

After `MAGIC` comes one Zstandard frame. It holds the length of a JSON header, the header (the
record's tree, and each array's type and shape), and then the arrays' bytes in order. Equal
records give equal bytes, so the bytes can be named by their checksum.
"""

import io
import json
import math
import pkgutil
import re
from typing import Any

import numpy as np
import zstandard
from pydantic import BaseModel

from topmast_core.errors import InputError
from topmast_core.record import Record

MAGIC = b"TOPMAST-RECORD-1\n"
MAX_BYTES = 16 << 30  # of a record's arrays, decompressed
MAX_HEADER_BYTES = 256 << 20
_OWN_CLASS = re.compile(r"topmast_[a-z]+(\.[a-z]\w*)*:[A-Z]\w*", re.ASCII)


def encode(record: Record) -> bytes:
    """Raises TypeError for a `SourceFile`, whose path would mean nothing elsewhere."""
    arrays: list[np.ndarray] = []
    tree = _flatten(record, arrays)
    header = json.dumps({"tree": tree, "arrays": [[a.dtype.str, a.shape] for a in arrays]}).encode()
    output = io.BytesIO()
    output.write(MAGIC)
    compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
    with compressor.stream_writer(output, closefd=False) as stream:
        stream.write(len(header).to_bytes(8, "little") + header)
        for array in arrays:
            stream.write(_bytes_of(array))
    return output.getvalue()


def decode(data: bytes, max_bytes: int = MAX_BYTES) -> Record:
    """The record that `encode` was given. Anything else raises InputError."""
    if not data.startswith(MAGIC):
        raise InputError("This is not a Topmast record, or one of another format version.")
    try:
        stream = zstandard.ZstdDecompressor().stream_reader(memoryview(data)[len(MAGIC) :])
        header_bytes = int.from_bytes(stream.read(8), "little")
        if header_bytes > min(MAX_HEADER_BYTES, max_bytes):
            raise ValueError("its header is too long")
        header = json.loads(stream.read(header_bytes))
        arrays = _read_arrays(io.BufferedReader(stream), header["arrays"], max_bytes)
        record = _rebuild(header["tree"], arrays)
        if not isinstance(record, Record):
            raise ValueError("it holds no record")
        _flatten(record, [])  # refuses a text that validation has turned into a path
    except (
        zstandard.ZstdError, ValueError, TypeError, LookupError, AttributeError, ImportError,
        RecursionError,
    ) as error:  # fmt: skip
        raise InputError(f"A record cannot be read: {error}") from error
    return record


def _bytes_of(array: np.ndarray) -> memoryview:
    return array.reshape(-1).view(np.uint8).data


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
        if stream.readinto(_bytes_of(arrays[-1])) != arrays[-1].nbytes:
            raise ValueError("it ends early")
    if stream.read(1):  # reaching the end is also what verifies the checksum
        raise ValueError("it goes on past its last array")
    return arrays


def _flatten(value: Any, arrays: list[np.ndarray]) -> Any:
    match value:
        case None | str() | int() | float():
            return value
        case np.generic():
            return value.item()
        case np.ndarray() if not value.dtype.hasobject:
            arrays.append(value)
            return {"array": len(arrays) - 1}
        case tuple() | list():
            return [_flatten(item, arrays) for item in value]
        case Record():
            name = f"{type(value).__module__}:{type(value).__qualname__}"
            return {"record": name} | _flatten(dict(value), arrays)
        case dict() | BaseModel():
            return {"fields": {key: _flatten(item, arrays) for key, item in dict(value).items()}}
    raise TypeError(f"a {type(value).__name__} cannot be part of a stored record")


def _rebuild(tree: Any, arrays: list[np.ndarray]) -> Any:
    match tree:
        case list():
            return [_rebuild(item, arrays) for item in tree]
        case {"array": index}:
            return arrays[index]
        case {"record": name, "fields": fields}:
            return _record_class(name).model_validate(_rebuild({"fields": fields}, arrays))
        case {"fields": fields}:
            return {key: _rebuild(item, arrays) for key, item in fields.items()}
    return tree


def _record_class(name: str) -> type[Record]:
    found = pkgutil.resolve_name(name) if _OWN_CLASS.fullmatch(name) else None
    if not (isinstance(found, type) and issubclass(found, Record)):
        raise ValueError(f"{name} is not one of Topmast's records")
    return found
