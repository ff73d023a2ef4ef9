"""The networks' weights: a folder with one safetensors file for each."""

import hashlib
import json
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import nn

from topmast_core.errors import InputError
from topmast_core.files.atomic import atomic_path

SHIPPED = Path(__file__).parent / "weights"
WEIGHTS_FORMAT = "1"


def save_weights(network: nn.Module, path: Path, training: dict[str, float]) -> None:
    tensors = {name: tensor.half().cpu() for name, tensor in network.state_dict().items()}
    with atomic_path(path) as scratch:
        save_file(tensors, scratch, {"format": WEIGHTS_FORMAT, "training": json.dumps(training)})


def load_weights(network: nn.Module, path: Path) -> None:
    """Give a network, which may be on the meta device, the weights in a file."""
    try:
        with safe_open(path, "pt") as file:
            if (found := (file.metadata() or {}).get("format")) != WEIGHTS_FORMAT:
                raise InputError(f"{path} has weights format {found}, not {WEIGHTS_FORMAT}.")
            names = file.keys()
            network.load_state_dict({name: file.get_tensor(name) for name in names}, assign=True)
    except (OSError, SafetensorError, RuntimeError) as error:
        raise InputError(f"{path} does not hold weights for this network.") from error


def weights_version(folder: Path) -> str:
    """Names a pair of weights by their content."""
    files = (folder / f"{network}.safetensors" for network in ("grid", "residue"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]
