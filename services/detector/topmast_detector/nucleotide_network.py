"""The nucleotide network: a smaller residue network, which reads a wider and coarser patch."""

from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import torch

from topmast_detector.batches import in_whole_batches
from topmast_detector.device import fastest_dtype
from topmast_detector.networks import run_network, weights_folder
from topmast_detector.nucleotide_outputs import NUCLEOTIDE_CHANNELS, NUCLEOTIDE_PATCH_WIDTH
from topmast_detector.residue_network import ResidueNetwork
from topmast_detector.weights_io import SHIPPED, load_weights

WEIGHTS_FILE = "nucleotide.safetensors"


class NucleotideNetwork(ResidueNetwork):
    def __init__(self) -> None:
        super().__init__(NUCLEOTIDE_PATCH_WIDTH, NUCLEOTIDE_CHANNELS, width=256, depth=4)


def nucleotide_network() -> Callable[[np.ndarray], np.ndarray]:
    """This job's, from (n, NUCLEOTIDE_PATCH_WIDTH) patches to (n, NUCLEOTIDE_CHANNELS).

    It is small enough to run on this CPU, even beside a GPU or Triton. A folder that holds weights
    only for protein gets the shipped ones.
    """
    chosen = weights_folder() / WEIGHTS_FILE
    return _loaded(chosen if chosen.exists() else SHIPPED / WEIGHTS_FILE)


@lru_cache(maxsize=4)
def _loaded(path: Path) -> Callable[[np.ndarray], np.ndarray]:
    network, device = NucleotideNetwork(), torch.device("cpu")
    load_weights(network, path)
    network.to(device, fastest_dtype(device))
    return partial(in_whole_batches, partial(run_network, network, device))
