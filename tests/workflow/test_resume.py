import os
import shutil
import signal
import subprocess
import sys

import pytest
from support import ROOT
from workflow.common import build

from topmast_core.errors import InputError
from topmast_detector.weights_io import SHIPPED

KILLED_BUILD = """
import os, signal, sys
from workflow.common import build
def observe(event):
    if event.task == "census":
        os.kill(os.getpid(), signal.SIGKILL)
build(*sys.argv[1:], observe=observe)
"""


@pytest.fixture(scope="module")
def killed(example, tmp_path_factory):
    folder = tmp_path_factory.mktemp("killed")
    command = [sys.executable, "-c", KILLED_BUILD, *example, folder]
    assert subprocess.run(command, cwd=ROOT / "tests").returncode == -signal.SIGKILL
    return folder


@pytest.fixture
def resume(killed, example, tmp_path):
    """Builds again in a copy of that folder, and gives the tasks that had to be run."""
    folder = shutil.copytree(killed, tmp_path / "out")

    def run(map=example[0], **options):
        events = []
        build(map, example[1], folder, observe=events.append, **options)
        return {event.task for event in events if event.kind == "started"}

    return run


def test_a_killed_build_goes_on_to_the_same_model(resume, model, tmp_path):
    assert not resume() & {"survey", "detect", "find_residues"}
    assert (tmp_path / "out" / "model.pdb").read_text() == model
    assert not list((tmp_path / "out").glob(".*"))


def test_damaged_checkpoints_are_made_again(resume, model, tmp_path):
    for path in (tmp_path / "out" / ".topmast-resume").iterdir():
        path.write_bytes(path.read_bytes()[:-9])
    assert "detect" in resume()
    assert (tmp_path / "out" / "model.pdb").read_text() == model


def test_only_what_a_new_setting_changes_is_run_again(resume):
    assert resume(effort="standard") & {"detect", "find_residues"} == {"find_residues"}


def test_other_weights_start_afresh_and_are_not_kept_on(resume, tmp_path):
    assert "detect" in resume(weights=shutil.copytree(SHIPPED, tmp_path / "weights"))
    assert "TOPMAST_WEIGHTS" not in os.environ


def test_weights_are_read_in_a_warm_process_and_refused_for_a_server(built, example, tmp_path):
    (tmp_path / "grid.safetensors").write_text("not weights")
    with pytest.raises(InputError, match="does not hold weights"):
        build(*example, tmp_path / "out", weights=tmp_path)
    with pytest.raises(InputError, match="operator chooses"):
        build(*example, tmp_path / "out", weights=tmp_path, server="127.0.0.1:1")
