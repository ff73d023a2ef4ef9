import gzip
from contextlib import suppress
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from topmast_assembler.database import load_database
from topmast_core.amino_acids import LETTERS
from topmast_core.errors import InputError
from topmast_core.sequences import read_sequences
from topmast_core.source_file import SourceFile
from topmast_core.stage import listening


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("séquences à lire")

    def save(content, name="my protein.fasta"):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return SourceFile.at(folder / name)

    return save


def records(file):
    return [(protein.name, protein.letters) for protein in read_sequences(file).proteins]


names = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=30)
proteins = st.text(LETTERS + "XBZUOJ", max_size=90).map(lambda letters: f"ME{letters}")


@given(
    entries=st.lists(st.tuples(names, proteins), min_size=1, unique_by=lambda entry: entry[1]),
    width=st.integers(1, 80),
    end=st.sampled_from(["\n", "\r\n", "\r", "\n\n", " \n"]),
    case=st.sampled_from([str.upper, str.lower]),
    mark=st.sampled_from(["", "\ufeff"]),
    line=st.sampled_from(["{1}", "  {0} {1}", "{1}\t{0}", "\u00a0{1}"]),
    stop=st.sampled_from(["", "*"]),
)
def test_the_layout_does_not_matter(saved, entries, width, end, case, mark, line, stop):
    lines = []
    for name, letters in entries:
        body = case(letters) + stop
        lines.append(f"{mark}>{name}")  # as when several files are joined
        lines += [line.format(n + 1, body[n : n + width]) for n in range(0, len(body), width)]
    file = saved(end.join(lines))
    database = load_database(file)
    assert records(file) == entries == list(zip(database.names, database.sequences, strict=True))


@given(st.binary(max_size=60) | st.text(">;*-\n ACGMK1é\0", max_size=60))
def test_anything_gives_letters_or_a_refusal(saved, content):
    with suppress(InputError):
        for _, letters in records(saved(content)):
            assert letters.isascii() and letters.isalpha() and letters.isupper()


def test_no_header_repeated_headers_and_repeated_chains(saved):
    assert records(saved("; a note\nmkvl\nee\n")) == [("my protein", "MKVLEE")]
    assert records(saved(">A\nMKV\n>A\nMEE\n>B\nMKV\n")) == [("A", "MKV"), ("A", "MEE")]


def test_downloads_from_rcsb_and_uniprot(saved):
    rcsb = "1ABC_1|Chains A, B[auth C]|DNA polymerase|Escherichia coli (562)"
    primer = "1ABC_2|Chain P|DNA (5'-D(*GP*AP*TP*C)-3')|synthetic construct (32630)"
    assert records(saved(f">{rcsb}\nMKVLXE\n>{primer}\nGATC\n")) == [(rcsb, "MKVLXE")]
    uniprot = "sp|P69905|HBA_HUMAN Hemoglobin subunit alpha OS=Homo sapiens OX=9606 GN=HBA1"
    packed = saved(gzip.compress(f">{uniprot}\nMVLSPADK\nTNVKAAWG\n".encode()), "a.fasta.gz")
    assert records(packed) == [(uniprot, "MVLSPADKTNVKAAWG")]


@pytest.mark.parametrize(
    ("name", "letters", "notice"),
    [
        ("guide", "GUUCGAAU", "is RNA or DNA, and is set aside."),
        ("protein-coding gene", "ATGGCN" * 20, "is RNA or DNA, and is set aside."),
        ("sgRNA", "NNNNGATC", "is RNA or DNA, and is set aside."),
        ("B", "GATTACA", "if it is a peptide, say 'peptide' in its header"),
        ("B", "XXXXXXXX", "only unknown residues"),
        ("silk peptide", "GAGAGAGA", None),
        ("DNA-binding peptide", "AATGCA", None),
        ("amylin segment", "NNTGAC", None),
        ("collagen", "GPAGAT" * 20, None),
    ],
)
def test_nucleic_acid_is_set_aside_but_not_a_peptide(saved, name, letters, notice):
    notices = []
    with listening(SimpleNamespace(notice=notices.append)):
        found = records(saved(f">A\nMKVLE\n>{name}\n{letters}\n"))
    assert found[1:] == ([] if notice else [(name, letters)])
    assert [notice in text for text in notices] == ([True] if notice else [])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no protein"),
        (">guide\nGUUC\n", "no protein"),
        (">A\n>B\nMKV\n", "no sequence under the header 'A'"),
        (">A\nMKV*LE\n", "stop"),
        (">A\nMKV\n>B\nMK\nL--E\n", "line 5, has '-'.*unaligned"),
        (">A\nMKV>B\nMEE\n", "line 2, has '>'"),
        ("My constructs\n>A\nMKV\n", "text before its first header"),
        ("ATOM      1  N   MET A   1      27.340  24.430\n", "line 1, has '.'"),
        (">A\nMKV\n".encode("utf-16"), "not UTF-8"),
        (">A\n" + "MKVL" * 50_001, "--database"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_ambiguous_is_refused_with_the_cause(saved, content, cause):
    with pytest.raises(InputError, match=cause):
        records(saved(content))


def test_gzip_is_known_by_the_name_in_any_case_and_its_faults_are_named(saved):
    packed = gzip.compress(b">A\nMKVLE\n")
    assert records(saved(packed, "A.FASTA.GZ")) == [("A", "MKVLE")]
    for content in (packed[:-12], b">A\nMKVLE\n"):
        with pytest.raises(InputError, match="cut short, damaged or not gzipped"):
            records(saved(content, "a.fasta.gz"))


def test_a_database_may_have_stops_and_empty_records(saved):
    assert load_database(saved(">a\nMK*VE*\n>b\n>c\nGATTACA\n")).sequences == ("MKXVE",)
