"""Threading by size, on made-up straight paths."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from topmast_core.chemistry.polymer import PROTEIN
from topmast_tracer.mainmast.path_profile import SPACING, Profile
from topmast_tracer.mainmast.size_threading import thread_both_ways

SIDE_ATOMS = {"G": 0, "A": 1, "S": 2, "V": 3, "L": 4, "F": 7, "W": 10}
STEP = 3.5
seeds = st.integers(0, 10_000)


def sequence(seed, length):
    return "".join(np.random.default_rng(seed).choice(list(SIDE_ATOMS), length))


def profile_of(letters):
    """Residue i, counted from 0, is at x = i × STEP."""
    masses = np.zeros(round(STEP / SPACING) * (len(letters) - 1) + 1)
    masses[:: round(STEP / SPACING)] = [SIDE_ATOMS[letter] for letter in letters]
    positions = np.outer(SPACING * np.arange(len(masses)), (1, 0, 0))
    return Profile(positions, np.ones(len(masses)), np.sqrt(ndimage.gaussian_filter1d(masses, 2)))


def placed(trace, numbers):
    """The share of `numbers`, which are in the order of the path, that a trace puts there."""
    at = dict(zip(trace.numbers, trace.anchors[:, 0], strict=True))
    return np.mean([abs(at.get(n, np.inf) - i * STEP) < 2 for i, n in enumerate(numbers)])


@given(seeds)
def test_direction_and_register_are_found_in_a_longer_sequence(seed):
    letters = sequence(seed, 200)
    wrong, right = thread_both_ways(
        profile_of(letters[50:120][::-1]), PROTEIN.encode(letters), STEP
    )
    assert right.score > wrong.score
    assert placed(right, range(120, 50, -1)) > 0.9


@given(seeds)
def test_a_loop_without_density_is_left_out(seed):
    letters = sequence(seed, 140)
    trace, _ = thread_both_ways(
        profile_of(letters[:60] + letters[80:]), PROTEIN.encode(letters), STEP
    )
    assert placed(trace, [*range(1, 61), *range(81, 141)]) > 0.85


def test_unknown_residues_take_up_their_room():
    letters = sequence(1, 90)
    codes = PROTEIN.encode(letters[:40] + "XXXXX" + letters[45:])
    assert placed(thread_both_ways(profile_of(letters), codes, STEP)[0], range(1, 91)) > 0.9
