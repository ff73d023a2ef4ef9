import shutil
import subprocess

import gemmi
import ihm.reader
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import read_model

from topmast_core.errors import InputError
from topmast_core.structure.from_model import as_structure, chain_names
from topmast_core.structure.writing import to_mmcif


@pytest.fixture(params=["model.cif", "model_confident.cif"])
def built(request, example_result):
    return example_result / request.param


def test_a_model_with_gaps_comes_back_as_it_was(truth, tmp_path):
    model = truth.select("residues", np.r_[3:20, 31:60])
    (tmp_path / "m.cif").write_text(to_mmcif(as_structure(model)))
    back = read_model(tmp_path / "m.cif")
    assert back.entities[0].letters == model.entities[0].letters
    np.testing.assert_array_equal(back.number, model.number)
    np.testing.assert_allclose(back.atoms, model.atoms, atol=1e-3)


@given(name=st.text(min_size=1) | st.sampled_from(["a' b\" c", "x\n;\ndata_y", "loop_", "?"]))
def test_a_sequence_name_stays_text(truth, name):
    model = truth.select("residues", slice(3)).replace(
        entities=(truth.entities[0].replace(name=name),)
    )
    block = gemmi.cif.read_string(to_mmcif(as_structure(model))).sole_block()
    (written,) = block.get_mmcif_category("_entity")["pdbx_description"]
    assert written.encode().decode("unicode_escape") == name


def test_chain_names_go_on_past_z():
    assert chain_names(28)[-3:] == ["Z", "AA", "AB"]


def test_a_pdb_file_without_its_sequence_keeps_its_gaps(truth, tmp_path):
    structure = gemmi.read_structure_string(
        to_mmcif(as_structure(truth.select("residues", np.r_[:20, 31:60])))
    )
    structure.write_minimal_pdb(str(tmp_path / "m.pdb"))
    letters = truth.entities[0].letters
    assert (
        read_model(tmp_path / "m.pdb").entities[0].letters
        == letters[:20] + 11 * "X" + letters[31:60]
    )


@pytest.mark.parametrize("content", [b"", b">a\nACDE\n", b"data_x\n_a.b 1\n", bytes(range(256))])
def test_a_file_with_no_model_is_refused_by_name(tmp_path, content):
    (tmp_path / "odd.cif").write_bytes(content)
    with pytest.raises(InputError, match=r"odd\.cif"):
        read_model(tmp_path / "odd.cif")


def test_confidence_has_its_own_records_and_b_is_b(built):
    block = gemmi.cif.read(str(built)).sole_block()
    confidence = np.array(list(block.find_values("_ma_qa_metric_local.metric_value")), float)
    model = read_model(built)
    assert len(confidence) == len(model.codes)
    assert confidence.min() >= 0 and 0.9 < confidence.mean() <= 1
    assert model.b_factors[:, :4].std() > 1


def test_python_ihm_reads_the_output(built, truth):
    with built.open() as stream:
        (system,) = ihm.reader.read(stream)
    assert [len(unit.entity.sequence) for unit in system.asym_units] == [len(truth.codes)]


@pytest.mark.skipif(not shutil.which("mkdssp"), reason="mkdssp is not installed")
def test_mkdssp_reads_the_output_without_complaint(built):
    run = subprocess.run(
        ["mkdssp", "--output-format", "dssp", built], capture_output=True, text=True
    )
    assert (run.returncode, run.stderr) == (0, "")
    assert run.stdout.count("  H  ") > 20
