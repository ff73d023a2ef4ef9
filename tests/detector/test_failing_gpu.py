"""There is no GPU here: torch is made to report one, and to raise what a failing one raises."""

import shutil
from itertools import count

import pytest
import torch
from workflow.common import build, covered

from topmast_detector.weights_io import SHIPPED

NO_KERNEL = torch.AcceleratorError(
    "CUDA error: no kernel image is available for execution on the device\nCUDA kernel errors..."
)
FULL = torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 20.00 MiB.")


def pretend_gpu(monkeypatch, error, working_calls):
    """It is the CPU for so many calls of a network. With None, not even the weights reach it."""
    to, calls = torch.Tensor.to, count()

    def to_gpu(tensor, device, *rest):
        if isinstance(device, torch.device) and device.type == "cuda":
            is_input = not isinstance(tensor, torch.nn.Parameter)
            if working_calls is None or (is_input and next(calls) >= working_calls):
                raise error
            device = "cpu"
        return to(tensor, device, *rest)

    monkeypatch.setattr(torch.Tensor, "to", to_gpu)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: False)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda device: "Tesla V100")


@pytest.mark.parametrize(
    ("error", "working_calls", "cause", "begun_on"),
    [
        (FULL, None, "(CUDA out of memory)", "CPU"),
        (NO_KERNEL, 0, "no kernel image is available for execution on the device)", "CPU"),
        (FULL, 1, "(CUDA out of memory)", "CUDA"),
    ],
    ids=["full at load", "no kernel", "filled meanwhile"],
)
def test_a_build_goes_on_on_the_cpu_and_says_so(
    example, tmp_path, monkeypatch, error, working_calls, cause, begun_on
):
    pretend_gpu(monkeypatch, error, working_calls)
    unloaded = shutil.copytree(SHIPPED, tmp_path / "weights")
    notices = build(*example, tmp_path / "out", weights=unloaded, threads=2).notices
    assert covered(tmp_path / "out" / "model.cif") > 0.95
    (told,) = (notice for notice in notices if "GPU cannot be used" in notice)
    assert cause in told
    assert any(notice.startswith(f"The networks run on {begun_on}") for notice in notices)
