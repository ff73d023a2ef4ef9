"""Reading the density in given nucleotide frames, with the nucleotide network."""

import numpy as np

from topmast_core.maps.density import DensityMap
from topmast_core.tracing.nucleotide_readings import NucleotideReadings
from topmast_detector.frame_reading import apply, common_fields
from topmast_detector.nucleotide_network import nucleotide_network
from topmast_detector.nucleotide_outputs import NUCLEOTIDE_LAYOUT, PARTNER, SLOT_POINTS


def read_nucleotides(
    prepared: DensityMap, backbones: np.ndarray, *, carefully: bool = False
) -> NucleotideReadings:
    """Readings of (n, 3, 3) C3′, C4′ and O4′ in Å; `carefully` averages over several views."""
    said = apply(nucleotide_network(), NUCLEOTIDE_LAYOUT, prepared, backbones, carefully=carefully)
    return NucleotideReadings(
        **common_fields(said, letters=said["base"], near_anchor=said["near_anchor"]),
        atoms=said["landmarks"][:, SLOT_POINTS],
        partner=said["landmarks"][:, PARTNER],
        partner_error=np.exp(said["log_error"][:, -1]),
        paired=said["paired"][:, 0],
        dna=said["dna"][:, 0],
        reachable=said["reachable"][:, 0],
    )
