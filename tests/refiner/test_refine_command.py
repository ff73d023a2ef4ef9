import shutil
import subprocess

import gemmi
import numpy as np
import pytest
from support import run_topmast

import topmast
from topmast_core.files.source_file import SourceFile
from topmast_core.structure.from_model import as_structure
from topmast_core.structure.reading import parse, read_structure
from topmast_core.structure.writing import to_mmcif


def add_residue(structure, chain_name, name, atoms):
    residue = gemmi.Residue()
    residue.name, residue.seqid, residue.het_flag = name, gemmi.SeqId(900, " "), "H"
    for atom_name, element, position in atoms:
        atom = gemmi.Atom()
        atom.name, atom.element, atom.pos = atom_name, gemmi.Element(element), position
        residue.add_atom(atom)
    chain = gemmi.Chain(chain_name)
    chain.add_residue(residue)
    structure[0].add_chain(chain)


def sites(structure):
    return {
        (s.chain.name, str(s.residue.seqid), s.residue.name, s.atom.name): s.atom.pos.tolist()
        for s in structure[0].all()
    }


@pytest.fixture
def structure(example):
    return parse(example[0].parent / "reference.cif", "reference")


def test_all_that_is_not_protein_and_the_numbering_are_kept(example, structure, tmp_path):
    chain, rng = structure[0][0], np.random.default_rng(0)
    chain.name = "Q"
    for residue in chain:
        residue.seqid = gemmi.SeqId(residue.seqid.num + 200, " ")
        for atom in residue:
            atom.pos += gemmi.Position(*rng.normal(0, 0.15, 3))
    chain[11].seqid = gemmi.SeqId(chain[10].seqid.num, "A")
    oxygen, carbon = (chain[-1][name][0].pos for name in "OC")
    zinc = oxygen + (oxygen - carbon) * (2 / oxygen.dist(carbon))
    bound = ("Q", str(chain[-1].seqid), chain[-1].name, "O")
    add_residue(structure, "Z", "ZN", [("ZN", "Zn", zinc)])
    add_residue(structure, "R", "U", [("P", "P", oxygen + gemmi.Position(30, 0, 0))])
    structure.write_pdb(str(tmp_path / "given.pdb"))

    run = run_topmast("refine", example[0], tmp_path / "given.pdb", "-o", tmp_path / "out")
    assert run.returncode == 0 and "Ramachandran favoured" in run.stdout
    given, got = (
        sites(gemmi.read_structure(str(tmp_path / name))) for name in ("given.pdb", "out/model.cif")
    )
    assert {key[:3] for key in got} == {key[:3] for key in given} and got.keys() >= given.keys()
    still = {key for key in given if np.allclose(given[key], got[key], atol=2e-3)}
    assert still >= {("Z", "900", "ZN", "ZN"), ("R", "900", "U", "P"), bound}
    assert len(still) < 0.1 * len(given)


def test_a_displaced_model_is_pulled_in(example, structure, tmp_path):
    structure[0].transform_pos_and_adp(gemmi.Transform(gemmi.Mat33(), gemmi.Vec3(0.6, 0.6, 0)))
    structure.write_pdb(str(tmp_path / "given.pdb"))
    result = topmast.refine(example[0], tmp_path / "given.pdb", tmp_path / "out")
    assert result.after.correlation > result.before.correlation + 0.1
    assert result.after.bond_rmsd < 0.015 and result.files == ["model.cif"]


def test_a_trace_is_completed_and_a_modified_residue_is_left_alone(example, structure, tmp_path):
    chain = structure[0][0]
    modified = next(residue for residue in list(chain)[1:] if residue.name == "SER")
    phosphorus = modified["OG"][0].clone()
    phosphorus.name, phosphorus.element = "P", gemmi.Element("P")
    phosphorus.pos += phosphorus.pos - modified["CB"][0].pos
    modified.name = "SEP"
    modified.add_atom(phosphorus)
    for residue in chain:
        if residue.name != "SEP":
            del residue[2:], residue[0]
    structure.entities.clear()
    structure.write_pdb(str(tmp_path / "given.pdb"))
    result = topmast.refine(example[0], tmp_path / "given.pdb", tmp_path / "out")
    given, got = (
        sites(gemmi.read_structure(str(tmp_path / name))) for name in ("given.pdb", "out/model.cif")
    )
    assert all(np.allclose(got[key], given[key], atol=2e-3) for key in given if key[2] == "SEP")
    assert result.held == 1 and len(got) > 5 * len(chain) and result.after.clashes < 2


def test_a_model_outside_the_map_is_refused(example, structure, tmp_path):
    structure[0].transform_pos_and_adp(gemmi.Transform(gemmi.Mat33(), gemmi.Vec3(300, 0, 0)))
    structure.write_pdb(str(tmp_path / "far.pdb"))
    with pytest.raises(topmast.InputError, match=r"far\.pdb does not lie in the map"):
        topmast.refine(example[0], tmp_path / "far.pdb", tmp_path / "out")


@pytest.fixture(scope="module")
def refined_again(example, truth, tmp_path_factory):
    """A model as a build writes it, and what `refine` makes of that."""
    folder = tmp_path_factory.mktemp("again")
    (folder / "given.cif").write_text(
        to_mmcif(as_structure(truth, np.linspace(0, 1, len(truth.codes))))
    )
    topmast.refine(example[0], folder / "given.cif", folder / "out", threads=1)
    return folder / "given.cif", folder / "out" / "model.cif"


@pytest.mark.parametrize(
    "category", ["_ma_qa_metric", "_ma_qa_metric_local", "_pdbx_poly_seq_scheme"]
)
def test_confidences_and_the_sequence_scheme_are_kept(refined_again, category):
    given, got = (gemmi.cif.read(str(p))[0].get_mmcif_category(category) for p in refined_again)
    assert given and got == given


@pytest.mark.skipif(not shutil.which("mkdssp"), reason="mkdssp is not installed")
def test_mkdssp_reads_a_refined_model(refined_again, structure, tmp_path):
    structure.write_minimal_pdb(str(tmp_path / "bare.pdb"))  # which states no sequence
    (tmp_path / "bare.cif").write_text(
        to_mmcif(read_structure(SourceFile.at(tmp_path / "bare.pdb")))
    )
    for path in (refined_again[1], tmp_path / "bare.cif"):
        printed = subprocess.check_output(["mkdssp", "--output-format", "dssp", path])
        assert printed.count(b"  H  ") > 20
