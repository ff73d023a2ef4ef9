"""Anyone's PDB or mmCIF file."""

import gzip

import gemmi
import numpy as np
import pytest
from support import EXAMPLE

from topmast_core.errors import InputError
from topmast_core.files.source_file import SourceFile
from topmast_core.structure import reading
from topmast_core.structure.from_model import as_structure
from topmast_core.structure.reading import import_kept, import_model, read_protein
from topmast_core.structure.views import protein_of
from topmast_core.structure.writing import to_mmcif


@pytest.fixture(params=["pdb", "cif"])
def text(request):
    structure = gemmi.read_structure(str(EXAMPLE / "reference.cif"))
    if request.param == "cif":
        return structure.make_mmcif_document().as_string()
    lines = structure.make_pdb_string().splitlines(keepends=True)
    return "".join(line for line in lines if line.startswith("ATOM"))


def atoms_in(path, content):
    path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)
    return read_protein(path).atoms


@pytest.mark.parametrize("name", ["saved", "saved.gz"])
@pytest.mark.parametrize(("mark", "end"), [("\ufeff", "\r\n"), ("", "\r")])
def test_line_ends_marks_and_gzip_make_no_difference(text, tmp_path, name, mark, end):
    saved = atoms_in(tmp_path / name, (mark + text.replace("\n", end)).encode())
    assert np.array_equal(saved, atoms_in(tmp_path / "clean", text.encode()), equal_nan=True)


def test_a_remark_in_another_encoding_makes_no_difference(text, tmp_path):
    remark = "# 3 Å\n" if text.startswith("data_") else "TITLE     AT 3 Å\n"
    saved = atoms_in(tmp_path / "saved", (remark + text).encode("latin-1"))
    assert np.array_equal(saved, atoms_in(tmp_path / "clean", text.encode()), equal_nan=True)


def test_a_file_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "MAX_MEGABYTES", 1)
    with pytest.raises(InputError, match="past the limit of 1 MB"):
        atoms_in(tmp_path / "huge.pdb.gz", b"REMARK\n" * 200_000)


def test_a_file_without_protein_can_be_kept(truth, tmp_path):
    path = tmp_path / "rna.pdb"
    path.write_text(
        "ATOM      1  P     U R   1       1.000   2.000   3.000  1.00 33.00           P\n"
    )
    kept = import_kept(SourceFile.at(path))
    assert kept.fixed_points.tolist() == [[1, 2, 3]]
    written = gemmi.read_structure_string(to_mmcif(as_structure(truth, beside=kept)))
    assert [chain.name for chain in written[0]] == ["R", "A"]
    with pytest.raises(InputError, match="no protein chain"):
        import_model(SourceFile.at(path))


def test_free_amino_acids_and_the_extra_atoms_of_modified_ones_take_up_room(tmp_path):
    structure = gemmi.read_structure(str(EXAMPLE / "reference.cif"))
    chain = structure[0][0]
    free, modified = chain[5].clone(), next(r for r in chain if r.name == "SER")
    phosphorus = modified["OG"][0].clone()
    phosphorus.name, phosphorus.element, modified.name = "P", gemmi.Element("P"), "SEP"
    modified.add_atom(phosphorus)
    free.seqid, free.het_flag, free.subchain = gemmi.SeqId(900, " "), "H", "free"
    free.entity_type = gemmi.EntityType.NonPolymer
    chain.add_residue(free)
    structure.write_pdb(str(tmp_path / "given.pdb"))
    kept = import_kept(SourceFile.at(tmp_path / "given.pdb"))
    assert len(protein_of(kept).model.codes) == len(chain) - 1
    assert len(kept.fixed_points) == structure[0].count_atom_sites()
