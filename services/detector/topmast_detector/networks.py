"""The two networks as stages see them: arrays in, arrays out, wherever they run."""

import os
import re
import threading
from functools import lru_cache, partial
from pathlib import Path
from typing import Protocol

import numpy as np
import torch

from topmast_core.execution.chosen_weights import chosen_weights
from topmast_core.stage import give_notice
from topmast_detector.batches import in_whole_batches
from topmast_detector.device import choose_device, describe, fastest_dtype
from topmast_detector.grid_network import GridNetwork
from topmast_detector.outputs import GRID_CHANNELS
from topmast_detector.residue_network import ResidueNetwork
from topmast_detector.weights_io import SHIPPED, load_weights, weights_version


class Networks(Protocol):
    description: str  # where they run, for the user
    version: str  # of the weights

    def grid(self, tile: np.ndarray, channels: int = GRID_CHANNELS) -> np.ndarray:
        """(x/2, y/2, z/2, channels) of `outputs.GRID`, from an (x, y, z) tile."""

    def residue(self, patches: np.ndarray) -> np.ndarray:
        """(n, channels of `outputs.RESIDUE`), from (n, PATCH_WIDTH) patches."""


def load_networks(
    weights: Path, device: torch.device, dtype: torch.dtype
) -> tuple[GridNetwork, ResidueNetwork]:
    grid, residue = GridNetwork(), ResidueNetwork()
    for name, network in [("grid", grid), ("residue", residue)]:
        load_weights(network, weights / f"{name}.safetensors")
        network.to(device, dtype)
    return grid, residue


def run_network(
    network: torch.nn.Module, device: torch.device, values: np.ndarray, *arguments: int
) -> np.ndarray:
    with torch.inference_mode():
        torch.set_num_threads(1)  # callers spread whole tiles and batches over the cores
        tensor = torch.from_numpy(values).to(device, next(network.parameters()).dtype)
        return network(tensor, *arguments).float().cpu().numpy()


class _OnDevice:
    """Both networks, loaded in one place."""

    def __init__(self, weights: Path, device: torch.device) -> None:
        self.device, self.description = device, describe(device)
        grid, residue = load_networks(weights, device, fastest_dtype(device))
        self._networks = {"grid": grid, "residue": residue}

    def run(self, network: str, values: np.ndarray, *arguments: int) -> np.ndarray:
        return run_network(self._networks[network], self.device, values, *arguments)


class TorchNetworks:
    """On the GPU for as long as that works, and on the CPU from then on.

    Torch calls a GPU available even if it has no kernels for it, or another program has filled it.
    """

    def __init__(self, weights: Path = SHIPPED) -> None:
        self._weights, self._moving = weights, threading.Lock()
        device = choose_device()
        try:
            self._loaded = _OnDevice(weights, device)
            self.description = self._loaded.description
        except RuntimeError as error:
            if device.type == "cpu":
                raise
            self._move_to_cpu(error)
        self.version = weights_version(weights)

    def grid(self, tile: np.ndarray, channels: int = GRID_CHANNELS) -> np.ndarray:
        return self._run("grid", tile[None], channels)[0]

    def residue(self, patches: np.ndarray) -> np.ndarray:
        return in_whole_batches(partial(self._run, "residue"), patches)

    def _run(self, network: str, values: np.ndarray, *arguments: int) -> np.ndarray:
        tried = self._loaded
        try:
            return tried.run(network, values, *arguments)
        except RuntimeError as error:
            if tried.device.type == "cpu":
                raise
            with self._moving:  # several threads fail at once
                if self._loaded is tried:
                    self._move_to_cpu(error)
        return self._loaded.run(network, values, *arguments)

    def _move_to_cpu(self, error: RuntimeError) -> None:
        self._loaded = _OnDevice(self._weights, torch.device("cpu"))
        self.description = f"{self._loaded.description}, since the GPU failed"
        cause = re.split(r"\n|\. ", str(error))[0]  # the rest is advice for programmers
        give_notice(f"The GPU cannot be used ({cause}), so the networks go on on the CPU.")


def weights_folder() -> Path:
    return chosen_weights() or SHIPPED


def networks() -> Networks:
    """This job's networks: on the Triton that TOPMAST_TRITON names, or else here."""
    return _networks(weights_folder(), os.environ.get("TOPMAST_TRITON"))


@lru_cache(maxsize=4)  # one process may build with several sets of weights at once
def _networks(weights: Path, address: str | None) -> Networks:
    if address:
        from topmast_detector.triton_client import TritonNetworks

        return TritonNetworks(address, weights_version(weights))
    return TorchNetworks(weights)
