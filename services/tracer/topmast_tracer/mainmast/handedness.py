"""Noticing a mirrored map. Sizes thread on it just as well, but its helices turn left."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from topmast_core.errors import InputError
from topmast_core.structure.torsions import dihedrals

HELIX_TORSIONS = np.radians((25, 75))  # of four Cα in a right-handed helix
TURN = 3  # such torsions in a row
FEWEST_TURNS, MAJORITY = 4, 3  # left-handed ones: how many, and how many times the others


def helical_turns(cas: np.ndarray) -> tuple[int, int]:
    """How many stretches of an (n, 3) trace are right-handed helix, and how many left-handed."""
    torsions = dihedrals(sliding_window_view(cas, 4, axis=0).swapaxes(1, 2))
    stretches = sliding_window_view(np.array([torsions, -torsions]), TURN, axis=1)
    right, left = ((stretches > HELIX_TORSIONS[0]) & (stretches < HELIX_TORSIONS[1])).all(axis=2)
    return int(right.sum()), int(left.sum())


def check_hand(cas: np.ndarray) -> None:
    right, left = helical_turns(cas)
    if left >= max(FEWEST_TURNS, MAJORITY * right):
        raise InputError(
            "The helices traced are left-handed, so the map is probably mirrored; flip it, use the "
            "default method, which does so itself, or go on with --hand keep."
        )
