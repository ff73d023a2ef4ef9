"""The user's folder is never harmed."""

import shutil
from pathlib import Path

import pytest
from support import EXAMPLE, run_topmast

import topmast
from topmast.pipelines.batch import build_all
from topmast.result_folder import check_destination, check_fetching, expected_names, write_folder
from topmast_core.errors import InputError, TopmastError
from topmast_core.files.source_file import OutputFile, OutputFiles, SourceFile
from topmast_core.results.result import JobResult


def output(text, *names, inputs=()):
    recorded = {file.name: {"name": file.name, "sha256": file.sha256} for file in inputs}
    result = JobResult(
        kind="fit", settings={}, inputs=recorded, notices=[], seconds={}, files=names
    )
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


JOBS = {  # by the input that lies in the result's folder
    "model.cif": lambda map, path, **options: topmast.refine(map, path, **options),
    "poses/pose_02.cif": lambda map, path, **options: topmast.fit(map, path, **options),
    "model.pdb": lambda map, path, **options: topmast.build(map, None, keep=path, **options),
    "models/rank_03.cif": lambda map, path, **options: topmast.build(
        map, None, predicted=[path], **options
    ),
    "model_confident.cif": lambda map, path, **options: topmast.build(map, path, **options),
    "map_around_model.mrc": lambda map, path, **options: topmast.build(path, None, **options),
}


@pytest.mark.parametrize("name", JOBS)
def test_a_job_that_would_replace_its_input_never_starts(example, tmp_path, name):
    original = example[0] if name.endswith(".mrc") else EXAMPLE / "reference.cif"
    (path := tmp_path / name).parent.mkdir(exist_ok=True)
    shutil.copy(original, path)
    events = []
    with pytest.raises(InputError, match=f"{name} is an input"):
        JOBS[name](example[0], path, out=tmp_path, overwrite=True, observe=events.append)
    assert not events and path.read_bytes() == original.read_bytes()


def test_a_flipped_map_may_be_built_in_again_but_is_never_replaced(tmp_path):
    write_folder(output("old", "model.cif", "map_flipped.mrc"), tmp_path, False)
    map = SourceFile.at(tmp_path / "map_flipped.mrc")
    check_destination(tmp_path, True, expected_names("build", ["map"]), [map.path])
    with pytest.raises(InputError, match="is an input"):
        write_folder(output("new", "model.cif", "map_flipped.mrc"), tmp_path, True, {"map": map})
    assert set(contents(tmp_path).values()) == {"old"}


@pytest.mark.parametrize(
    "spelling", ["out/model.cif", "out/../out/model.cif", "alias/model.cif", "link"]
)
def test_an_input_is_known_by_any_path_and_a_copy_is_another_file(tmp_path, spelling):
    write_folder(output("by hand", "model.cif"), out := tmp_path / "out", False)
    (tmp_path / "alias").symlink_to(out)
    (tmp_path / "link").symlink_to(out / "model.cif")
    with pytest.raises(InputError, match="is an input"):
        check_destination(tmp_path / "alias", True, inputs=[tmp_path / spelling])
    check_destination(out, True, inputs=[Path(shutil.copy(out / "model.cif", out / "mine.cif"))])


@pytest.mark.parametrize("name", ["model.cif", "typed/in/another/folder.cif"])
def test_a_fetched_job_spares_its_inputs_too(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    write_folder(output("by hand", "model.cif"), tmp_path, False)
    model = SourceFile.at(tmp_path / "model.cif", name)
    with pytest.raises(InputError, match="is an input"):
        check_fetching(tmp_path, True, "refine", {"model": (model.name, model.sha256)})
    write_folder(output("new", "other.cif", inputs=[model]), tmp_path, True)
    assert contents(tmp_path) == {"model.cif": "by hand", "other.cif": "new"}


def test_no_map_of_a_batch_gives_way_to_the_result_of_another(tmp_path):
    write_folder(output("old", "model.cif", "map_sharpened.mrc"), tmp_path / "a", False)
    maps = [tmp_path / "a.mrc", tmp_path / "a" / "map_sharpened.mrc"]
    options = dict.fromkeys(["weights", "server", "database"]) | {"overwrite": True}
    with pytest.raises(InputError, match=r"map_sharpened\.mrc is an input"):
        next(build_all(maps, None, tmp_path, options))


def test_detect_does_not_replace_its_map(example, tmp_path):
    shutil.copy(example[0], map := tmp_path / "atom_CA.mrc")
    run = run_topmast("detect", map, "-o", tmp_path, "--overwrite")
    assert run.returncode == 2 and "is an input" in run.stderr
    assert map.read_bytes() == example[0].read_bytes()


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
