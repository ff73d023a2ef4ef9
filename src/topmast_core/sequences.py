"""The protein sequences of a job, and reading them from FASTA."""

import re
from typing import TypedDict

import numpy as np

from topmast_core.amino_acids import encode
from topmast_core.errors import InputError
from topmast_core.fasta import read_records
from topmast_core.record import Record
from topmast_core.source_file import SourceFile
from topmast_core.stage import give_notice

MAX_MEGABYTES = 10
MAX_RESIDUES = 200_000  # over the distinct sequences
LONGEST_AMBIGUOUS = 40  # letters; no longer protein is spelt like a nucleic acid


class Protein(Record):
    name: str  # the FASTA header: the user's text
    letters: str  # upper case
    given: bool = True  # by the user; otherwise the letters are guesses, or X

    @property
    def codes(self) -> np.ndarray:
        return encode(self.letters)


class SequenceFacts(TypedDict):
    proteins: int


class Sequences(Record):
    """Each distinct protein once. How many copies there are is for the map to say."""

    proteins: tuple[Protein, ...]

    def facts(self) -> SequenceFacts:
        return {"proteins": len(self.proteins)}


def no_sequences() -> Sequences:
    return Sequences(proteins=())


def read_sequences(file: SourceFile) -> Sequences:
    """The proteins in a FASTA file, in their order there."""
    names: dict[str, str] = {}
    for name, letters in read_records(file, MAX_MEGABYTES):
        if not letters:
            raise InputError(f"{file.name} has no sequence under the header '{name}'.")
        if "*" in letters:
            raise InputError(f"{file.name} has a stop (*) inside the sequence of '{name}'.")
        if set(letters) == {"X"}:
            give_notice(f"'{name}' has only unknown residues, and is set aside.")
        elif is_nucleic(name, letters):
            doubt = "; if it is a peptide, say 'peptide' in its header"
            plain = len(letters) > LONGEST_AMBIGUOUS or "U" in letters or _says_nucleic(name)
            give_notice(f"'{name}' is RNA or DNA, and is set aside{'' if plain else doubt}.")
        else:
            names.setdefault(letters, name)
    if not names:
        raise InputError(f"{file.name} holds no protein sequence.")
    if sum(map(len, names)) > MAX_RESIDUES:
        raise InputError(
            f"{file.name} holds more than the limit of {MAX_RESIDUES:,} residues; "
            "give a proteome with --database."
        )
    return Sequences(proteins=tuple(Protein(name=n, letters=s) for s, n in names.items()))


def is_nucleic(name: str, letters: str) -> bool:
    """A, C, G, T and N are amino acids too, so a short record's header has a say."""
    if len(letters) > LONGEST_AMBIGUOUS:
        bases = sum(map(letters.count, "ACGTUN"))
        only_in_protein = set("EFLPQ") & set(letters)  # no base has these codes
        return bases >= 0.9 * (len(letters) - letters.count("X")) and not only_in_protein
    if not set(letters) <= set("ACGTUNIX"):
        return False
    if "U" in letters or _says_nucleic(name):
        return True
    # Oligonucleotides are far commoner than peptides of these letters, but seldom have N or I.
    return not re.search("peptide|protein", name, re.IGNORECASE) and not set("NI") & set(letters)


def _says_nucleic(name: str) -> bool:
    says = re.search(r"[DR]NA|(?i:\b[dr]na\b|nucle(ic|otide)|primer|oligo\b)|5'-", name)
    return bool(says) and "peptide" not in name.lower()
