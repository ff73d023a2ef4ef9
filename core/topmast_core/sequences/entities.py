"""The sequences of a job, and reading them from a file."""

from typing import TypedDict

import numpy as np

from topmast_core.chemistry.polymer import OfPolymer, Polymer, PolymerName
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
    """Each distinct sequence once. How many copies there are is for the map to say."""

    entities: tuple[PolymerEntity, ...]

    def are(self, polymer: Polymer) -> np.ndarray:
        """(proteins,) whether each is of that polymer."""
        return np.array([entity.polymer is polymer for entity in self.entities], bool)

    def facts(self) -> SequenceFacts:
        return {"proteins": len(self.entities)}


def no_sequences() -> Sequences:
    return Sequences(entities=())


def read_sequences(file: SourceFile, *, polymer: PolymerName = "protein") -> Sequences:
    """One polymer's sequences in a file, in their order there. The file may have only the other."""
    found: dict[tuple[PolymerName, str], str] = {}
    for entry in read_entries(file, MAX_MEGABYTES):
        name, letters = entry.name, entry.letters
        if not letters:
            raise InputError(f"{file.name} has no sequence under the header '{name}'.")
        if "*" in letters:
            raise InputError(f"{file.name} has a stop (*) inside the sequence of '{name}'.")
        if set(letters) == {"X"}:
            if polymer == "protein":
                give_notice(f"'{name}' has only unknown residues, and is set aside.")
            continue
        found.setdefault(("nucleic acid" if entry.is_nucleic else "protein", letters), name)
        if entry.is_nucleic and not entry.leaves_no_doubt and polymer == "protein":
            give_notice(f"'{name}' is taken for DNA; if it is a peptide, say so in its header.")
    if not found:
        raise InputError(f"{file.name} holds no sequence.")
    if sum(len(letters) for _, letters in found) > MAX_RESIDUES:
        raise InputError(
            f"{file.name} holds more than the limit of {MAX_RESIDUES:,} residues; "
            "give a proteome with --database."
        )
    return Sequences(
        entities=tuple(
            PolymerEntity(
                name=name, letters=letters, polymer_name=polymer,
                deoxy=polymer != "protein" and "T" in letters and "U" not in letters,
            )
            for (kind, letters), name in found.items()
            if kind == polymer
        )
    )  # fmt: skip
