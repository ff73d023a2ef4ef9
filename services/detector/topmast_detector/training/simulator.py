"""Simulated cryo-EM density, on a 1 Å grid.

The ranges are wider and harsher than most real maps on purpose: the networks never see a real
map in training, so real ones have to lie well inside what they have seen.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy import fft, ndimage
from scipy.spatial.transform import Rotation

from topmast_core.chemistry.amino_acids import ATOM_NAMES, LETTERS, SLOTS
from topmast_core.maps.gaussians import add_gaussians
from topmast_core.tracing.nucleotide_readings import LOCATED_NAMES
from topmast_detector.nucleotide_outputs import BASE, PHOSPHATE
from topmast_detector.training.entry import Entry
from topmast_detector.training.nucleotides import NO_NUCLEOTIDES, Nucleotides

SCATTERING = {"C": 1.0, "N": 0.9, "O": 0.72, "S": 1.7, "P": 2.0}  # of electrons, relative to carbon
HYDROGEN_COUNTS = (  # on each heavy atom, in slot order; hydrogen scatters electrons too
    "11003 110021 11002000 110022000 11002011111 1200 1100200111 11001233 110022223 11002133 "
    "11002203 11002002 0100222 110022002 11002221022 110021 1100113 1100133 11002010101111 "
    "110020111101 11003"
)
SHARPEST = 1.7  # Å of resolution
ATOM_B = 26.0  # Å², the width of an atom at rest
ATOMS_PER_CUBIC_ANGSTROM = 0.05


def _per_slot(values: list[list[float]]) -> np.ndarray:
    return np.array([row + [0] * (SLOTS - len(row)) for row in values], np.float32)


# Each (21 amino acids, 14 slots).
_WEIGHT = _per_slot([[SCATTERING[name[0]] for name in names] for names in ATOM_NAMES])
_BONDS_FROM_CA = _per_slot(
    [["ABGDEZH".index((name + "A")[1]) for name in names] for names in ATOM_NAMES]
)
_HYDROGENS = _per_slot([[int(n) for n in counts] for counts in HYDROGEN_COUNTS.split()])
_CARBOXYLATE = np.zeros_like(_WEIGHT, bool)
_CARBOXYLATE[LETTERS.index("D"), 5:8] = _CARBOXYLATE[LETTERS.index("E"), 6:9] = True
# (5 bases, 32 slots).
_NUCLEOTIDE_WEIGHT = np.array([[SCATTERING.get(n[0], 0) for n in names] for names in LOCATED_NAMES])


def draw_resolution(
    rng: np.random.Generator, shares: Sequence[float] = (0.08, 0.36, 0.41, 0.125, 0.025)
) -> float:
    ranges = [(SHARPEST, 2.8), (2.8, 3.8), (3.8, 4.6), (4.6, 5.4), (5.4, 8)]
    return rng.uniform(*ranges[rng.choice(5, p=shares)])


def mobility_of(entry: Entry) -> np.ndarray:
    """(residues,) B factors relative to the structure's usual one."""
    return _relative(entry.b_factors)


def _relative(b_factors: np.ndarray) -> np.ndarray:
    usual = np.median(b_factors) if len(b_factors) else 0
    return np.clip((b_factors + 5) / (usual + 5), 0.5, 3)


def lay_atoms(
    atoms: np.ndarray,
    codes: np.ndarray,
    mobility: np.ndarray,
    others: np.ndarray,
    elements: np.ndarray,
    size: int,
    resolution: float,
    rng: np.random.Generator,
    nucleotides: Nucleotides = NO_NUCLEOTIDES,
) -> np.ndarray:
    """The specimen: atoms weakened by damage and smeared by motion, side chains most of all."""
    count = len(codes)
    bonds = _BONDS_FROM_CA[codes]
    weight = (_WEIGHT + rng.uniform(0, 0.18) * _HYDROGENS)[codes] * rng.uniform(0.9, 1) ** bonds
    weight *= np.where(_CARBOXYLATE[codes], rng.uniform(0.25, 0.9, (count, 1)), 1)
    disordered = rng.random(count) < rng.uniform(0, 0.35) * mobility
    weight *= np.where(disordered[:, None] & (bonds > 1), rng.uniform(0.05, 0.8, (count, 1)), 1)
    b = rng.uniform(1, 6) * (mobility[:, None] - 0.8)
    b = b + bonds * rng.exponential(rng.uniform(0.1, 1.0), (count, 1)) * mobility[:, None]
    jitter = rng.uniform(0, 0.07) * resolution * (0.7 + 0.3 * bonds)

    present = ~np.isnan(atoms[..., 0])
    centres = atoms + rng.normal(size=atoms.shape) * jitter[..., None]
    centres = np.concatenate([centres[present], others])
    other_weight = np.where(elements > 8, rng.uniform(0.8, 2), 0.9) * rng.uniform(0.55, 1.3)
    weight = np.concatenate([weight[present], other_weight])
    b = np.concatenate([b[present], np.full(len(others), rng.uniform(0, 5))])
    if len(nucleotides):
        laid = zip(
            (centres, weight, b), _nucleotide_atoms(nucleotides, resolution, rng), strict=True
        )
        centres, weight, b = map(np.concatenate, laid)
    unrest = _smooth_field(centres, rng)  # local resolution, and regions that are partly absent
    b += rng.uniform(0, 2.5) * unrest
    weight *= np.exp(-rng.exponential(0.15) * np.maximum(unrest, -1))
    sigma = np.sqrt(ATOM_B + np.clip(b + 1, 0, 25) * resolution**2) / np.sqrt(8 * np.pi**2)
    signal = np.zeros((size,) * 3, np.float32)
    add_gaussians(signal, centres, weight, sigma)
    if rng.random() < 0.15:
        add_detergent(signal, rng)
    return signal


def _nucleotide_atoms(
    nucleotides: Nucleotides, resolution: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The centres, weights and smear of their atoms.

    Charge and damage weaken a phosphate, and it moves more than a base, which is held in its stack.
    """
    count, mobility = len(nucleotides), _relative(nucleotides.b_factors)[:, None]
    weight = _NUCLEOTIDE_WEIGHT[nucleotides.codes] * rng.lognormal(0.05, 0.3)
    weight[:, PHOSPHATE] *= rng.uniform(0.6, 1.2) * rng.lognormal(0, 0.12, (count, 1))
    weight[:, BASE] *= rng.uniform(0.85, 1.2) * rng.lognormal(0, 0.05, (count, 1))
    unpaired = np.isnan(nucleotides.neighbours[:, 2, :1, 0])
    disordered = unpaired & (rng.random((count, 1)) < rng.uniform(0, 0.15) * mobility**2)
    weight[:, BASE] *= np.where(disordered, rng.uniform(0.1, 0.8, (count, 1)), 1)
    b = np.zeros_like(weight) + rng.uniform(1, 6) * (mobility - 0.8) + rng.exponential(1)
    b[:, : BASE.start] += rng.uniform(0, 1.5) * mobility
    b[:, PHOSPHATE] += rng.exponential(rng.uniform(0.1, 1.5), (count, 1))
    shaken = rng.normal(0, rng.uniform(0, 0.06) * resolution, nucleotides.atoms.shape)
    present = ~np.isnan(nucleotides.atoms[..., 0])
    return (nucleotides.atoms + shaken)[present], weight[present], b[present]


def _smooth_field(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(n,) a random field of unit variance at (n, 3) points, which changes over some 15 Å."""
    waves = np.cos(points @ rng.normal(0, 0.08, (3, 4)) + rng.uniform(0, 2 * np.pi, 4))
    return waves.sum(axis=1) / np.sqrt(2)


def add_detergent(signal: np.ndarray, rng: np.random.Generator) -> None:
    """A thick shell of featureless density that fills the room which the protein leaves."""
    size = len(signal)
    centre = size / 2 + rng.normal(0, 18, 3)
    x, y, z = (np.arange(size, dtype=np.float32) - np.float32(c) for c in centre)
    radius = np.sqrt(x[:, None, None] ** 2 + y[:, None] ** 2 + z**2)
    shell = np.exp(-(((radius - rng.uniform(15, 35)) / rng.uniform(4, 9)) ** 2))
    room = np.clip(1 - ndimage.uniform_filter(signal, 7) / 0.025, 0, 1)
    signal += rng.uniform(0.4, 1.4) * ATOMS_PER_CUBIC_ANGSTROM * shell * room


@cache
def _frequencies(size: int) -> tuple[np.ndarray, np.ndarray]:
    """The (x, y, z half, 3) spatial frequencies of a real FFT, and their lengths, in 1/Å."""
    axes = np.meshgrid(fft.fftfreq(size), fft.fftfreq(size), fft.rfftfreq(size), indexing="ij")
    vectors = np.stack(axes, axis=-1).astype(np.float32)
    return vectors, np.linalg.norm(vectors, axis=-1)


def simulate_noise(size: int, rng: np.random.Generator) -> np.ndarray:
    """An (x, y, z) cube with nothing in it, turned up as high as a map of nothing would be."""
    density = image(np.zeros((size,) * 3, np.float32), draw_resolution(rng), rng)
    return density * np.float32(rng.uniform(0.1, 0.6) / density.std())


def simulate_detergent(size: int, rng: np.random.Generator) -> np.ndarray:
    """An (x, y, z) cube with a micelle and no protein, turned up as if it were protein."""
    signal = np.zeros((size,) * 3, np.float32)
    add_detergent(signal, rng)
    density = image(signal, draw_resolution(rng), rng)
    return density * np.float32(rng.uniform(0.5, 1.4) / np.quantile(np.abs(density), 0.98))


def image(
    signal: np.ndarray, resolution: float, rng: np.random.Generator, *, moving: bool = False
) -> np.ndarray:
    """The microscope and the reconstruction: solvent contrast, noise, weighting, sharpening.

    A `moving` part is filtered for the sharper rest of its map, so its finest detail is all noise.
    """
    local = resolution
    if moving:
        resolution = max(local * rng.uniform(0.62, 1), SHARPEST)
    size = len(signal)
    vectors, lengths = _frequencies(size)
    s = np.linspace(0, 1, 512)  # every filter is radial, so it is tabulated and looked up
    past_limit = (s * resolution) ** 2 - 1
    solvent = 1 - rng.uniform(0.1, 0.9) * np.exp(-rng.uniform(40, 250) * s**2)
    rise = np.minimum(-rng.uniform(3.5, 8) * past_limit, rng.uniform(1.2, 5))
    snr = np.exp(rng.uniform(np.log(0.1), np.log(1.8)) + np.maximum(rise, -40))
    motion_b = 2 * resolution**2  # of a typical atom; sharpening takes it out again
    envelope = np.exp(-(ATOM_B + motion_b) * s**2 / 4)
    noise = np.sqrt(ATOMS_PER_CUBIC_ANGSTROM * 0.7 / snr) * envelope

    left_b = resolution**2 * (-2.5 + 14 * rng.random() ** 1.3) - 10 * rng.random()
    ripple = np.interp(s * resolution, np.linspace(0, 1.2, 7), rng.uniform(0.8, 1.2, 7))
    edge = (s * resolution - rng.uniform(0.93, 1.15)) / rng.uniform(0.015, 0.08)
    gain = np.exp(np.minimum((motion_b - left_b) * s**2 / 4, 4) - np.logaddexp(0, edge))
    gain *= ripple * (snr / (1 + snr)) ** rng.uniform(0.35, 0.7)

    # Preferred views leave one direction with less resolution than the others.
    weak = Rotation.random(rng=rng).as_matrix()[0] * min(rng.exponential(0.3), 1.4)
    stretched = np.sqrt(lengths**2 + (vectors @ weak.astype(np.float32)) ** 2)
    shell = np.minimum(stretched * (len(s) - 1), len(s) - 1).astype(np.intp)
    spectrum = fft.rfftn(signal) * (gain * solvent).astype(np.float32)[shell]
    if moving:  # by the B that takes the signal down to the noise at the local resolution
        b = 2 * local**2 * (np.interp(1 / local, s, rise) - 1) + motion_b
        spectrum *= _swaying(vectors, max(b, 0), rng)
    if moving and rng.random() < 0.6:
        white = _noise_in_specimen(signal, rng)
    else:
        white = rng.standard_normal((*shell.shape, 2), np.float32).view(np.complex64)[..., 0]
    spectrum += white * (gain * noise * np.sqrt(size**3 / 2)).astype(np.float32)[shell]
    return fft.irfftn(spectrum, signal.shape)


def _noise_in_specimen(signal: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A spectrum of noise that spares the solvent, as mixed states and overfitting do."""
    inside = np.minimum(ndimage.uniform_filter(signal, 9) / 0.02, 1)
    low, high = rng.uniform(0.1, 0.8), rng.uniform(1, 1.4)
    noise = rng.standard_normal(signal.shape, np.float32) * (low + (high - low) * inside)
    return fft.rfftn(noise * np.float32(np.sqrt(2 / signal.size)))


def _swaying(vectors: np.ndarray, b: float, rng: np.random.Generator) -> np.ndarray:
    """(...,) what is left of (..., 3) frequencies by motion of `b` Å², more along some axes."""
    axes = Rotation.random(rng=rng).as_matrix().astype(np.float32)
    shares = rng.dirichlet(np.full(3, rng.uniform(0.7, 5)))
    each = 3 * shares * (b + rng.uniform(0, 30))
    return np.exp(np.square(vectors @ axes) @ (-each / 4).astype(np.float32))
