"""Anyone's PDB or mmCIF file."""

import gzip

import gemmi
import numpy as np
import pytest
from support import EXAMPLE

from topmast_core import imported_model
from topmast_core.errors import InputError
from topmast_core.imported_model import import_model
from topmast_core.source_file import SourceFile


@pytest.fixture(params=["pdb", "cif"])
def text(request):
    structure = gemmi.read_structure(str(EXAMPLE / "reference.cif"))
    if request.param == "cif":
        return structure.make_mmcif_document().as_string()
    lines = structure.make_pdb_string().splitlines(keepends=True)
    return "".join(line for line in lines if line.startswith("ATOM"))


def atoms_in(path, content):
    path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)
    return import_model(SourceFile.at(path)).model.atoms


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
    monkeypatch.setattr(imported_model, "MAX_MEGABYTES", 1)
    with pytest.raises(InputError, match="past the limit of 1 MB"):
        atoms_in(tmp_path / "huge.pdb.gz", b"REMARK\n" * 200_000)
