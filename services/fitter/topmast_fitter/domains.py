"""Cutting a chain into the parts that may move against each other, by normalised cuts."""

import numpy as np
from scipy import linalg, ndimage
from scipy.spatial import distance

from topmast_fitter.plddt import LEAST_TRUST

CONTACT_DISTANCE = 9.0  # Å between Cα
SMALLEST_DOMAIN = 50  # residues; a smaller body fits anywhere
LARGEST_DOMAIN = 250  # a larger one is cut even where it is tightly packed
LOOSEST_CUT = 0.06  # share of the smaller side's contacts that may cross a cut


def split_domains(cas: np.ndarray, trust: np.ndarray) -> list[np.ndarray]:
    """The rows of each domain of a chain's (n, 3) Cα. Disordered residues are in none."""
    ordered = np.flatnonzero(trust >= LEAST_TRUST)
    return _split(cas, ordered) if len(ordered) >= SMALLEST_DOMAIN // 2 else []


def _split(cas: np.ndarray, rows: np.ndarray) -> list[np.ndarray]:
    if len(rows) <= 2 * SMALLEST_DOMAIN:
        return [rows]
    contacts = (distance.cdist(cas[rows], cas[rows]) < CONTACT_DISTANCE) + 1e-5
    degrees = contacts.sum(axis=1)
    scale = degrees**-0.5
    second = [len(rows) - 2] * 2
    fiedler = (
        scale * linalg.eigh(contacts * scale * scale[:, None], subset_by_index=second)[1][:, 0]
    )
    # Smoothed along the chain, so that a cut does not leave single residues on the other side.
    order = np.argsort(ndimage.median_filter(fiedler * np.sign(fiedler[0] or 1), 9), kind="stable")
    volume = np.cumsum(degrees[order])
    inside = contacts[np.ix_(order, order)].cumsum(axis=0).cumsum(axis=1).diagonal()
    allowed = slice(SMALLEST_DOMAIN - 1, -SMALLEST_DOMAIN)
    crossing = (volume - inside)[allowed] / np.minimum(volume, volume[-1] - volume)[allowed]
    if crossing.min() > LOOSEST_CUT and len(rows) <= LARGEST_DOMAIN:
        return [rows]
    sides = np.split(rows[order], [SMALLEST_DOMAIN + crossing.argmin()])
    return [domain for side in sides for domain in _split(cas, np.sort(side))]
