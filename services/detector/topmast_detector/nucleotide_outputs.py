"""What the nucleotide network reads, and what its channels mean.

A nucleotide's frame is that of C3′, C4′ and O4′, in the places of an amino acid's N, Cα and C.
"""

import numpy as np
from scipy.spatial.transform import Rotation

from topmast_core.algorithms.geometry import unit
from topmast_core.chemistry.polymer import NUCLEIC_ACID
from topmast_core.tracing.nucleotide_readings import LOCATED_NAMES
from topmast_core.tracing.readings import LANDMARKS, PARTS
from topmast_detector.outputs import Layout, lay_out_channels
from topmast_detector.patches import patch_points

# Places among the atoms of `LOCATED_NAMES`.
NUCLEOTIDE_SLOTS = len(LOCATED_NAMES[0])
ANCHOR, PHOSPHORUS, O3, O2 = 1, 3, 8, 10
PHOSPHATE, BASE = slice(3, 6), slice(12, NUCLEOTIDE_SLOTS)

# The points that are located: landmarks laid out as an amino acid's, with P in the place of O;
# the frame of the Watson-Crick partner; and the slots that follow P.
PARTNER = slice(LANDMARKS, LANDMARKS + 3)
POINTS = PARTNER.stop + NUCLEOTIDE_SLOTS - PHOSPHORUS - 1
SLOT_POINTS = np.r_[: PHOSPHORUS + 1, PARTNER.stop : POINTS]
NUCLEOTIDE_PARTS = (*PARTS, PARTNER)

# (POINTS, 3) Å: their medians in a nucleotide's frame. The network adds to these.
TYPICAL_POINTS = np.array(
    [
        [-0.4, 1.5, 0], [0, 0, 0], [1.5, 0, 0], [-0.4, -1, -3.7],
        [1.8, -2.3, -3.7], [2.4, -3.4, -4.3], [3.8, -3.4, -3.8], [-1.3, 6.8, 1.6],
        [-1.1, 5.5, 2.2], [0.3, 5.2, 1.9], [10.5, 9, 3], [10.3, 10.5, 2.7],
        [9.1, 10.5, 1.9], [-1.7, -1.5, -3.7], [0.1, -0.3, -4.8], [-0.1, -0.3, -2.4],
        [-0.5, -0.8, -1.2], [-1.7, 1.7, 0.5], [0.7, 2.1, 0.9], [0.5, 1.9, 2.2],
        [1.9, 1.2, 0.5], [2.7, 1.9, -0.6], [2.8, 1.5, -1.9], [3.6, 2.2, -2.6],
        [4.2, 3.1, -1.7], [5.1, 4.1, -1.8], [5.7, 4.4, -2.9], [5.4, 4.8, -0.7],
        [4.8, 4.4, 0.5], [3.9, 3.5, 0.7], [3.6, 2.9, -0.5], [5, 5.2, 1.6],
        [2.8, 1.9, -0.6], [3.7, 2.8, -0.2], [3.8, 3.1, 1], [4.4, 3.4, -1.1],
        [4.4, 3, -2.4], [5.2, 3.6, -3.2], [3.5, 2, -2.8], [2.7, 1.5, -1.9],
        [4.5, 1.5, -4],
    ],
    np.float32,
)  # fmt: skip

# (3, 3) Å: a frame turned half round the line from its sugar to its base. That is how a strand
# is read backwards.
_HALF_TURN = Rotation.from_rotvec(np.pi * unit(np.array([4.5, 3.5, -0.8])))
TURNED_OVER = _HALF_TURN.apply(NUCLEIC_ACID.ideal_frame).astype(np.float32)

# Centred near the glycosidic bond, and wide enough to hold both neighbours and the partner's base.
NUCLEOTIDE_PATCH_WIDTH = 1280
NUCLEOTIDE_PATCH = patch_points(
    NUCLEOTIDE_PATCH_WIDTH, np.array([2.2, 1.8, -0.7]), 1.25, fine_radius=7.0
)

NUCLEOTIDE = lay_out_channels(
    landmarks=3 * POINTS,  # Å from TYPICAL_POINTS
    log_error=len(NUCLEOTIDE_PARTS),  # of the expected distance in Å from the truth, for each
    base=len(NUCLEIC_ACID.letters),  # logits, given that the frame is right
    paired=1,  # logit that it has a Watson-Crick or G·U partner, given the same
    dna=1,  # logit that it is DNA, given the same
    right=1,  # logit that the frame is a nucleotide's, the right way round
    near_anchor=1,  # logit that some C4′ is near, whatever its direction
    reachable=1,  # logit that the frame is near enough to a nucleotide's to be corrected
    nucleic=1,  # logit that the frame lies in RNA or DNA
    mirrored=1,  # logit that the map has the wrong hand
    log_resolution=1,  # of the resolution over TYPICAL_RESOLUTION
)
NUCLEOTIDE_CHANNELS = NUCLEOTIDE["log_resolution"].stop
NUCLEOTIDE_LAYOUT = Layout(NUCLEOTIDE_PATCH, NUCLEOTIDE, TYPICAL_POINTS, NUCLEOTIDE_PARTS)
