"""Telling a sequence file's format from what it holds."""

import re
from collections.abc import Iterator

from topmast_core.errors import InputError
from topmast_core.files.source_file import SourceFile
from topmast_core.files.text_files import read_text
from topmast_core.sequences.alphafold import alphafold_entries
from topmast_core.sequences.entry import Entry
from topmast_core.sequences.fasta import HEADER, fasta_entries
from topmast_core.sequences.flat_files import flat_file_entries
from topmast_core.sequences.headerless import headerless_entries
from topmast_core.sequences.structures import structure_entries

# Atoms or alignments take up most of these files, so they may be larger.
BULKY = re.compile(r"\.(pdb\d*|ent|cif|mmcif|json)(\.gz)?$", re.IGNORECASE)
BULKY_MEGABYTES = 1000
READERS = {  # by how the text starts, after any comments; the first that matches
    r"[\[{]": alphafold_entries,
    r"LOCUS {2}|ID {3}": flat_file_entries,
    r"(?i:data_)\S*\s+(_|#|loop_)": structure_entries,
    r"(?:(?!SEQRES|ATOM|HETATM)[^>\n].*\n|\n)*+(SEQRES|ATOM|HETATM) *\d": structure_entries,
    rf">|(?s:.*?)(?m:{HEADER})": fasta_entries,
}
UNREAD = {
    r"CLUSTAL|MUSCLE \(|# STOCKHOLM|#NEXUS|PileUp|!!AA_MULTIPLE|#[\d,]+\t\d": "an alignment",
    r"@.*\n.*\n\+": "a FASTQ file of reads",
    r"(version:.*\s+)?sequences:\s": "YAML",
    r"[^>#;\n].*[,;\t]\W?(?i:seq(uence)?)\W?([,;\t].*)?\n": "a table",
}
COMMENTS = r"(?:\s+|#.*)*+"


def read_entries(file: SourceFile, megabytes: int) -> Iterator[Entry]:
    """The sequences of proteins and nucleic acids, in their order in the file."""
    text = read_text(
        file.path, file.name, BULKY_MEGABYTES if BULKY.search(file.name) else megabytes
    )
    for start, kind in UNREAD.items():
        if re.match(rf"\s*+(?:{start})", text):
            raise InputError(f"{file.name} is {kind}; give the sequences, unaligned, as FASTA.")
    readers = (read for start, read in READERS.items() if re.match(f"{COMMENTS}(?:{start})", text))
    return next(readers, headerless_entries)(text, file.name)
