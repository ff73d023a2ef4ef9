import csv
import json

import gemmi
import numpy as np
import pytest
from support import read_model, run_topmast

from topmast.added_files import ADDED_FILES
from topmast.result_folder import write_folder
from topmast.summary import summarise, summarise_scores
from topmast_core.files.source_file import OutputFile, OutputFiles, SourceFile
from topmast_core.maps.mrc import read_map
from topmast_core.results.fit import FitResult
from topmast_core.results.half_maps import HalfMapResult
from topmast_core.results.hits import Hits
from topmast_core.results.refinement import RefineResult
from topmast_core.results.result import BuildResult, ScoreResult


@pytest.fixture(scope="module")
def results(unpack):
    return unpack("results")


def part_of(today, stored):
    """Today's value without the fields that have been added since."""
    if isinstance(stored, dict) and isinstance(today, dict):
        return {name: part_of(today[name], stored[name]) for name in stored if name in today}
    if isinstance(stored, list) and isinstance(today, list):
        return [part_of(*pair) for pair in zip(today, stored, strict=True)]
    return today


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("build/result.json", BuildResult),
        ("build/hits.json", Hits),
        ("build/half_maps.json", HalfMapResult),
        ("mainmast/result.json", BuildResult),
        ("fit/result.json", FitResult),
        ("refine/result.json", RefineResult),
        ("score.json", ScoreResult),
        ("batch/map/result.json", BuildResult),
    ],
)
def test_every_field_is_read(results, name, kind):
    text = (results / name).read_text()
    stored = json.loads(text)
    assert part_of(json.loads(kind.model_validate_json(text).model_dump_json()), stored) == stored


def test_scores_are_summarised(results):
    scores = ScoreResult.model_validate_json((results / "score.json").read_text())
    assert f"{scores.quality.correlation:.3f}" in summarise_scores(scores)


@pytest.mark.parametrize("kind", ["build", "mainmast", "fit", "refine"])
def test_every_model_and_map_is_read(results, kind):
    names = json.loads((results / kind / "result.json").read_text())["files"]
    assert "model.cif" in names
    for path in (results / kind / name for name in names):
        assert path.is_file()
        if path.suffix in (".cif", ".pdb"):
            atoms = gemmi.read_structure(str(path))[0].count_atom_sites()
            assert np.isfinite(read_model(path).atoms[..., 0]).sum() == atoms
        elif path.suffix == ".mrc":
            assert read_map(SourceFile.at(path)).values.std() > 0


@pytest.mark.parametrize("kind", ["build", "mainmast"])
def test_a_build_gets_todays_report_as_when_it_is_fetched(results, kind, tmp_path, monkeypatch):
    monkeypatch.chdir(results.parent)
    result = BuildResult.model_validate_json((results / kind / "result.json").read_text())
    names = [*(name for name in result.files if name not in ADDED_FILES), "result.json"]
    files = [
        OutputFile(name=name, content=np.fromfile(results / kind / name, np.uint8))
        for name in names
    ]
    write_folder(OutputFiles(files=tuple(files)), tmp_path, overwrite=False)
    assert result.verdict in (tmp_path / "report.html").read_text().lower()
    assert result.verdict in summarise(result, tmp_path)


def test_overwriting_removes_what_the_old_result_lists(unpack):
    folder = unpack("results") / "build"
    (folder / "notes.txt").write_text("mine")
    result = RefineResult.model_validate_json((folder.parent / "refine/result.json").read_text())
    write_folder(OutputFiles(files=(result.as_file(),)), folder, overwrite=True)
    assert {file.name for file in folder.rglob("*.*")} == {"notes.txt", "result.json"}


def test_a_batch_goes_on_from_its_summary_and_builds_nothing_again(unpack):
    def rows():
        with (batch / "summary.tsv").open() as summary:
            return list(csv.DictReader(summary, delimiter="\t"))

    batch = unpack("results") / "batch"
    stored, result = rows(), (batch / "map" / "result.json").read_bytes()
    run = run_topmast(
        "batch", "inputs/map.mrc.gz", "--effort", "fast", "--refiner", "none",
        "--fasta", "inputs/sequence.fasta", "-o", "results/batch", cwd=batch.parent.parent,
    )  # fmt: skip
    assert run.returncode == 0, run.stderr
    assert part_of(rows(), stored) == stored
    assert (batch / "map" / "result.json").read_bytes() == result
