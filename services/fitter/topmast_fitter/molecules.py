"""Joining the placed domains of a chain into copies of it."""

from itertools import combinations

import numpy as np

from topmast_fitter.pose_choice import Placement

HINGE_SLACK = 15.0  # Å by which a linker may fall short, since a cut is seldom right at the hinge
LINKER_REACH = 3.3  # Å for each residue of an extended linker

Molecule = dict[int, Placement]  # by domain


def nearest_label(numbers: np.ndarray, known: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each residue number, the label of the nearest of the ascending `known` ones."""
    return labels[np.searchsorted((known[1:] + known[:-1]) / 2, numbers)]


def join_domains(
    cas: np.ndarray, numbers: np.ndarray, domain: np.ndarray, placements: list[Placement]
) -> list[Molecule]:
    """Closest joints first. The arrays are over the chain's residues that are in a domain."""
    cuts = np.flatnonzero(np.diff(domain))
    reach = HINGE_SLACK + LINKER_REACH * np.diff(numbers)[cuts]
    joints = []
    for (a, first), (b, second) in combinations(enumerate(placements), 2):
        gaps, spanned = [], False
        for cut, most in zip(cuts, reach, strict=True):
            sides = {first.body: first, second.body: second}
            if sides.keys() == {domain[cut], domain[cut + 1]}:
                before, after = (sides[domain[row]].apply(cas[row]) for row in (cut, cut + 1))
                gaps.append(np.linalg.norm(after - before))
                spanned |= gaps[-1] < most
        if spanned:
            joints.append((np.mean(gaps), a, b))

    molecules = [{placement.body: placement} for placement in placements]
    owner = np.arange(len(placements))
    for _, a, b in sorted(joints):
        kept, absorbed = owner[a], owner[b]
        if molecules[kept].keys().isdisjoint(molecules[absorbed]):
            molecules[kept] |= molecules[absorbed]
            owner[owner == absorbed] = kept
    return [molecules[index] for index in np.unique(owner)]
