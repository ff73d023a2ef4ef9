"""Step 4, second half: threading a sequence on a path, by residue size against density."""

from typing import Annotated

import numpy as np
from scipy import ndimage

from topmast_core.chemistry.amino_acids import ATOM_NAMES, CB, FREQUENCIES, LETTERS, UNKNOWN
from topmast_core.execution.compiling import compiled_fast
from topmast_core.record import Record, Shape
from topmast_tracer.mainmast.path_profile import SPACING, Profile

# Side chains that radiation damages or that move show only this share of their atoms.
VISIBLE = {"D": 0.6, "E": 0.5, "K": 0.65, "N": 0.8, "Q": 0.7, "R": 0.75}
AGREEMENT = 0.7  # the correlation to expect between a residue's size and the bulk at its Cα
WORST_MATCH = -2.5  # scores are log odds
STEP_SIGMA = 0.45  # Å
STEP_SAMPLES = np.arange(round(2 / SPACING), round(10 / SPACING))  # from one Cα to the next
REWARD = 0.3  # for each Å of chain in strong density
# Of the contour: as a step's weakest density falls between these, its reward turns into a loss.
# Otherwise a long sequence would gain by wandering through noise.
SUPPORTED = (0.3, 1.0)
GAP_OPENING, GAP_RESIDUE = 6.0, 0.2
GAP_SAMPLES = round(3 / SPACING)  # at least, across a gap


class Trace(Record):
    """Part of a sequence, or all of it, laid along a path."""

    score: float  # the threading score
    numbers: Annotated[np.ndarray, Shape("residues", np.int32)]  # 1-based
    anchors: Annotated[np.ndarray, Shape("residues 3")]  # Å


def thread_both_ways(profile: Profile, codes: np.ndarray, step: float) -> list[Trace]:
    """The best threading in each direction, with Cα about `step` Å apart."""
    return [_thread(each, codes, step) for each in (profile, profile.reversed())]


def _thread(profile: Profile, codes: np.ndarray, step: float) -> Trace:
    matches, steps = _match_scores(profile.bulk), _step_scores(profile, step)
    totals = _fill(matches, codes, steps, STEP_SAMPLES)
    rows, samples = _trace_back(totals, matches, codes, steps).T
    return Trace(score=float(totals.max()), numbers=rows + 1, anchors=profile.positions[samples])


def _match_scores(bulk: np.ndarray) -> np.ndarray:
    """(21, samples) how much likelier the bulk is at each amino acid's Cα than just anywhere."""
    sizes = np.sqrt([len(ATOM_NAMES[c][CB:]) * VISIBLE.get(a, 1) for c, a in enumerate(LETTERS)])
    sizes -= FREQUENCIES @ sizes
    sizes = np.append(sizes / np.sqrt(FREQUENCIES @ sizes**2), 0)
    spreads = np.where(np.arange(UNKNOWN + 1) == UNKNOWN, 1, np.sqrt(1 - AGREEMENT**2))
    peaks = ndimage.maximum_filter1d(bulk, round(1.5 / SPACING))  # what Cα see, roughly
    scale = peaks.std() + 1e-6
    seen = np.minimum((bulk - peaks.mean()) / scale, 2.5)

    def log_normal(mean: np.ndarray, spread: np.ndarray) -> np.ndarray:
        return -0.5 * ((seen - mean) / spread) ** 2 - np.log(spread)

    odds = log_normal(AGREEMENT * sizes[:, None], spreads[:, None])
    odds -= log_normal(seen.mean(), seen.std() + 1e-6)
    return np.logaddexp(odds, WORST_MATCH).astype(np.float32)


def _step_scores(profile: Profile, step: float) -> np.ndarray:
    """(STEP_SAMPLES, samples) for arriving at a sample from so many before it."""
    here = np.arange(len(profile.bulk))
    before = np.maximum(here - np.arange(STEP_SAMPLES[-1] + 1)[:, None], 0)
    weakest = np.minimum.accumulate(profile.density[before])[STEP_SAMPLES]
    chords = np.linalg.norm(profile.positions - profile.positions[before[STEP_SAMPLES]], axis=-1)
    scores = REWARD * np.minimum(chords, step + STEP_SIGMA) * np.interp(weakest, SUPPORTED, (-1, 1))
    return (scores - 0.5 * ((chords - step) / STEP_SIGMA) ** 2).astype(np.float32)


@compiled_fast
def _fill(
    matches: np.ndarray, codes: np.ndarray, steps: np.ndarray, offsets: np.ndarray
) -> np.ndarray:
    """(residues, samples) the best score of a threading that ends with that residue there."""
    count = matches.shape[1]
    totals = np.zeros((len(codes), count), np.float32)
    gapped = np.zeros(count, np.float32)  # the best that ends up to a sample, with a gap to follow
    for row in range(len(codes)):
        own = totals[row]
        if row >= 2:
            best = np.float32(0)
            for sample in range(count - GAP_SAMPLES):
                best = max(best, totals[row - 2, sample] - np.float32(GAP_OPENING))
                gapped[sample] = max(gapped[sample], best) - np.float32(GAP_RESIDUE)
                own[sample + GAP_SAMPLES] = max(gapped[sample], np.float32(0))
        for way in range(len(offsets) if row else 0):
            before, gains, after = totals[row - 1], steps[way, offsets[way] :], own[offsets[way] :]
            for sample in range(len(after)):
                after[sample] = max(after[sample], before[sample] + gains[sample])
        for sample in range(count):
            own[sample] += matches[codes[row], sample]
    return totals


def _trace_back(
    totals: np.ndarray, matches: np.ndarray, codes: np.ndarray, steps: np.ndarray
) -> np.ndarray:
    """(residues, 2) the row and the sample of each residue in the best threading."""
    rounding = 1e-2
    row, sample = divmod(int(totals.argmax()), totals.shape[1])
    cells = [(row, sample)]
    while (arrived := totals[row, sample] - matches[codes[row], sample]) > rounding:
        earlier = sample - STEP_SAMPLES[sample >= STEP_SAMPLES]
        stepped = totals[row - 1, earlier] + steps[: len(earlier), sample]
        if stepped.max(initial=-np.inf) > arrived - rounding:
            row, sample = row - 1, int(earlier[stepped.argmax()])
        else:
            region = totals[: row - 1, : sample - GAP_SAMPLES + 1]
            row = int((region.max(axis=1) + GAP_RESIDUE * np.arange(row - 1)).argmax())
            sample = int(region[row].argmax())
        cells.append((row, sample))
    return np.array(cells[::-1])
