"""Padding batches to a few sizes, wherever a network runs."""

from collections.abc import Callable

import numpy as np

BATCH_MULTIPLE = 128  # matrix kernels are compiled for each shape, so only a few shapes may occur


def in_whole_batches(run: Callable[[np.ndarray], np.ndarray], patches: np.ndarray) -> np.ndarray:
    """`run(patches)`, with the patches padded to a multiple of BATCH_MULTIPLE on the way."""
    if spare := -len(patches) % BATCH_MULTIPLE:
        return run(np.pad(patches, ((0, spare), (0, 0))))[:-spare]
    return run(patches)
