import gzip
import json
from contextlib import suppress
from random import Random
from types import SimpleNamespace

import gemmi
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import EXAMPLE

from topmast.pipelines.neighbours import nearest_fasta
from topmast_assembler.database import load_database
from topmast_core.chemistry.amino_acids import LETTERS
from topmast_core.errors import InputError
from topmast_core.files.source_file import SourceFile
from topmast_core.sequences.entities import read_sequences
from topmast_core.stage import listening

ALPHA, BETA = ("".join(Random(n).choices(LETTERS, k=n)) for n in (141, 146))


def wrapped(letters, line="{row}\n", width=60):
    rows = {n: letters[n : n + width] for n in range(0, len(letters), width)}
    return "".join(line.format(row=r, first=n + 1, last=n + len(r)) for n, r in rows.items())


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("séquences à lire")

    def save(content, name="my protein.fasta"):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return SourceFile.at(folder / name)

    return save


def records(file):
    return [(entity.name, entity.letters) for entity in read_sequences(file).entities]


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


@given(st.binary(max_size=60) | st.text(">;*-:{[\n ACGMK1é\0", max_size=60))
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
    ("name", "letters", "kind", "notice"),
    [
        ("guide", "GUUCGAAU", "RNA", None),
        ("protein-coding gene", "ATGGCN" * 20, "DNA", None),
        ("sgRNA", "NNNNGAUC", "RNA", None),
        ("B", "GATTACA", "DNA", "if it is a peptide, say so in its header"),
        ("B", "XXXXXXXX", None, "only unknown residues"),
        ("silk peptide", "GAGAGAGA", "protein", None),
        ("DNA-binding peptide", "AATGCA", "protein", None),
        ("amylin segment", "NNTGAC", "protein", None),
        ("collagen", "GPAGAT" * 20, "protein", None),
    ],
)
def test_nucleic_acids_are_told_from_peptides(saved, name, letters, kind, notice):
    notices, file = [], saved(f">A\nMKVLE\n>{name}\n{letters}\n")
    with listening(SimpleNamespace(notice=notices.append)):
        found, nucleic = records(file), read_sequences(file, polymer="nucleic acid").entities
    assert found[1:] == ([(name, letters)] if kind == "protein" else [])
    strands = [(each.letters, "DNA" if each.deoxy else "RNA") for each in nucleic]
    assert strands == ([(letters, kind)] if kind in ("RNA", "DNA") else [])
    assert [notice in text for text in notices] == ([True] if notice else [])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no sequence"),
        (">A\n>B\nMKV\n", "no sequence under the header 'A'"),
        (">A\nMKV*LE\n", "stop"),
        (">A\nMKV\n>B\nMK\nL--E\n", "line 5, has '-'.*unaligned"),
        (">A\nMKV>B\nMEE\n", "line 2, has '>'"),
        ("My constructs\n>A\nMKV\n", "text before its first header"),
        ("ATOM      1  N   MET A   1      27.340  24.430\n", "damaged PDB"),
        ("{\\rtf1\\ansi >A\\par MKV}", "RTF"),
        (b"PK\x03\x04\x14\0word/document.xml", "docx"),
        (b"%PDF-1.7", "PDF"),
        ("<!DOCTYPE html><title>Log in</title>", "web page"),
        (bytes(range(256)), "not a text file"),
        ("CLUSTAL W\n\nA MKVLE\nB MKVLD\n", "alignment"),
        ("id,sequence\nA,MKVLE\n", "table"),
        ('{"status": "completed"}', "not AlphaFold 3's input"),
        ('{"sequences": [', "not valid JSON"),
        (">A\nMet Lys Vla Leu Glu\n", "residue 3, 'Vla'"),
        (">A\nMetLysValLeGluGlyHis\n", "residue 4, 'Leg'"),
        (f"Chain A: {ALPHA}\nChain B: {BETA}\n", "line 1, starts with the label 'Chain A'"),
        (f">complex\n{ALPHA}\nB: {BETA}\n", "line 3, starts with the label 'B'"),
        (f"My protein\n\n{ALPHA}\n", "line 1, looks like a title"),
        (f">A\nHemoglobin alpha chain\n{ALPHA}\n", "line 2, looks like a title"),
        (f">P1;A\n\nHemoglobin\n{ALPHA}*\n", "line 3, looks like a title"),
        (f"The alpha chain of human hemoglobin as it was cloned\n{ALPHA}\n", "like a title"),
        (f"#141,146\t1,1\n>101\t102\n{ALPHA}{BETA}\n", "alignment"),
        (f"GFP\n{ALPHA}\n", "line 1, looks like a title"),
        (wrapped(ALPHA[:120]) + "\n" + wrapped(BETA), "line 4, may start a sequence or go on"),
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


@given(name=st.text("üÅé’µ€ -|aB1", min_size=1).map(lambda name: f"<{name}>"), lead=st.booleans())
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_the_encoding_does_not_matter_however_short_the_file(saved, encoding, name, lead):
    content = ("\r\n" * lead + f">{name}\r\nMKV\r\n").encode(encoding)
    assert records(saved(content)) == [(name, "MKV")]


def in_codes(letters, between, case=str.title):
    names = gemmi.expand_one_letter_sequence(letters, gemmi.ResidueKind.AA)
    return between.join(map(case, names))


def ruled(letters):
    """As ExPASy shows it."""
    text = ""
    for start in range(0, len(letters), 60):
        row = letters[start : start + 60]
        text += "".join(f"{n:10} " for n in range(start + 10, start + len(row) + 1, 10))
        text += f"\n{wrapped(row, '{row} ', 10)}\n\n"
    return text


def as_in_a_patent(letters):
    text = ""
    for start in range(0, len(letters), 16):
        row = letters[start : start + 16]
        numbers = [n for n in range(start + 1, start + len(row) + 1) if n == 1 or n % 5 == 0]
        text += f"{in_codes(row, ' ')}\n{'    '.join(map(str, numbers))}\n\n"
    return text


def each(write):
    return "".join(map(write, (ALPHA, BETA)))


PROGRAM_JOB = {
    "name": "pair",
    "sequences": [
        {"protein": {"id": ["A", "C"], "sequence": ALPHA, "unpairedMsa": ">query\nMKV\n"}},
        {"rna": {"id": "R", "sequence": "GACN"}},
        {"ligand": {"id": "L", "ccdCodes": ["HEM"]}},
        {"protein": {"id": "B", "sequence": BETA}},
    ],
    "dialect": "alphafold3",
}
SERVER_JOB = {
    "name": "pair",
    "sequences": [
        {"proteinChain": {"sequence": ALPHA, "count": 2}},
        {"dnaSequence": {"sequence": "GATTACA", "count": 1}},
        {"proteinChain": {"sequence": BETA, "count": 2}},
        {"ion": {"ion": "MG", "count": 1}},
    ],
}
PAIRS = {
    "PIR": each(lambda s: f">P1;name\nHemoglobin - human\n{wrapped(s)}*\nC;a comment\n"),
    "PIR, title in capitals": each(lambda s: f">P1;name\nHEMOGLOBIN\n{wrapped(s)}*\n"),
    "PIR, blank title": each(lambda s: f">P1;name\n\n{wrapped(s, width=20)}*\n"),
    "PIR, no title": each(lambda s: f">P1;name\n{wrapped(s)}*\n"),
    "MODELLER": f"C; a note\n>P1;name\nsequence:name:::::::0.00: 0.00\n{ALPHA}/{BETA}*\n",
    "codes": each(lambda s: f">name\n{in_codes(s, ' ')}\n"),
    "codes, wrapped": each(lambda s: wrapped(in_codes(s, " ", str.upper), width=52) + "\n"),
    "codes, hyphens": each(lambda s: f">name\nH-{in_codes(s, '-')}-OH\n"),
    "codes, run together": each(lambda s: f">name\n{wrapped(in_codes(s, '', str.upper))}"),
    "codes, as EMBOSS": each(lambda s: f">name\n{wrapped(in_codes(s, '') + 'Ter')}"),
    "blank line": f"{ALPHA}\n\n{BETA}",
    "blank line, wrapped": each(lambda s: f"\n{wrapped(s)} \n"),
    "double spacing": each(lambda s: wrapped(s, "{row}\n\n")),
    "numbers before": each(lambda s: wrapped(s.lower(), "{first:9} {row}\n\n", 47)),
    "numbers after": each(lambda s: wrapped(s, "{row} {last}\n\n")),
    "ruler": each(ruled),
    "patent": each(as_in_a_patent),
    "PIR, with DNA": each(lambda s: f">DL;probe\nprobe\nGANTC*\n>P1;name\ntitle\n{s}*\n"),
    "ColabFold": f">pair\n{wrapped(f'{ALPHA}:{ALPHA}:{BETA}', width=70)}",
    "ColabFold, bare": f"{ALPHA}:\n{BETA}\n",
    "Boltz": f">A|protein\n{ALPHA}\n>L|ccd\nHEM\n>S|smiles\nC(=O)O\n>B|protein\n{BETA}\n",
    "AlphaFold 3": json.dumps(PROGRAM_JOB, indent=2),
    "AlphaFold Server": json.dumps([SERVER_JOB]),
    "GenPept": each(
        lambda s: f"LOCUS       NP_1  9 aa\nDEFINITION  a.\nORIGIN\n{wrapped(s.lower())}//\n\n"
    ),
    "UniProt": each(lambda s: f"ID   HB_HUMAN  Reviewed;\nSQ   SEQUENCE  9 AA;\n     {s}\n//\n"),
    "SEQRES": "".join(
        wrapped(in_codes(s, " ", str.upper), f"SEQRES   1 {chain}  {len(s)}  {{row}}\n", 52)
        for chain, s in {"A": ALPHA, "B": BETA}.items()
    ),
}


@pytest.mark.parametrize("form", PAIRS)
def test_every_format_gives_the_same_proteins_and_database(saved, form):
    file = saved(PAIRS[form], "no suffix")
    assert [letters for _, letters in records(file)] == [ALPHA, BETA]
    assert load_database(file).sequences == (ALPHA, BETA)


@pytest.mark.parametrize("letters", ["METSER", "ALA" * 9, "VALSERMETGLYALAHIS" + ALPHA])
def test_letters_that_happen_to_spell_codes_stay_letters(saved, letters):
    assert records(saved(f">A\n{letters}\n")) == [("A", letters)]


def test_the_end_of_a_sequence_need_not_reach_its_ruler(saved):
    assert records(saved(ruled(ALPHA[:127]))) == [("my protein", ALPHA[:127])]


@pytest.mark.parametrize("tag", ["mhhhhhhssg", "mhhhhhhssg envlyfqgam"])
def test_a_tag_in_small_letters_is_no_title(saved, tag):
    [(_, letters)] = records(saved(f">A\n{tag}\n{ALPHA}\n"))
    assert letters == tag.replace(" ", "").upper() + ALPHA


def test_a_blank_line_under_a_header_parts_nothing(saved):
    assert records(saved(f">A\n{ALPHA}\n\n{BETA}\n")) == [("A", ALPHA + BETA)]


def test_a_format_that_says_protein_is_believed(saved):
    job = {"name": "silk", "sequences": [{"protein": {"id": "A", "sequence": "GAGAGA"}}]}
    assert records(saved(json.dumps(job))) == [("silk A", "GAGAGA")]


@pytest.mark.parametrize("stated", [True, False])
@pytest.mark.parametrize("form", ["pdb", "cif"])
def test_a_model_gives_its_sequence_once_whatever_its_copies_lack(saved, form, stated):
    structure = gemmi.read_structure(str(EXAMPLE / "reference.cif"))
    names = [residue.name for residue in structure[0][0]]
    structure[0].add_chain(structure[0][0], unique_name=True)
    del structure[0][0][20:30], structure[0][1][25:40]
    structure.entities.clear()
    structure.assign_subchains(force=True)
    structure.setup_entities()
    for entity in structure.entities:
        entity.full_sequence = names if stated else []
    text = (
        structure.make_pdb_string() if form == "pdb" else structure.make_mmcif_block().as_string()
    )
    whole = gemmi.one_letter_code(names)
    expected = whole if stated else f"{whole[:25]}XXXXX{whole[30:]}"
    assert records(saved(text, f"model.{form}")) == [("chain A", expected)]


def test_other_sequence_files_are_found_beside_a_map_but_fasta_comes_first(tmp_path):
    (job := tmp_path / "job").mkdir()
    for name in ("sample.pir", "job.json", "model.pdb"):
        (job / name).touch()
    assert nearest_fasta(job / "map.mrc", tmp_path) == job / "sample.pir"
    (tmp_path / "sample.fasta").touch()
    assert nearest_fasta(job / "map.mrc", tmp_path) == tmp_path / "sample.fasta"
