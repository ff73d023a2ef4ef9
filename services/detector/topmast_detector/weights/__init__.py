"""The networks' weights: safetensors files, of which this folder holds the shipped pair."""

import json
from pathlib import Path

from safetensors.torch import save_file
from torch import nn

from topmast_core.files import atomic_path

WEIGHTS_FORMAT = "1"


def save_weights(network: nn.Module, path: Path, training: dict[str, float]) -> None:
    tensors = {name: tensor.half().cpu() for name, tensor in network.state_dict().items()}
    with atomic_path(path) as scratch:
        save_file(tensors, scratch, {"format": WEIGHTS_FORMAT, "training": json.dumps(training)})
