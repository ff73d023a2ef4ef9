"""A Triton model repository for both networks. Serving it needs torch, but not Topmast."""

import shutil
import warnings
from pathlib import Path

import torch

from topmast_detector.device import choose_device, fastest_dtype
from topmast_detector.grid_network import SIDE_MULTIPLE
from topmast_detector.networks import load_networks
from topmast_detector.outputs import GRID_CHANNELS, RESIDUE_CHANNELS
from topmast_detector.patches import PATCH_WIDTH
from topmast_detector.triton_client import MAX_BATCH, MODELS
from topmast_detector.weights_io import weights_version

BATCHING_DELAY_MICROSECONDS = 500
_TENSORS = {
    "grid": """\
input { name: "values" data_type: TYPE_FP32 dims: [-1, -1, -1] }
input { name: "channels" data_type: TYPE_INT32 dims: [1] }
output { name: "output" data_type: TYPE_FP32 dims: [-1, -1, -1, -1] }""",
    "residue": f"""\
input {{ name: "values" data_type: TYPE_FP32 dims: [{PATCH_WIDTH}] }}
output {{ name: "output" data_type: TYPE_FP32 dims: [{RESIDUE_CHANNELS}] }}""",
}


def _config(network: str, version: str) -> str:
    """With no instance group, Triton puts one instance on each GPU, or else on the CPU."""
    return f"""\
name: "{MODELS[network]}"
backend: "python"
max_batch_size: {MAX_BATCH[network]}
{_TENSORS[network]}
output {{ name: "version" data_type: TYPE_UINT8 dims: [{len(version)}] }}
dynamic_batching {{ max_queue_delay_microseconds: {BATCHING_DELAY_MICROSECONDS} }}
parameters {{ key: "weights_version" value {{ string_value: "{version}" }} }}
"""


def write_repository(folder: Path, weights: Path, precision: str | None = None) -> list[Path]:
    """Returns each model's folder. `precision` names a torch type; by default, the fastest."""
    dtype = getattr(torch, precision) if precision else fastest_dtype(choose_device())
    grid, residue = load_networks(weights, torch.device("cpu"), dtype)
    tile = torch.zeros((1, *[2 * SIDE_MULTIPLE] * 3), dtype=dtype)
    examples = {
        "grid": (grid, (tile, torch.tensor(GRID_CHANNELS))),
        "residue": (residue, (torch.zeros((2, PATCH_WIDTH), dtype=dtype),)),
    }
    for name, (network, example) in examples.items():
        model = folder / MODELS[name]
        (model / "1").mkdir(parents=True, exist_ok=True)
        (model / "config.pbtxt").write_text(_config(name, weights_version(weights)))
        shutil.copyfile(Path(__file__).with_name("triton_model.py"), model / "1" / "model.py")
        # TorchScript is deprecated, but unlike torch.export it loads in other versions of torch.
        with torch.no_grad(), warnings.catch_warnings(action="ignore"):
            torch.jit.trace(network.eval(), example).save(str(model / "1" / "network.pt"))
    return [folder / model for model in MODELS.values()]
