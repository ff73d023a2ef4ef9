"""The protein sequences of a job, and reading them from a file."""

from typing import TypedDict

import numpy as np

from topmast_core.chemistry.polymer import OfPolymer, Polymer
from topmast_core.errors import InputError
from topmast_core.files.source_file import SourceFile
from topmast_core.record import Record
from topmast_core.sequences.formats import read_entries
from topmast_core.stage import give_notice

MAX_MEGABYTES = 10
MAX_RESIDUES = 200_000  # over the distinct sequences


class PolymerEntity(OfPolymer):
    """One sequence, of which the map may hold several molecules."""

    name: str  # the FASTA header: the user's text
    letters: str  # upper case
    given: bool = True  # by the user; otherwise the letters are guesses, or unknown
    deoxy: bool = False  # DNA, not RNA

    @property
    def codes(self) -> np.ndarray:
        return self.polymer.encode(self.letters)

    @property
    def components(self) -> tuple[str, ...]:
        """By code, what its residues are called in the chemical component dictionary."""
        return self.polymer.deoxy_components if self.deoxy else self.polymer.components


class SequenceFacts(TypedDict):
    proteins: int


class Sequences(Record):
    """Each distinct protein once. How many copies there are is for the map to say."""

    entities: tuple[PolymerEntity, ...]

    def are(self, polymer: Polymer) -> np.ndarray:
        """(proteins,) whether each is of that polymer."""
        return np.array([entity.polymer is polymer for entity in self.entities], bool)

    def facts(self) -> SequenceFacts:
        return {"proteins": len(self.entities)}


def no_sequences() -> Sequences:
    return Sequences(entities=())


def read_sequences(file: SourceFile) -> Sequences:
    """The proteins in a sequence file, in their order there."""
    names: dict[str, str] = {}
    others = ""
    for entry in read_entries(file, MAX_MEGABYTES):
        name, letters = entry.name, entry.letters
        if not letters:
            raise InputError(f"{file.name} has no sequence under the header '{name}'.")
        if "*" in letters:
            raise InputError(f"{file.name} has a stop (*) inside the sequence of '{name}'.")
        if set(letters) == {"X"}:
            give_notice(f"'{name}' has only unknown residues, and is set aside.")
        elif entry.is_nucleic:
            others = ", only RNA or DNA"
            doubt = "; if it is a peptide, say 'peptide' in its header"
            doubt = "" if entry.leaves_no_doubt else doubt
            give_notice(f"'{name}' is RNA or DNA, and is set aside{doubt}.")
        else:
            names.setdefault(letters, name)
    if not names:
        raise InputError(f"{file.name} holds no protein sequence{others}.")
    if sum(map(len, names)) > MAX_RESIDUES:
        raise InputError(
            f"{file.name} holds more than the limit of {MAX_RESIDUES:,} residues; "
            "give a proteome with --database."
        )
    return Sequences(entities=tuple(PolymerEntity(name=n, letters=s) for s, n in names.items()))
