"""Turning placed templates into fragments, with the prior odds that the map is to be added to."""

import numpy as np
from scipy import ndimage

from topmast_core.tracing.fragments import Fragments
from topmast_fitter.pins import MATCH_DISTANCE, NONE, Traced
from topmast_fitter.templates import Template

# Log odds for each residue. The best is less than a clear reading's, so the map has the last word.
BEST_PRIOR, DISORDER_PRIOR = 1.8, -0.3
REMOTE_SHARE = 0.4  # of the trust that is left to a homologue with no identical residue
OVERLAP = 2  # residues that a fragment keeps of an earlier one, so that the two can be joined


def propose(
    template: Template, atoms: np.ndarray, chosen: np.ndarray, support: float, traced: Traced
) -> Fragments:
    """The `chosen` residues of a template at (residues, 4, 3) atoms; `support` is from 0 to 1.

    A residue that tracing found in the same place still counts as traced.
    """
    position, atoms = template.position[chosen], atoms[chosen]
    likeness = REMOTE_SHARE + (1 - REMOTE_SHARE) * template.identity
    belief = support * likeness * template.trust[chosen]
    return Fragments(
        starts=np.diff(position, prepend=-2) != 1,
        entity=np.full(len(position), template.entity),
        position=position,
        atoms=atoms,
        score=DISORDER_PRIOR + (BEST_PRIOR - DISORDER_PRIOR) * belief,
        link_score=np.zeros(len(position)),
        predicted=traced.nearest(position, atoms[:, 1], MATCH_DISTANCE) == NONE,
    )


def beyond(earlier: Traced, proposal: Fragments) -> Fragments:
    """What a proposal adds to earlier ones for its protein, since every row costs a reading."""
    new = earlier.nearest(proposal.position, proposal.anchors, MATCH_DISTANCE) == NONE
    return proposal.rows_where(ndimage.binary_dilation(new, iterations=OVERLAP))
