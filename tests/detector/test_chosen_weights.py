from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from support import EXAMPLE
from workflow.common import build

import topmast
from topmast_core.errors import InputError
from topmast_core.execution.chosen_weights import using_weights
from topmast_detector.networks import weights_folder
from topmast_detector.weights_io import SHIPPED


def test_a_job_overrides_the_environment_and_that_the_shipped_weights(monkeypatch, tmp_path):
    monkeypatch.delenv("TOPMAST_WEIGHTS", raising=False)
    assert weights_folder() == SHIPPED
    monkeypatch.setenv("TOPMAST_WEIGHTS", str(tmp_path / "site"))
    with using_weights(tmp_path / "job"):
        assert weights_folder() == tmp_path / "job"
    with using_weights(None):
        assert weights_folder() == tmp_path / "site"


def test_two_jobs_in_one_process_keep_their_own_weights(example, tmp_path):
    (tmp_path / "grid.safetensors").write_text("not weights")
    begun, scored = Event(), Event()

    def pause(event):
        if event.kind == "started":
            begun.set()
            scored.wait()

    with ThreadPoolExecutor(1) as pool:
        spoilt = pool.submit(build, *example, tmp_path / "out", weights=tmp_path, observe=pause)
        try:
            assert begun.wait(60)
            topmast.score(example[0], EXAMPLE / "reference.cif")
        finally:
            scored.set()
        with pytest.raises(InputError, match="does not hold weights"):
            spoilt.result()
