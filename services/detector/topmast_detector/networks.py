"""The two networks as stages see them: arrays in, arrays out, wherever they run."""

import os
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import Protocol

import numpy as np
import torch

from topmast_core.chosen_weights import chosen_weights
from topmast_detector.device import choose_device, describe, fastest_dtype
from topmast_detector.grid_network import GridNetwork
from topmast_detector.outputs import GRID_CHANNELS
from topmast_detector.residue_network import ResidueNetwork
from topmast_detector.weights_io import SHIPPED, load_weights, weights_version

BATCH_MULTIPLE = 128  # matrix kernels are compiled for each shape, so only a few shapes may occur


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


def in_whole_batches(run: Callable[[np.ndarray], np.ndarray], patches: np.ndarray) -> np.ndarray:
    """`run(patches)`, with the patches padded to a multiple of BATCH_MULTIPLE on the way."""
    if spare := -len(patches) % BATCH_MULTIPLE:
        return run(np.pad(patches, ((0, spare), (0, 0))))[:-spare]
    return run(patches)


class TorchNetworks:
    def __init__(self, weights: Path = SHIPPED) -> None:
        self._device = choose_device()
        self._dtype = fastest_dtype(self._device)
        self._grid, self._residue = load_networks(weights, self._device, self._dtype)
        self.description = describe(self._device)
        self.version = weights_version(weights)

    def grid(self, tile: np.ndarray, channels: int = GRID_CHANNELS) -> np.ndarray:
        return self._run(self._grid, tile[None], channels)[0]

    def residue(self, patches: np.ndarray) -> np.ndarray:
        return in_whole_batches(partial(self._run, self._residue), patches)

    def _run(self, network: torch.nn.Module, values: np.ndarray, *arguments: int) -> np.ndarray:
        with torch.inference_mode():
            torch.set_num_threads(1)  # callers spread whole tiles and batches over the cores
            tensor = torch.from_numpy(values).to(self._device, self._dtype)
            return network(tensor, *arguments).float().cpu().numpy()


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
