"""Records as bytes: versioned, compressed, and never pickled.

After `MAGIC` comes one Zstandard frame, which holds a safetensors file. Its tensor "tree" is the
record as JSON, and the others are the record's arrays, named "0", "1" and so on. In the tree,

    {"record": TAG, "version": N, "fields": {...}}   is a record (see `topmast_core.storage`),
    {"fields": {...}}                                any other mapping,
    {"array": N}                                     a tensor,
    {"texts": N}                                     strings, as code points along a last axis.

Equal records give equal bytes, so the bytes can be named by their checksum.
"""

import json
from typing import Any

import numpy as np
import safetensors.numpy
import zstandard
from pydantic import BaseModel

from topmast_core.errors import InputError
from topmast_core.record import Record
from topmast_core.storage import format_1
from topmast_core.storage.migrations import migrated, version_of
from topmast_core.storage.tags import class_of, tag_of

MAGIC = b"TOPMAST-RECORD-2\n"
MAX_BYTES = 16 << 30  # of a record, decompressed
MAX_TREE_BYTES = 256 << 20


def encode(record: Record) -> bytes:
    """Raises TypeError for a `SourceFile`, whose path would mean nothing elsewhere."""
    arrays: list[np.ndarray] = []
    tree = np.frombuffer(json.dumps(_flatten(record, arrays)).encode(), np.uint8)
    tensors = {str(index): np.asarray(array, order="C") for index, array in enumerate(arrays)}
    compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
    return MAGIC + compressor.compress(safetensors.numpy.save({"tree": tree} | tensors))


def decode(data: bytes, max_bytes: int = MAX_BYTES) -> Record:
    """The record that `encode` was given, now or in 0.1.0. Anything else raises InputError."""
    if not (read := {MAGIC: _read, format_1.MAGIC: format_1.read}.get(data[: len(MAGIC)])):
        raise InputError("This is not a Topmast record, or one of a later format version.")
    try:
        record = _rebuild(*read(data, max_bytes))
        if not isinstance(record, Record):
            raise ValueError("it holds no record")
        _flatten(record, [])  # refuses a text that validation has turned into a path
    except (
        zstandard.ZstdError, safetensors.SafetensorError, ValueError, TypeError, LookupError,
        AttributeError, ImportError, RecursionError,
    ) as error:  # fmt: skip
        raise InputError(f"A record cannot be read: {error}") from error
    return record


def _read(data: bytes, max_bytes: int) -> tuple[Any, dict[str, np.ndarray]]:
    frame = memoryview(data)[len(MAGIC) :]
    if zstandard.frame_content_size(frame) > max_bytes:  # to which decompression holds it
        raise ValueError(f"it is past the limit of {max_bytes:,} bytes, decompressed")
    content = zstandard.ZstdDecompressor().decompress(frame, allow_extra_data=False)
    tensors = safetensors.numpy.load(content)
    if tensors["tree"].nbytes > MAX_TREE_BYTES:
        raise ValueError("its tree is too long")
    return json.loads(tensors["tree"].tobytes()), tensors


def _flatten(value: Any, arrays: list[np.ndarray]) -> Any:
    match value:
        case None | str() | int() | float():
            return value
        case np.generic():
            return value.item()
        case np.ndarray() if value.dtype.kind == "U":
            arrays.append(value[..., None].view(np.uint32))
            return {"texts": len(arrays) - 1}
        case np.ndarray() if not value.dtype.hasobject:
            arrays.append(value)
            return {"array": len(arrays) - 1}
        case tuple() | list():
            return [_flatten(item, arrays) for item in value]
        case Record():
            tag = tag_of(type(value))
            return {"record": tag, "version": version_of(tag)} | _flatten(dict(value), arrays)
        case dict() | BaseModel():
            return {"fields": {key: _flatten(item, arrays) for key, item in dict(value).items()}}
    raise TypeError(f"a {type(value).__name__} cannot be part of a stored record")


def _rebuild(tree: Any, tensors: dict[str, np.ndarray]) -> Any:
    match tree:
        case list():
            return [_rebuild(item, tensors) for item in tree]
        case {"array": index}:
            return tensors[str(index)]
        case {"texts": index}:
            code_points = tensors[str(index)]
            return code_points.view(f"U{code_points.shape[-1]}")[..., 0]
        case {"record": tag, "version": version, "fields": fields}:
            stored = _rebuild({"fields": fields}, tensors)
            return class_of(tag).model_validate(migrated(tag, version, stored))
        case {"fields": fields}:
            return {key: _rebuild(item, tensors) for key, item in fields.items()}
    return tree
