"""The structure type: what passes through it, and what is worked out from it."""

import gemmi
import numpy as np
import pytest
from ideal import rna_duplex
from round_trip import entries, losses, sites
from scipy.spatial.transform import Rotation

from topmast_core.chemistry.polymer import NUCLEIC_ACID
from topmast_core.encoding import decode, encode
from topmast_core.files.source_file import SourceFile
from topmast_core.structure import links
from topmast_core.structure.annotating import with_implied_links
from topmast_core.structure.from_model import as_structure
from topmast_core.structure.header import methods, without_frame
from topmast_core.structure.reading import parse, read_structure
from topmast_core.structure.structure import LinkKind
from topmast_core.structure.views import protein_of, view_of
from topmast_core.structure.writing import to_mmcif

MADE_UP = """\
TITLE     A BIT OF EVERYTHING
EXPDTA    ELECTRON MICROSCOPY
DBREF  1ABC Q   -1     1  UNP    P12345   TEST_HUMAN      11     14
SEQRES   1 Q    5  CYS SER MSE CYS GLY
HELIX    1   1 CYS Q   -1  MSE Q    0A 1                                   3
SSBOND   1 CYS Q   -1    CYS Q    1                          1555   1555  2.04
LINK         OG ASER Q   0                ZN    ZN Q 500     1555   1555  2.00
CISPEP   1 CYS Q   -1    SER Q    0          0         4.50
CRYST1   50.000   60.000   70.000  90.00  90.00  90.00 P 21 21 21    4
ATOM      1  CA  CYS Q  -1       0.000   0.000   0.000  1.00 11.00           C
ANISOU    1  CA  CYS Q  -1     1000   2000   3000    100    200    300       C
ATOM      2  HA  CYS Q  -1       0.000   0.000   1.000  1.00 11.00           H
ATOM      3  CB  CYS Q  -1       0.000   1.500   0.000  1.00 12.00           C
ATOM      4  SG  CYS Q  -1       0.900   3.000   0.000  1.00 13.00           S
ATOM      5  CA  SER Q   0       3.800   0.000   0.000  1.00 14.00           C
ATOM      6  OG ASER Q   0       3.800  -2.400   0.000  0.60 15.00           O
ATOM      7  OG BSER Q   0       3.800   0.000   2.400  0.40 16.00           O
HETATM    8  CA  MSE Q   0A      5.000   3.600   0.000  1.00 17.00           C
HETATM    9 SE   MSE Q   0A      9.000   3.600   0.000  1.00 18.00          SE
ATOM     10  CA  CYS Q   1       2.000   6.000   0.000  1.00 19.00           C
ATOM     11  CB  CYS Q   1       1.500   5.200   1.200  1.00 19.00           C
ATOM     12  SG  CYS Q   1       0.900   3.600   1.950  1.00 20.00           S
TER
HETATM   13 ZN    ZN Q 500       3.800  -4.400   0.000  1.00 21.00          ZN2+
HETATM   14 CA    CA Q 501      20.000   0.000   0.000  1.00 22.00          CA
HETATM   15  O   HOH Q 600      20.000  10.000   0.000  0.50 23.00           O
ATOM     16  P     G r   7      30.000   0.000   0.000  1.00 24.00           P
ATOM     17  C4'   G r   7      33.900   0.000   0.000  1.00 24.00           C
ATOM     18  P   PSU r  10      30.000  20.000   0.000  1.00 25.00           P
ATOM     19  C4' PSU r  10      33.900  20.000   0.000  1.00 25.00           C
TER
"""


@pytest.fixture
def read(tmp_path):
    def from_text(text):
        (tmp_path / "given").write_text(text)
        return read_structure(SourceFile.at(tmp_path / "given"))

    return from_text


def category(text, name):
    return gemmi.cif.read_string(text)[0].get_mmcif_category(name)


def test_other_programs_find_a_made_up_structure_unchanged(tmp_path):
    given = gemmi.read_pdb_string(MADE_UP)
    given.setup_entities()
    assert len(given.connections) == 2 and losses([given], tmp_path) == []


def test_other_programs_find_deposited_complexes_unchanged(shared, tmp_path):
    sample = list(entries(shared / "complexes" / "shard_00.npz", step=45))
    assert sum(len(entry.connections) for entry in sample) > 0 and losses(sample, tmp_path) == []


@pytest.mark.parametrize(
    "name",
    ["_struct", "_exptl", "_cell", "_symmetry", "_struct_conf", "_struct_ref", "_struct_ref_seq",
     "_struct_mon_prot_cis", "_atom_site_anisotrop"],
)  # fmt: skip
def test_what_gemmi_would_write_of_a_file_is_written(read, tmp_path, name):
    written = to_mmcif(read(MADE_UP))
    expected = category(parse(tmp_path / "given", "").make_mmcif_document().as_string(), name)
    assert expected and category(written, name).items() >= expected.items()


def test_writing_what_was_written_changes_nothing(read, truth):
    whole = as_structure(truth, np.linspace(0, 1, len(truth.codes)), beside=read(MADE_UP))
    text = to_mmcif(decode(encode(whole)))
    again = to_mmcif(read(text))
    for name in set(gemmi.cif.read_string(text)[0].get_mmcif_category_names()):
        ours, theirs = (category(own, name) | {"hetero": None} for own in (again, text))
        assert ours == theirs
    assert sites(gemmi.read_structure_string(text))[:19] == sites(gemmi.read_pdb_string(MADE_UP))
    assert "2" in category(text, "_atom_site")["pdbx_formal_charge"]


def test_a_chain_need_have_no_name(read):
    text = MADE_UP.replace(" Q ", "   ")
    back = gemmi.read_structure_string(to_mmcif(read(text)))
    assert sites(back) == sites(gemmi.read_pdb_string(text)) and len(back.connections) == 2


def test_a_kept_model_keeps_its_confidences_beside_the_new_ones(read, truth):
    first, second = (truth.select("residues", rows) for rows in (slice(3), slice(10, 12)))
    kept = read(to_mmcif(as_structure(first, np.array([0.1, 0.2, 0.3]))))
    both = read(to_mmcif(as_structure(second, np.array([0.8, 0.9]), beside=kept)))
    assert both.chains == ("A", "B")
    assert both.residues.scores.tolist() == [[0.1], [0.2], [0.3], [0.8], [0.9]]


def test_the_protein_is_a_view_with_the_users_names(read):
    view = protein_of(read(MADE_UP))
    assert view.chain_names == ("Q",) and view.labels == ("-1", "0", "0A", "1")
    assert view.model.entities[0].letters == "CSMCG" and view.model.number.tolist() == [1, 2, 3, 4]
    assert view.model.atoms[1, 5].tolist() == pytest.approx([3.8, -2.4, 0])
    assert view.model.present.sum() == 10 and view.outside.sum() == 7


def test_so_is_the_nucleic_acid(read):
    model = view_of(read(MADE_UP), NUCLEIC_ACID).model
    assert model.entities[0].letters == "GNNU" and model.present.sum() == 4
    assert as_structure(model).atoms.element.tolist() == ["C", "P", "C", "P"]


def test_dna_is_written_as_dna(read):
    rna = rna_duplex(6)
    dna = rna.replace(entities=tuple(strand.replace(deoxy=True) for strand in rna.entities))
    structure = read(to_mmcif(as_structure(dna)))
    assert set(structure.residues.name) == {"DA", "DC", "DG", "DT"}
    back = view_of(structure, NUCLEIC_ACID).model
    assert back.entities[0].deoxy and back.codes.tolist() == dna.codes.tolist()
    np.testing.assert_allclose(back.atoms, dna.atoms, atol=1e-3)


def test_a_chain_without_a_stated_sequence_is_written_with_one(read):
    scheme = category(to_mmcif(read(MADE_UP)), "_pdbx_poly_seq_scheme")
    assert scheme["mon_id"][5:] == ["G", "N", "N", "PSU"]
    assert scheme["auth_seq_num"][5:] == ["7", None, None, "10"]


def test_elements_that_a_file_lacks_are_the_dictionarys(read):
    lines = [line for line in MADE_UP.splitlines() if line.startswith("ATOM") and "CYS" in line]
    shifted = [line[:12] + line[13:16] + " " + line[16:66] for line in lines if "HA" not in line]
    assert read("\n".join(shifted)).atoms.element.tolist() == ["C", "C", "S"] * 2


def test_a_motion_turns_the_ellipsoids_too_and_outdates_the_cell(read):
    rotation, shift = Rotation.random(rng=0).as_matrix(), np.array([1.0, 2, 3])
    text = to_mmcif(without_frame(read(MADE_UP)).moved(rotation, shift))
    expected = gemmi.read_pdb_string(MADE_UP)[0]
    motion = gemmi.Transform(gemmi.Mat33(rotation.T.tolist()), gemmi.Vec3(*shift))
    expected.transform_pos_and_adp(motion)
    ours, theirs = (model[0][0][0] for model in (gemmi.read_structure_string(text)[0], expected))
    assert ours.pos.dist(theirs.pos) < 1e-4
    assert ours.aniso.elements_pdb() == pytest.approx(theirs.aniso.elements_pdb(), abs=1e-4)
    assert not category(text, "_cell") and methods(read(text)) == ["ELECTRON MICROSCOPY"]


def test_a_disulfide_is_stated_once_whether_or_not_the_file_had_it(read):
    for text in (MADE_UP, MADE_UP.replace("SSBOND", "REMARK")):
        stated = with_implied_links(read(text).heavy_conformer()).links
        assert [link.residues for link in stated if link.kind is LinkKind.DISULFIDE] == [(0, 3)]


def test_a_built_models_cis_peptides_are_stated(truth):
    atoms = truth.atoms.copy()
    carbon, nitrogen = atoms[9, 2], atoms[10, 0]
    half_turn = Rotation.from_rotvec(
        np.pi * (nitrogen - carbon) / np.linalg.norm(nitrogen - carbon)
    )
    atoms[10:] = (atoms[10:] - nitrogen) @ half_turn.as_matrix() + nitrogen
    text = to_mmcif(as_structure(truth.replace(atoms=atoms)))
    assert str(truth.number[9]) in category(text, "_struct_mon_prot_cis")["auth_seq_id"]


def test_the_links_of_a_glycoprotein_follow_from_its_coordinates(shared, read):
    shard = entries(shared / "complexes" / "shard_00.npz")
    entry = next(e for e in shard if {"NAG", "ASN"} <= set(e[0].get_all_residue_names()))
    entry.connections.clear()
    structure = read(entry.make_mmcif_document().as_string())
    pairs = structure.atoms.name[links.ligand_links(structure)]
    assert ["ND2", "C1"] in pairs.tolist()
