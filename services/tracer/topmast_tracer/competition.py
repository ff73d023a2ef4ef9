"""Where both networks see their own polymer, the surer one has the density."""

import numpy as np
from scipy.spatial import KDTree

from topmast_core.chemistry.polymer import TRACED
from topmast_core.tracing.nucleotide_readings import NucleotideReadings
from topmast_core.tracing.readings import Readings
from topmast_tracer.graph import NUCLEIC

OVERLAP = 2.0  # Å from a Cα to a nucleotide's traced atom
SURE = 2.0  # log odds, from which an amino acid can hold its place


def yield_to_protein(nucleotides: NucleotideReadings, amino_acids: Readings) -> NucleotideReadings:
    """The candidate nucleotides that no likelier amino acid overlaps.

    The protein in turn keeps clear of the nucleic acid that is built from these.
    """
    rivals = amino_acids.select(
        "residues", (amino_acids.right > SURE) & (amino_acids.nucleic < NUCLEIC)
    )
    atoms = nucleotides.landmarks[:, TRACED]
    near = KDTree(atoms.reshape(-1, 3)).sparse_distance_matrix(
        KDTree(rivals.anchors), OVERLAP, output_type="ndarray"
    )
    rows = near["i"] // atoms.shape[1]
    beaten = rows[rivals.right[near["j"]] > nucleotides.right[rows]]
    return nucleotides.select("residues", ~np.isin(np.arange(len(atoms)), beaten))
