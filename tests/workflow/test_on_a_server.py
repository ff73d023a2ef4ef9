"""The stages and commands of a workflow against the real services."""

import os
import subprocess
import sys

import pytest
from service.harness import need, stack_settings
from support import run_topmast
from workflow.common import build, example_map, write_simulated_halves

from topmast.facility.stack import Stack
from topmast_core.maps.mrc import write_map

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Its address, and an environment with a token for it."""
    need("nats-server", "minio")
    folder = tmp_path_factory.mktemp("stack")
    with Stack(folder, stack_settings(folder)).add_all() as stack:
        yield stack.address(), os.environ | {"TOPMAST_TOKEN": stack.issue_token("lab")}


def test_a_relion_job_with_half_maps_a_mask_and_a_database(server, example, tmp_path):
    first, second = write_simulated_halves(tmp_path)
    inside = example_map().values * 0
    inside[2:-2, 2:-2, 2:-2] = 1
    write_map(example_map().replace(values=inside), mask := tmp_path / "mask.mrc")
    local = build(
        first, None, tmp_path / "local", half_maps=[second], mask=mask, database=example[1],
        refiner="built-in",
    )  # fmt: skip
    run = run_topmast(
        "relion", "--o", "job/", "--in_3dref", first, "--in_mask", mask, "--effort", "fast",
        "--database", example[1], "--server", server[0], "--j", 1, cwd=tmp_path, env=server[1],
    )  # fmt: skip
    assert (tmp_path / "job" / "RELION_JOB_EXIT_SUCCESS").exists(), run.stdout
    assert {"hits.json", "half_maps.json"} < set(local.files)
    for name in set(local.files) - {"report.html"}:  # which has the timings
        assert (tmp_path / "job" / name).read_bytes() == (tmp_path / "local" / name).read_bytes()


def test_aborting_a_relion_job_cancels_it_on_the_server(server, example, tmp_path):
    command = [sys.executable, "-m", "topmast", "relion", "--o", tmp_path, "--server", server[0]]
    command += ["--in_3dref", example[0], "--fasta", example[1], "--effort", "exhaustive"]
    with subprocess.Popen(command, env=server[1], stdout=subprocess.PIPE, text=True) as job:
        next(line for line in job.stdout if line.startswith("Reading the map"))
        (tmp_path / "RELION_JOB_ABORT_NOW").touch()
        job.stdout.read()
    assert (tmp_path / "RELION_JOB_EXIT_ABORTED").exists()
    assert "cancelled" in run_topmast("jobs", "list", "--server", server[0], env=server[1]).stdout
