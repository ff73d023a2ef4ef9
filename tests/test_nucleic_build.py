"""Whole builds of RNA and DNA."""

import gemmi
import numpy as np
import pytest
from support import referee

import topmast
from topmast_core.files.source_file import SourceFile
from topmast_core.maps.mrc import read_map, write_map
from topmast_detector.training.corpus import read_shard
from topmast_detector.training.whole_maps import simulate_map, write_case


@pytest.fixture(scope="module")
def dna_complex(shared, tmp_path_factory):
    """A simulated map of MarA on a duplex of DNA."""
    entry = next(e for e in read_shard(shared / "complexes" / "shard_00.npz") if e.name == "1bl0")
    case = tmp_path_factory.mktemp("dna_complex")
    write_case(entry, simulate_map(entry, 2.8, 0), case)
    return case


def test_protein_and_dna_are_built_together(dna_complex, tmp_path):
    result = topmast.build(dna_complex / "map.mrc", dna_complex / "sequence.fasta", tmp_path)
    figures = referee(dna_complex, tmp_path / "model.cif")
    # A tenth of this protein is out of register, whether the DNA's sequences are given or not.
    assert figures["coverage"] > 0.95 and figures["placed"] > 0.9 and figures["intruders"] == 0
    assert figures["nt_placed"] > 0.85 and figures["nt_pairs"] > 0.8
    assert figures["nt_atom_rmsd"] < 1 and figures["nt_torn"] == 0
    assert [(each.kind, len(each.chains)) for each in result.nucleic_acids] == [("DNA", 1)] * 2

    written = gemmi.read_structure(str(tmp_path / "model.cif"))
    strand = written[0][result.nucleic_acids[0].chains[0].name]
    assert {residue.name for residue in strand} == {"DA", "DC", "DG", "DT"}
    assert not any(atom.name == "O2'" for residue in strand for atom in residue)
    pairing = [bond for bond in written.connections if bond.type == gemmi.ConnectionType.Hydrog]
    assert len(pairing) == 7 * 2 + 6 * 3  # seven pairs of A and T, six of G and C


def test_with_no_sequence_the_map_tells_dna_and_its_likeliest_bases(dna_complex, tmp_path):
    result = topmast.build(dna_complex / "map.mrc", None, tmp_path, refiner="none")
    figures = referee(dna_complex, tmp_path / "model.cif")
    assert figures["nt_coverage"] > 0.8 and figures["nt_named_right"] > 0.5
    assert {(each.kind, each.given) for each in result.nucleic_acids} == {("DNA", False)}


def test_a_real_map_of_rna_alone_is_built_in_the_right_hand(shared, tmp_path):
    case = shared / "maps" / "20755_riboswitch"
    write_map(read_map(SourceFile.at(case / "map.mrc.gz")).flipped(), tmp_path / "mirrored.mrc")
    result = topmast.build(tmp_path / "mirrored.mrc", case / "sequence.fasta", tmp_path / "out")
    assert result.survey.flipped and not any(each.chains for each in result.proteins)
    assert referee(case, tmp_path / "out" / "model.cif")["nt_placed"] > 0.8
    assert np.mean(result.nucleic_acids[0].chains[0].confidence) > 0.5


def test_rna_that_is_not_in_the_map_is_reported_as_not_found(example, tmp_path):
    (tmp_path / "all.fasta").write_text(example[1].read_text() + ">guide\n" + "GGCAUCGAUU" * 4)
    result = topmast.build(example[0], tmp_path / "all.fasta", tmp_path / "out", refiner="none")
    assert [(each.name, each.kind, each.chains) for each in result.nucleic_acids] == [
        ("guide", "RNA", [])
    ]
    assert result.proteins[0].chains and result.completeness.sequences < 0.75
