"""The twenty amino acids: their codes, atoms and natural frequencies."""

import numpy as np

LETTERS = "ACDEFGHIKLMNPQRSTVWY"
UNKNOWN = len(LETTERS)  # the code of X and of every other rare letter
GLYCINE = LETTERS.index("G")
PROLINE = LETTERS.index("P")

_SIDE_CHAINS = {
    "ALA": "CB",
    "CYS": "CB SG",
    "ASP": "CB CG OD1 OD2",
    "GLU": "CB CG CD OE1 OE2",
    "PHE": "CB CG CD1 CD2 CE1 CE2 CZ",
    "GLY": "",
    "HIS": "CB CG ND1 CD2 CE1 NE2",
    "ILE": "CB CG1 CG2 CD1",
    "LYS": "CB CG CD CE NZ",
    "LEU": "CB CG CD1 CD2",
    "MET": "CB CG SD CE",
    "ASN": "CB CG OD1 ND2",
    "PRO": "CB CG CD",
    "GLN": "CB CG CD OE1 NE2",
    "ARG": "CB CG CD NE CZ NH1 NH2",
    "SER": "CB OG",
    "THR": "CB OG1 CG2",
    "VAL": "CB CG1 CG2",
    "TRP": "CB CG CD1 CD2 NE1 CE2 CE3 CZ2 CZ3 CH2",
    "TYR": "CB CG CD1 CD2 CE1 CE2 CZ OH",
    "UNK": "CB",
}
NAMES = tuple(_SIDE_CHAINS)  # by code

# A residue's heavy atoms fill up to 14 slots, in AlphaFold's "atom14" order.
SLOTS = 14
N, CA, C, O, CB = range(5)  # noqa: E741
ATOM_NAMES = tuple(("N", "CA", "C", "O", *side.split()) for side in _SIDE_CHAINS.values())

# (20,) share of each amino acid among the residues of the training structures.
FREQUENCIES = np.array(
    [0.081, 0.013, 0.057, 0.067, 0.042, 0.072, 0.022, 0.060, 0.058, 0.097,
     0.022, 0.042, 0.044, 0.038, 0.051, 0.060, 0.055, 0.072, 0.014, 0.035]
)  # fmt: skip
