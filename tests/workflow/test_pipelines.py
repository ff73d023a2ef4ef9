"""Batches, watched folders and RELION's External job, in projects laid out like real ones."""

import csv
import gzip
import json
import re
import shutil
import subprocess
import sys
from urllib.parse import unquote, urlsplit

import pytest
import starfile
from support import run_topmast
from typer.testing import CliRunner
from workflow.browser import chromium
from workflow.common import CHEAP, CHEAP_OPTIONS, example_map

from topmast.cli import app
from topmast.pipelines.discovery import final_maps
from topmast.pipelines.neighbours import nearest_fasta
from topmast.pipelines.watching import Watcher, watch
from topmast_core.errors import InputError, TopmastError
from topmast_core.maps.mrc import write_map

OPTIONS = CHEAP | {"database": None, "server": None, "weights": None}
POSTPROCESS_STAR = """
# version 30001

data_general

_rlnFinalResolution                       3.264186
_rlnUnfilteredMapHalf1     Refine3D/job019/run_half1_class001_unfil.mrc


# version 30001

data_fsc

loop_
_rlnSpectralIndex #1
_rlnResolution #2
           0     0.001001
"""


@pytest.fixture
def put(tmp_path, example):
    """Writes a file of the project: by default the example's map or FASTA, or an empty one."""
    defaults = {".mrc": gzip.decompress(example[0].read_bytes()), ".fasta": example[1].read_bytes()}

    def write(name, content=None):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        content = defaults.get(path.suffix, b"") if content is None else content
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


def test_only_final_maps_of_finished_jobs_are_taken(put, tmp_path):
    final = [
        "PostProcess/job020/postprocess.mrc",
        "Refine3D/job019/run_class001.mrc",
        "CS-a/J12/J12_010_volume_map_sharp.mrc",
        "copied/cryosparc_P1_J7_004_volume_map_sharp.mrc",
        "copied/final.map",
    ]
    others = """
        PostProcess/job020/postprocess_masked.mrc PostProcess/job020/job.star
        PostProcess/job020/RELION_JOB_EXIT_SUCCESS MaskCreate/job018/mask.mrc
        Refine3D/job019/run_half1_class001_unfil.mrc Refine3D/job019/run_it012_class001.mrc
        Class3D/job016/run_it025_class001.mrc Trash/PostProcess/job002/postprocess.mrc
        PostProcess/job021/postprocess.mrc PostProcess/job021/job.star
        CS-a/J12/J12_009_volume_map_sharp.mrc CS-a/J12/J12_010_volume_map_half_A.mrc
        CS-a/J12/J12_010_volume_map.mrc CS-a/J12/J12_010_volume_mask_fsc.mrc
        CS-a/J13/J13_003_volume_map_sharp.mrc copied/final_half_1.map out/postprocess.mrc
    """
    for name in [*final, *others.split()]:
        put(name, "")
    put("CS-a/J12/job.json", '{"status": "completed"}')
    put("CS-a/J13/job.json", '{"status": "running"}')
    (tmp_path / "PostProcess" / "alias").symlink_to("job020")
    found = final_maps(tmp_path, ["*.map"], tmp_path / "out")
    assert sorted(str(path.relative_to(tmp_path)) for path in found) == sorted(final)


def test_the_nearest_fasta_is_taken_but_never_a_strangers_nor_a_guess(put, tmp_path):
    map, top = put("project/PostProcess/job1/a.mrc", ""), tmp_path / "project" / "PostProcess"
    put("someone else's.fasta")
    own = put("project/sample.fasta")
    assert nearest_fasta(map, top) is None
    put("project/default_pipeline.star")
    assert nearest_fasta(map, top, put("project/PostProcess/proteome.fa")) == own
    put("project/PostProcess/other.fa")
    with pytest.raises(InputError, match="several FASTA files"):
        nearest_fasta(map, top)
    named = put("project/PostProcess/a.fasta")
    assert nearest_fasta(map, top) == named


def test_a_watcher_builds_each_whole_map_once_and_gets_past_a_bad_one(put, tmp_path, model):
    put("sample.fasta")
    put("PostProcess/job1/postprocess.mrc", "not a map")
    whole = put("Refine3D/job2/run_class001.mrc").read_bytes()
    put("Refine3D/job2/run_class001.mrc", whole[:5000])
    watcher = Watcher(tmp_path, out := tmp_path / "topmast", (), OPTIONS)
    assert not list(watcher.look())
    (line,) = watcher.look()
    assert line.startswith("PostProcess/job1/postprocess.mrc: failed.")

    map = put("Refine3D/job2/run_class001.mrc", whole)
    assert not list(watcher.look())
    (line,) = watcher.look()
    (pdb,) = out.glob("Refine3D/job2/run_class001-*/model.pdb")
    assert str(pdb.parent) in line and pdb.read_text() == model

    map.touch()
    again = CliRunner().invoke(app, ["watch", str(tmp_path), "--once", "--interval", "0"])
    assert (again.exit_code, again.stdout) == (0, "")
    page = (out / "summary.html").read_text()  # from the folders alone, after a restart
    assert re.findall('<td data-verdict="(.*?)"', page) == ["reliable", "failed"]
    assert f'href="./{pdb.parent.relative_to(out)}/report.html"' in page

    for path in pdb.parent.iterdir():
        path.unlink()
    (pdb.parent / ".starts").write_text("...")  # as three kills leave it
    lines = watch(tmp_path, out, (), OPTIONS, 0, once=False)
    assert "killed each time" in next(lines)
    with pytest.raises(TopmastError, match="Another"):
        next(watch(tmp_path, out, (), OPTIONS, 0, once=True))
    lines.close()


def test_a_watchers_page_lists_a_map_only_while_it_waits(put, tmp_path):
    put("job/postprocess.mrc", "not a map")
    second = [put(f"{name}.fasta") for name in "ab"][1]
    watcher = Watcher(tmp_path, out := tmp_path / "topmast", (), OPTIONS)
    out.mkdir()
    for state in ("waiting", "failed"):
        assert len([*watcher.look(), *watcher.look()]) == 1
        assert re.findall('<td data-verdict="(.*?)"', (out / "summary.html").read_text()) == [state]
        second.unlink(missing_ok=True)


@pytest.mark.parametrize("command", [["batch", "map.mrc"], ["watch", ".", "--once"]])
def test_someone_elses_page_is_not_replaced(put, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    page = put("out/summary.html", "<p>My notes")
    run = CliRunner().invoke(app, [*command, "-o", "out"])
    assert isinstance(run.exception, InputError) and "summary.html" in str(run.exception)
    assert page.read_text() == "<p>My notes"


def test_a_batch_tabulates_every_map_and_keeps_what_is_built(put, tmp_path, monkeypatch, model):
    monkeypatch.chdir(tmp_path)
    put("=1+1.mrc", "not a map")
    for name in ("a/map.mrc", "a/one.fasta", "b/map.mrc"):
        put(name)
    command = ["batch", "=1+1.mrc", "a/map.mrc", "b/map.mrc", "-o", "out", *CHEAP_OPTIONS]
    first = CliRunner().invoke(app, command)
    with (tmp_path / "out" / "summary.tsv").open() as file:
        bad, good, blind = csv.DictReader(file, delimiter="\t")
    assert first.exit_code == 1
    assert (bad["map"], bad["verdict"]) == ("'=1+1.mrc", "failed")
    assert (tmp_path / good["folder"] / "model.pdb").read_text() == model
    assert "guesses" in blind["note"]

    written = (tmp_path / "out/a/map/result.json").stat().st_mtime_ns
    assert CliRunner().invoke(app, command).stdout == first.stdout
    put("a/one.fasta", ">changed\nMKVLE\n")
    assert "--overwrite" in CliRunner().invoke(app, command).stdout
    assert (tmp_path / "out/a/map/result.json").stat().st_mtime_ns == written


def test_a_batchs_page_links_to_each_report(built, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = "<b>é #1?"
    shutil.copy(built.parent / "ma carte.map.gz", f"{name}.map.gz")
    shutil.copytree(built, tmp_path / "out" / name)  # so it is not built again
    command = ["batch", f"{name}.map.gz", "lost.mrc", "--fasta", str(built.parent / "a.fasta")]
    run = CliRunner().invoke(app, [*command, "-o", "out", *CHEAP_OPTIONS])
    assert "summary.html" in run.stdout
    result = json.loads((built / "result.json").read_text())
    with chromium() as page:
        page.open(tmp_path / "out" / "summary.html", width=390)
        cells = [text.strip() for text in page.shown("td")]
        link = page.run("return document.querySelector('td a').href")
        assert page.run("return document.documentElement.scrollWidth") == 390
    assert cells[:4] == [
        f"{name}.map.gz", result["verdict"], f"{result['completeness']['sequences']:.0%}",
        f"{result['survey']['resolution']:.1f} Å",
    ]  # fmt: skip
    assert cells[4].startswith("lost.mrc") and cells[5] == "failed"
    assert unquote(urlsplit(link).path) == str(tmp_path / "out" / name / "report.html")


def external(*words):
    job = "External/job021/"
    map = "PostProcess/job020/postprocess.mrc"
    return ["relion", "--o", job, "--in_3dref", map, *words, "--j", "1", "--pipeline_control", job]


def markers(project):
    return [path.name for path in (project / "External" / "job021").glob("RELION_JOB_*")]


def test_a_relion_job_lists_its_model_and_its_flipped_map(put, tmp_path):
    write_map(example_map().flipped(), put("PostProcess/job020/postprocess.mrc"))
    put("PostProcess/job020/postprocess.star", POSTPROCESS_STAR)
    put("External/job021/RELION_JOB_EXIT_FAILURE")
    put("sample.fasta")
    run = run_topmast(*external("--effort", "fast", "--refiner", "none"), cwd=tmp_path)
    assert (run.returncode, run.stderr) == (0, ""), run.stdout
    assert markers(tmp_path) == ["RELION_JOB_EXIT_SUCCESS"]
    blocks = starfile.read(tmp_path / "External/job021/RELION_OUTPUT_NODES.star", always_dict=True)
    table = blocks["output_nodes"]
    nodes = dict(zip(table.rlnPipeLineNodeName, table.rlnPipeLineNodeTypeLabel, strict=True))
    assert nodes["External/job021/model.cif"] == "AtomCoords.cif"
    assert nodes["External/job021/map_flipped.mrc"] == "DensityMap.mrc"
    result = json.loads((tmp_path / "External/job021/result.json").read_text())
    assert result["settings"]["resolution"] == 3.264186
    assert "at about 3.3 Å" in run.stdout and "3.264" not in run.stdout
    assert result["inputs"]["sequences"]["name"].endswith("sample.fasta")


def test_a_relion_job_that_is_refused_fails(put, tmp_path):
    put("PostProcess/job020/postprocess.mrc")
    run = run_topmast(*external("--efort", "fast"), cwd=tmp_path)
    assert run.returncode == 2 and "--efort" in run.stdout + run.stderr
    assert markers(tmp_path) == ["RELION_JOB_EXIT_FAILURE"]


def test_a_relion_job_can_be_aborted(put, tmp_path, example):
    put("PostProcess/job020/postprocess.mrc")
    shutil.copy(example[1], tmp_path / "given.txt")
    words = external("--fasta", "given.txt", "--effort", "exhaustive")
    with subprocess.Popen(
        [sys.executable, "-m", "topmast", *words], cwd=tmp_path, stdout=subprocess.PIPE, text=True
    ) as job:
        next(line for line in job.stdout if line.startswith("Reading the map"))
        put("External/job021/RELION_JOB_ABORT_NOW")
        job.stdout.read()  # which ends only when the build itself has gone
    assert job.returncode and markers(tmp_path) == ["RELION_JOB_EXIT_ABORTED"]
    assert not (tmp_path / "External/job021/result.json").exists()
