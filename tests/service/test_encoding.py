import json

import numpy as np
import pytest
import safetensors.numpy
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from topmast_core.encoding import MAGIC, decode, encode
from topmast_core.errors import InputError
from topmast_core.files.source_file import OutputFile, OutputFiles, SourceFile
from topmast_core.maps.density import DensityMap
from topmast_core.storage import format_1, tags
from topmast_core.structure.structure import Atoms
from topmast_core.tracing.fragments import Fragments


def density(values):
    return DensityMap(values=values, origin=[1, 2, 3], voxel_size=[1, 1, 1])


def in_format_1(tree, arrays=()):
    header = json.dumps({"tree": tree, "arrays": arrays}).encode()
    return format_1.MAGIC + zstandard.compress(len(header).to_bytes(8, "little") + header)


def in_format_2(tree):
    text = np.frombuffer(json.dumps(tree | {"version": 0}).encode(), np.uint8)
    return MAGIC + zstandard.compress(safetensors.numpy.save({"tree": text}))


@pytest.fixture(params=[in_format_1, in_format_2])
def forged(request):
    return request.param


def test_the_arrays_are_an_ordinary_safetensors_file():
    values = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
    tensors = safetensors.numpy.load(zstandard.decompress(encode(density(values))[len(MAGIC) :]))
    tree = json.loads(tensors["tree"].tobytes())
    assert tree["record"] == "density-map"
    assert np.array_equal(tensors[str(tree["fields"]["values"]["array"])], values)


@given(st.lists(st.text(st.characters(exclude_characters="\0"))))
def test_arrays_of_text_come_back(names):
    original = Atoms.plain(
        residue=np.zeros(len(names)), name=names, element=[""] * len(names),
        xyz=np.zeros((len(names), 3)), b_factor=np.zeros(len(names)),
    )  # fmt: skip
    copy = decode(encode(original))
    assert copy.name.tolist() == names
    assert encode(copy) == encode(original)


def test_arrays_come_back_exact_and_writable():
    original = density(np.random.default_rng(0).normal(size=(70, 60, 50)))
    copy = decode(encode(original))
    assert type(copy) is DensityMap
    assert np.array_equal(copy.values, original.values)
    assert copy.values.flags.writeable  # numba compiles anew for read-only arrays
    assert encode(copy) == encode(original)


def test_nested_and_empty_records_come_back():
    files = OutputFiles(files=(OutputFile.of_text("å b", "text"), OutputFile.of_text("c", "")))
    copy = decode(encode(files))
    assert [(f.name, f.content.tobytes()) for f in copy.files] == [("å b", b"text"), ("c", b"")]
    assert decode(encode(Fragments.empty())).atoms.shape == (0, 4, 3)


def test_empty_solvent_takes_no_room():
    assert len(encode(density(np.zeros((200, 200, 200))))) < 2000


def test_a_record_past_the_limit_is_refused():
    with pytest.raises(InputError, match="limit"):
        decode(encode(density(np.zeros((100, 100, 100)))), max_bytes=1_000_000)
    with pytest.raises(InputError, match="limit"):
        decode(in_format_1({}, [["<f4", [100, 100, 100]]]), max_bytes=1_000_000)


def test_a_path_is_neither_written_nor_read(example, forged):
    with pytest.raises(TypeError):
        encode(SourceFile.at(example[1]))
    fields = {"name": "x", "path": str(example[1]), "sha256": ""}
    with pytest.raises(InputError, match="Path"):
        decode(forged({"record": tags.tag_of(SourceFile), "fields": fields}))


@pytest.mark.parametrize(
    "name", ["pathlib:Path", "topmast_core.files.source_file:Path", "topmast_x:Y"]
)
def test_only_own_records_are_made(name, forged):
    with pytest.raises(InputError):
        decode(forged({"record": name, "fields": {}}))


@given(st.data())
def test_damage_is_refused_or_harmless(data):
    whole = encode(density(np.arange(512).reshape(8, 8, 8)))
    damaged = bytearray(whole)
    damaged[data.draw(st.integers(0, len(whole) - 1))] ^= data.draw(st.integers(1, 255))
    try:
        record = decode(bytes(damaged[: data.draw(st.sampled_from([None, len(whole) // 2]))]))
    except InputError:
        return
    assert encode(record) == whole
