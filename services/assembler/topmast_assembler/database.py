"""A proteome, or any large set of proteins that a map may hold."""

from topmast_core.errors import InputError
from topmast_core.files.source_file import SourceFile
from topmast_core.record import Record
from topmast_core.sequences.formats import read_entries

MAX_MEGABYTES = 200  # decompressed
LONGEST_PROTEIN = 100_000  # residues, which is HMMER's limit


class Database(Record):
    """Each distinct sequence once, under its first name."""

    names: tuple[str, ...]
    sequences: tuple[str, ...]


def load_database(file: SourceFile) -> Database:
    """Proteomes that were translated from a genome have empty records and stops, which pass."""
    names: dict[str, str] = {}
    for entry in read_entries(file, MAX_MEGABYTES):
        if not entry.letters or entry.is_nucleic:
            continue
        if len(entry.letters) > LONGEST_PROTEIN:
            raise InputError(f"'{entry.name}' in {file.name} is past {LONGEST_PROTEIN:,} residues.")
        names.setdefault(entry.letters.replace("*", "X"), entry.name)
    if not names:
        raise InputError(f"{file.name} holds no protein sequence.")
    return Database(names=tuple(names.values()), sequences=tuple(names))
