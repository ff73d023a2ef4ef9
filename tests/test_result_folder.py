"""The user's folder is never harmed."""

import pytest

import topmast
from topmast.result_folder import write_folder
from topmast_core.errors import InputError, TopmastError
from topmast_core.result import JobResult
from topmast_core.source_file import OutputFile, OutputFiles, SourceFile


def output(text, *names):
    result = JobResult(kind="fit", settings={}, inputs={}, notices=[], seconds={}, files=names)
    return OutputFiles(files=(*(OutputFile.of_text(n, text) for n in names), result.as_file()))


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != "result.json")
    return {str(path.relative_to(folder)): path.read_text() for path in files}


def test_an_earlier_result_is_replaced_only_when_asked(tmp_path):
    write_folder(output("old", "model.cif", "poses/2.cif"), tmp_path, False)
    (tmp_path / "poses" / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="--overwrite"):
        write_folder(output("new", "model.cif"), tmp_path, False)
    assert contents(tmp_path)["model.cif"] == "old"
    write_folder(output("new", "model.cif"), tmp_path, True)
    assert contents(tmp_path) == {"model.cif": "new", "poses/notes.txt": "mine"}


@pytest.mark.parametrize("name", ["report.html", "model.pdb", "result.json", "map_flipped.mrc"])
def test_a_file_in_the_way_stops_a_build_before_it_starts(example, tmp_path, name):
    (tmp_path / name).write_text("mine")
    events = []
    with pytest.raises(InputError, match=f"{name} exists"):
        topmast.build(*example, tmp_path, observe=events.append)
    assert not events and (tmp_path / name).read_text() == "mine"


def test_an_input_is_not_removed_with_the_result_that_it_came_from(tmp_path):
    write_folder(output("old", "model.cif", "map_flipped.mrc"), tmp_path, False)
    inputs = {"map": SourceFile.at(tmp_path / "map_flipped.mrc")}
    write_folder(output("new", "model.cif"), tmp_path, True, inputs)
    assert contents(tmp_path) == {"model.cif": "new", "map_flipped.mrc": "old"}


def test_a_failed_write_leaves_the_earlier_result(tmp_path):
    write_folder(output("old", "model.cif", "poses"), tmp_path, False)
    with pytest.raises(TopmastError, match="cannot be written"):
        write_folder(output("new", "poses/1.cif", "model.cif"), tmp_path, True)
    assert contents(tmp_path) == {"model.cif": "old", "poses": "old"}
    assert (tmp_path / "result.json").exists()


def test_nothing_is_written_outside_the_folder(tmp_path):
    with pytest.raises(InputError, match="outside"):
        write_folder(output("new", "../model.cif"), tmp_path / "out", False)
    assert not contents(tmp_path)
