"""From the lines of a sequence, as they were typed or pasted, to its letters."""

import re
from collections.abc import Iterator

import gemmi

from topmast_core.chemistry.amino_acids import NAMES
from topmast_core.errors import InputError
from topmast_core.sequences.entry import Entry

LEAST_CODES = 5  # run together in one case; fewer, as in METSER, are taken for letters
SAMPLE = 30  # letters, which rule out three-letter codes in nearly every record
_RARE_CODES = {"XAA": "X", "XLE": "J", "ASX": "B", "GLX": "Z", "SEC": "U", "PYL": "O", "TER": "*"}
_CODE = re.compile("|".join([*NAMES, *_RARE_CODES]))
_TERMINI = re.compile(r"^\s*(H|H2N|NH2|Ac)-|-(OH|COOH|NH2)\s*$")
_SPACING = re.compile(r"[0-9\s\u200b\ufeff]+")  # position numbers, and what pasting leaves behind
_COMMENT = re.compile(r"^(?:[^\S\n]|\ufeff)*(?:[;#]|//).*", re.MULTILINE)
_STRANGER = re.compile(r"[^A-Za-z*]")
_LABEL = re.compile(r" *([^:]{1,20}: +\S|[A-Z][a-z]{3,}[^:]{0,16}:|\w{1,2}:)")  # "Chain A: MKV"
# Words, which unlike blocks of residues are not ten letters long, above residues in capitals.
_TITLE = re.compile(
    r"\s*+(?=.*[a-z])([A-Z][a-z]{3,20}|(?![A-Za-z]{10} [A-Za-z]{10}\b)[A-Za-z]\w* +\w[\w ]*)"
    r" *\n[\s\d]*[A-Z]{10}"
)


def letter_of(residue_name: str) -> str:
    """A modified residue counts as its parent."""
    return gemmi.find_tabulated_residue(residue_name).one_letter_code.upper().strip() or "X"


def without_comments(text: str) -> str:
    """Their lines stay, empty."""
    return _COMMENT.sub("", text) if any(sign in text for sign in ";#/") else text


def rows_of(body: str) -> list[str]:
    """Each line without its spaces and numbers."""
    return [_SPACING.sub("", line) for line in without_comments(body).split("\n")]


def entries_of(name: str, body: str, file_name: str, first_line: int) -> Iterator[Entry]:
    """One, unless colons part the chains of a complex, as they do for ColabFold."""
    body = without_comments(body)
    chains, line = [], first_line
    if ":" in body:
        _refuse_labels(body, file_name, first_line)
    for part in body.split(":"):
        chains.append(_letters(part, file_name, line).rstrip("*"))
        line += part.count("\n")
    distinct = [letters for letters in dict.fromkeys(chains) if letters] or [""]
    for number, letters in enumerate(distinct, 1):
        yield Entry(f"{name} {number}" if len(distinct) > 1 else name, letters)


def _refuse_labels(body: str, file_name: str, first_line: int) -> None:
    before = ""
    for number, line in enumerate(body.split("\n"), first_line):
        # After a long line, a few letters and a colon are just the end of a wrapped chain.
        if _LABEL.match(line) and (len(before) < SAMPLE or not re.fullmatch("[A-Z:]+ *", line)):
            raise InputError(
                f"{file_name}, line {number}, starts with the label {line.partition(':')[0]!r}; "
                "put it on a line of its own, after a '>'."
            )
        before = line


def _letters(text: str, file_name: str, first_line: int) -> str:
    plain = text.replace("\n", "")
    clean = plain.isascii() and plain.encode().isalpha()  # as most of a proteome is
    letters = (plain if clean else re.sub("[^A-Za-z]+", "", _TERMINI.sub("", text))).upper()
    if _is_in_codes(letters, text):
        return _from_codes(letters, f"{file_name}, from line {first_line},")
    if words := _TITLE.match(text):
        line = first_line + text.count("\n", 0, words.start(1))
        raise InputError(f"{file_name}, line {line}, looks like a title; move it after a '>'.")
    if clean:
        return letters
    rows = rows_of(text)
    for number, row in enumerate(rows, first_line):
        if stranger := _STRANGER.search(row):
            advice = "; give unaligned sequences" if stranger[0] == "-" else ""
            raise InputError(
                f"{file_name}, line {number}, has {stranger[0]!r}, which is not a letter of a "
                f"FASTA sequence{advice}."
            )
    return "".join(rows).upper()


def _is_in_codes(letters: str, text: str) -> bool:
    """Most is enough, so that a misspelt code is found out, and not read as three residues."""
    if any(6 * len(_CODE.findall(some)) <= len(some) for some in (letters[:SAMPLE], letters)):
        return False
    codes, words = _CODE.findall(letters), re.findall("[A-Z][a-z]+|[A-Z]+|[a-z]+", text)
    set_apart = sum(len(word) == 3 for word in words) >= max(len(codes), 2)
    return set_apart or (len(codes) >= LEAST_CODES and len(set(codes)) > 1)


def _from_codes(letters: str, place: str) -> str:
    codes = re.findall(".{1,3}", letters)
    for number, code in enumerate(codes, 1):
        if code not in _RARE_CODES and not gemmi.find_tabulated_residue(code).is_amino_acid():
            raise InputError(
                f"{place} is in three-letter codes, but its residue {number}, {code.title()!r}, "
                "is not one."
            )
    return "".join(_RARE_CODES.get(code) or letter_of(code) for code in codes)
