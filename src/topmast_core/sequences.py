"""The protein sequences of a job, and reading them from FASTA."""

import re
from pathlib import Path

import gemmi
import numpy as np

from topmast_core.amino_acids import encode
from topmast_core.errors import InputError
from topmast_core.record import Facts, Record
from topmast_core.source_file import SourceFile
from topmast_core.stage import give_notice

MAX_FILE_BYTES = 10_000_000
MAX_RESIDUES = 200_000  # over the distinct sequences


class Protein(Record):
    name: str  # the FASTA header: the user's text
    letters: str  # upper case
    given: bool = True  # by the user; otherwise the letters are guesses, or X

    @property
    def codes(self) -> np.ndarray:
        return encode(self.letters)


class Sequences(Record):
    """Each distinct protein once. How many copies there are is for the map to say."""

    proteins: tuple[Protein, ...]

    def facts(self) -> Facts:
        return {"proteins": len(self.proteins)}


def no_sequences() -> Sequences:
    return Sequences(proteins=())


def read_sequences(file: SourceFile) -> Sequences:
    """The proteins in a FASTA file, in their order there."""
    if file.path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{file.name} is over 10 MB, too large to be a map's FASTA file.")
    try:
        records = gemmi.read_pir_or_fasta(_tidy(file.path.read_text("utf-8-sig"), file.name))
    except UnicodeDecodeError as error:
        raise InputError(f"{file.name} is not a FASTA file: it is not UTF-8 text.") from error
    except RuntimeError as error:
        raise InputError(f"{file.name} is not a FASTA file: {error}.") from error
    names: dict[str, str] = {}
    for record in records:
        name, letters = record.header.strip(), record.seq.upper()
        if not letters:
            raise InputError(f"{file.name} has no sequence under the header '{name}'.")
        if not letters.isalpha():
            raise InputError(f"{file.name} has gaps in '{name}'; give unaligned sequences.")
        if re.fullmatch("[ACGTUNIX]+", letters):
            give_notice(f"'{name}' is RNA, DNA or unknown, and is set aside.")
        else:
            names.setdefault(letters, name)
    if not names:
        raise InputError(f"{file.name} holds no protein sequence.")
    if sum(map(len, names)) > MAX_RESIDUES:
        raise InputError(f"{file.name} holds more than the limit of {MAX_RESIDUES:,} residues.")
    return Sequences(proteins=tuple(Protein(name=n, letters=s) for s, n in names.items()))


def _tidy(text: str, file_name: str) -> str:
    """FASTA as gemmi wants it: a header first, and no comments, numbers or final stops."""
    lines = [line.strip() for line in text.splitlines()]
    lines = [line for line in lines if line and not line.startswith(";")]
    if lines and not lines[0].startswith(">"):
        lines.insert(0, f">{Path(file_name).stem}")
    # The space keeps a header such as ">P1;..." from being read as PIR.
    lines = [f"> {ln[1:]}" if ln[0] == ">" else re.sub(r"[\d\s]", "", ln) for ln in lines]
    text = re.sub(r"\*\n*(?=\n>|\Z)", "", "\n".join(lines))
    if re.search(r"^[^>].*\*|^\*", text, re.MULTILINE):
        raise RuntimeError("a sequence has a stop (*) before its end")
    return (text or ">\nX") + "\n"
