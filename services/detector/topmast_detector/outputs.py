"""What the channels of both networks mean."""

from dataclasses import dataclass

import numpy as np

from topmast_core.chemistry.amino_acids import LETTERS
from topmast_core.tracing.readings import LANDMARKS, PARTS
from topmast_detector.patches import POINTS

CELL = 2  # Å, and voxels: the grid network works on cells of 2³ voxels
VOXELS_PER_CELL = CELL**3
ATOM_CLASSES = ("N", "CA", "C", "O", "CB", "other")  # class 6 is solvent

GRID_LANDMARKS = [0, 1, 2, 5, 8]  # N, Cα, C, previous Cα, next Cα

# (10, 3) Å: roughly where the landmarks lie in a residue's frame. The network adds to these.
TYPICAL_LANDMARKS = np.array(
    [
        [-0.52, 1.36, 0], [0, 0, 0], [1.52, 0, 0], [2.1, 0, 0],
        [-1, 3, 1.5], [-1.3, 3.2, 1], [-0.8, 2, 1], [2.1, 0, 0], [3.5, 0, 0], [4, 0, 0],
    ],
    np.float32,
)  # fmt: skip


@dataclass(frozen=True)
class Layout:
    """Where a network that reads in a frame looks, and what it says."""

    patch: np.ndarray  # (3, points) Å in the frame
    channels: dict[str, slice]  # the first are `landmarks`
    typical: np.ndarray  # (landmarks, 3) Å in the frame, to which the network adds
    parts: tuple[slice, ...]  # the frames among the landmarks


def lay_out_channels(**widths: int) -> dict[str, slice]:
    ends = np.cumsum(list(widths.values())).tolist()
    return {name: slice(end - widths[name], end) for name, end in zip(widths, ends, strict=True)}


# Per cell. Voxels within a cell are in C order, each with its classes together.
GRID = lay_out_channels(
    ca=VOXELS_PER_CELL,  # logit of a Gaussian peak at each Cα
    landmarks=3 * len(GRID_LANDMARKS),  # Å from the cell's centre, for the nearest residue
    atom_class=VOXELS_PER_CELL * (len(ATOM_CLASSES) + 1),  # logits
    nucleic=1,  # logit that the cell lies in RNA or DNA
    amino_acid=VOXELS_PER_CELL * len(LETTERS),  # logits, given that the voxel is protein
)
GRID_CHANNELS = GRID["amino_acid"].stop
TRACING_CHANNELS = GRID["nucleic"].stop  # a build reads amino acids with the other network

# Per residue frame.
RESIDUE = lay_out_channels(
    landmarks=3 * LANDMARKS,  # Å from TYPICAL_LANDMARKS
    log_error=len(PARTS),  # of the expected distance in Å from the truth, for each of PARTS
    amino_acid=len(LETTERS),  # logits, given that the frame is right
    right=1,  # logit that the frame is a residue's, the right way round
    near_ca=1,  # logit that some Cα is near, whatever its direction
    mirrored=1,  # logit that the map has the wrong hand
    log_resolution=1,  # of the resolution over TYPICAL_RESOLUTION
    nucleic=1,  # logit that the frame lies in RNA or DNA
)
RESIDUE_CHANNELS = RESIDUE["nucleic"].stop
RESIDUE_LAYOUT = Layout(POINTS, RESIDUE, TYPICAL_LANDMARKS, PARTS)
TYPICAL_RESOLUTION = 3.6  # Å
