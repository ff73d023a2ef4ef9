import importlib
import re

import numpy as np
import pytest
from ideal import fragment
from pydantic import ValidationError
from support import ROOT

from topmast_core.encoding import decode, encode
from topmast_core.errors import InputError
from topmast_core.files.atomic import atomic_path
from topmast_core.files.source_file import OutputFile, OutputFiles
from topmast_core.record import Record
from topmast_core.storage import format_1, tags
from topmast_core.storage.migrations import MIGRATIONS, renamed
from topmast_core.tracing.readings import Frames


def test_an_array_of_the_wrong_shape_is_refused():
    with pytest.raises(ValidationError, match="axis 3 is 3 long"):
        Frames(backbones=np.zeros((2, 4, 3)))


def test_a_named_axis_has_one_length(truth):
    with pytest.raises(ValidationError, match="axis residues"):
        truth.replace(codes=truth.codes[1:])


def test_a_model_must_be_sorted(truth):
    with pytest.raises(ValidationError, match="sorted"):
        truth.select("residues", slice(None, None, -1))


def test_a_fragment_that_loses_its_middle_becomes_two(truth):
    kept = np.array([1, 1, 0, 0, 1, 1, 1], bool)
    parts = fragment(truth, 0, 7).rows_where(kept)
    assert (parts.position[parts.heads].tolist(), parts.position[parts.tails].tolist()) == (
        [0, 4],
        [1, 6],
    )


def descendants(kind):
    return {kind}.union(*map(descendants, kind.__subclasses__()))


def test_every_record_has_a_tag_of_its_own():
    """If this fails, add or mend the class's line in `tags.PATHS`."""
    modules = {
        ".".join(file.relative_to(package.parent).with_suffix("").parts)
        for pattern in ("*/topmast*", "services/*/topmast*")
        for package in ROOT.glob(pattern)
        for file in package.rglob("*.py")
        if re.search(r"^class \w+\(", file.read_text(), re.MULTILINE)
    }
    for module in modules:
        importlib.import_module(module)
    records = {kind for kind in descendants(Record) - {Record} if kind.__module__ in modules}
    assert {tags.tag_of(kind) for kind in records} == tags.PATHS.keys()
    assert all(tags.class_of(tags.tag_of(kind)) is kind for kind in records)


def test_a_tag_is_kept_or_retired():
    assert {*format_1.RELEASED_TAGS.values(), *MIGRATIONS} <= tags.PATHS.keys() | tags.RETIRED
    assert not tags.PATHS.keys() & tags.RETIRED


FILES = OutputFiles(files=(OutputFile.of_text("a", "text"),))


def test_a_record_outlives_the_moving_and_renaming_of_its_class(monkeypatch):
    stored, module = encode(FILES), importlib.import_module("topmast_core")
    moved = type("Bundle", (OutputFiles,), {"__module__": __name__})
    monkeypatch.setattr(module, "Bundle", moved, raising=False)
    monkeypatch.setitem(tags.PATHS, "output-files", "topmast_core:Bundle")
    assert type(decode(stored)) is moved


def test_a_record_takes_the_migrations_that_came_after_it(monkeypatch):
    def marked(mark):
        return lambda fields: fields | {"name": fields["name"] + mark}

    stored = [encode(FILES)]
    steps = [marked("1")]
    monkeypatch.setitem(MIGRATIONS, "output-file", steps)
    stored.append(encode(FILES))
    steps += [marked("2"), renamed(name="title"), renamed(title="name")]
    stored.append(encode(FILES))
    assert [decode(data).files[0].name for data in stored] == ["a12", "a2", "a"]
    steps.pop()
    with pytest.raises(InputError, match="later release"):
        decode(stored[-1])


def test_a_retired_record_is_refused_by_name(monkeypatch):
    monkeypatch.setattr(tags, "RETIRED", {"output-file"})
    with pytest.raises(InputError, match="no longer has the record output-file"):
        decode(encode(FILES))


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "model.cif"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_path(path) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
