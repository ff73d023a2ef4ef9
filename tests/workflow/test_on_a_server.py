"""The stages and commands of a workflow against the real services."""

import os

import pytest
from service.harness import need, stack_settings
from support import run_topmast
from workflow.common import build, example_map, write_simulated_halves

from topmast.facility.stack import Stack
from topmast_core.map_io import write_map


@pytest.mark.slow
def test_a_relion_job_with_half_maps_a_mask_and_a_database(example, tmp_path):
    need("nats-server", "minio")
    (project := tmp_path / "project").mkdir()
    first, second = write_simulated_halves(project)
    inside = example_map().values * 0
    inside[2:-2, 2:-2, 2:-2] = 1
    write_map(example_map().replace(values=inside), mask := project / "mask.mrc")
    local = build(
        first, None, tmp_path / "local", half_maps=[second], mask=mask, database=example[1],
        refiner="built-in",
    )  # fmt: skip
    with Stack(tmp_path, stack_settings(tmp_path)).add_all() as stack:
        run = run_topmast(
            "relion", "--o", "job/", "--in_3dref", first, "--in_mask", mask, "--effort", "fast",
            "--database", example[1], "--server", stack.address(), "--j", 1,
            cwd=project, env=os.environ | {"TOPMAST_TOKEN": stack.issue_token("lab")},
        )  # fmt: skip
    assert (project / "job" / "RELION_JOB_EXIT_SUCCESS").exists(), run.stdout
    assert {"hits.json", "half_maps.json"} < set(local.files)
    for name in set(local.files) - {"report.html"}:  # which has the timings
        assert (project / "job" / name).read_bytes() == (tmp_path / "local" / name).read_bytes()
