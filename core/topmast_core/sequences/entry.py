"""One sequence of a file, and whether it is a protein's."""

import re
from typing import NamedTuple

LONGEST_AMBIGUOUS = 40  # letters; no longer protein is spelt like a nucleic acid


class Entry(NamedTuple):
    name: str  # the user's text
    letters: str  # upper case; stops (*) remain only before the end
    stated_nucleic: bool | None = None  # None if the format does not say

    @property
    def is_nucleic(self) -> bool:
        """A, C, G, T and N are amino acids too, so a short record's header has a say."""
        name, letters, stated = self
        if stated is not None:
            return stated
        if len(letters) > LONGEST_AMBIGUOUS:
            if re.search("[EFLPQ]", letters):  # no base has these codes
                return False
            return sum(map(letters.count, "ACGTUN")) >= 0.9 * (len(letters) - letters.count("X"))
        if not set(letters) <= set("ACGTUNIX"):
            return False
        if self.leaves_no_doubt:
            return True
        # Oligonucleotides are far commoner than peptides of these letters, but seldom have N or I.
        return not re.search("(?i)peptide|protein", name) and not set("NI") & set(letters)

    @property
    def leaves_no_doubt(self) -> bool:
        """Whether what is spelt like a nucleic acid can be nothing else."""
        name, letters, stated = self
        says = re.search(r"[DR]NA|(?i:\b[dr]na\b|nucle(ic|otide)|primer|oligo\b)|5'-", name)
        named = bool(says) and "peptide" not in name.lower()
        return bool(stated) or len(letters) > LONGEST_AMBIGUOUS or "U" in letters or named
