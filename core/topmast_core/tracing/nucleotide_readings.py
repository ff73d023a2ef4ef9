"""What the detector tells the other services of nucleotides, beyond what it says of any residue."""

from typing import Annotated

import numpy as np

from topmast_core.chemistry.polymer import NUCLEIC_ACID, PolymerName
from topmast_core.record import Shape
from topmast_core.tracing.readings import Readings

# The 32 atoms that are located, by code. Purines and pyrimidines have places of their own, so that
# one reading gives either, whichever the sequence turns out to ask for.
_SUGAR_PHOSPHATE = "C3' C4' O4' P OP1 OP2 O5' C5' O3' C2' O2' C1' "
_BASES = (
    "N9 C8 N7 C5 C6 N6 N1 C2 N3 C4 -  -  -  -  -  -  -  -  -  - ",
    "-  -  -  -  -  -  -  -  -  -  -  N1 C2 O2 N3 C4 N4 C5 C6 - ",
    "N9 C8 N7 C5 C6 O6 N1 C2 N3 C4 N2 -  -  -  -  -  -  -  -  - ",
    "-  -  -  -  -  -  -  -  -  -  -  N1 C2 O2 N3 C4 O4 C5 C6 C7",
    "-  -  -  -  -  -  -  -  -  -  -  -  -  -  -  -  -  -  -  - ",
)
LOCATED_NAMES = tuple(tuple((_SUGAR_PHOSPHATE + base).split()) for base in _BASES)

# (codes, slots) which of those fills each of the polymer's slots, or -1.
_LOCATED = np.array(
    [
        [located.index(name) for name in names] + [-1] * (NUCLEIC_ACID.slots - len(names))
        for names, located in zip(NUCLEIC_ACID.atom_names, LOCATED_NAMES, strict=True)
    ]
)


def in_slots(located: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """(residues, slots, 3) from (residues, 32, 3) atoms of `LOCATED_NAMES`."""
    places = _LOCATED[codes, :, None]
    return np.where(places < 0, np.nan, np.take_along_axis(located, places, axis=1))


class NucleotideReadings(Readings):
    """What the nucleotide network makes of the density in each of some frames."""

    polymer_name: PolymerName = "nucleic acid"
    atoms: Annotated[np.ndarray, Shape("residues 32 3")]  # Å; see LOCATED_NAMES
    partner: Annotated[np.ndarray, Shape("residues 3 3")]  # Å, its frame atoms if there is one
    partner_error: Annotated[np.ndarray, Shape("residues")]  # expected, in Å
    paired: Annotated[np.ndarray, Shape("residues")]  # log odds of a Watson-Crick or G·U partner
    dna: Annotated[np.ndarray, Shape("residues")]  # log odds against RNA
    reachable: Annotated[np.ndarray, Shape("residues")]  # log odds that the frame can be corrected

    def atoms_as(self, codes: np.ndarray) -> np.ndarray:
        """(residues, slots, 3) Å in the polymer's slots, were the bases these; NaN in the rest.

        O2′ and thymine's C7 are both given. Bonds are of no set length.
        """
        return in_slots(self.atoms, codes)
