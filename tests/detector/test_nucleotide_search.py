import shutil

import numpy as np
import pytest
from scipy.spatial import KDTree

from topmast_core.algorithms.geometry import frame_angle, frame_axes
from topmast_core.chemistry.polymer import NUCLEIC_ACID
from topmast_core.execution.chosen_weights import using_weights
from topmast_core.files.source_file import SourceFile
from topmast_detector.detection import detect
from topmast_detector.nucleotide_reading import read_nucleotides
from topmast_detector.nucleotide_search import find_nucleotides
from topmast_detector.preparation import prepare
from topmast_detector.solvent import load_map
from topmast_detector.training.corpus import read_corpus
from topmast_detector.training.structure_files import read_entry
from topmast_detector.weights_io import SHIPPED


@pytest.fixture(scope="module")
def protein_map(example):
    return prepare(load_map(SourceFile.at(example[0])))


@pytest.fixture(scope="module")
def fanzor(shared):
    """A real map of protein, RNA and DNA: prepared, its truth, and the candidates in it."""
    case = shared / "maps" / "44046_fanzor"
    prepared = prepare(load_map(SourceFile.at(case / "map.mrc.gz")))
    found = find_nucleotides(prepared, detect(prepared), rounds=6)
    return prepared, read_entry(case / "reference.pdb"), found


def test_most_nucleotides_of_a_real_map_have_a_right_candidate(fanzor):
    _, truth, found = fanzor
    frames = truth.nucleotides.atoms[:, :3]
    near = np.linalg.norm(frames[:, None, 1] - found.anchors, axis=2) < 2
    turned = frame_angle(frame_axes(frames)[:, None], frame_axes(found.backbones))
    assert (near & (turned < 50)).any(axis=1).mean() > 0.85
    sure = found.anchors[found.right > 2]
    assert (KDTree(truth.nucleotides.points).query(sure)[0] < 3).mean() > 0.85


def test_a_reading_gives_the_atoms_of_any_base_in_the_polymers_slots(fanzor):
    prepared, truth, _ = fanzor
    read = read_nucleotides(prepared, truth.nucleotides.atoms[:, :3], carefully=True)
    codes = truth.nucleotides.codes
    assert (read.letter_log_probability.argmax(axis=1) % 2 == codes % 2).mean() > 0.75
    atoms, true = (r.atoms_as(codes) for r in (read, read.replace(atoms=truth.nucleotides.atoms)))
    assert np.nanmedian(np.linalg.norm(atoms - true, axis=2)) < 0.9
    for code, names in enumerate(NUCLEIC_ACID.atom_names):
        placed = ~np.isnan(read.atoms_as(np.full(len(codes), code))[0, :, 0])
        assert np.flatnonzero(placed).tolist() == list(range(len(names)))


def test_a_mirrored_map_is_read_as_mirrored(fanzor):
    prepared, truth, found = fanzor
    flipped = prepared.flipped()
    other = find_nucleotides(flipped, detect(flipped), rounds=6)
    assert (found.right > 2).sum() > 3 * (other.right > 2).sum()
    frames = truth.nucleotides.atoms[:, :3]
    reflected = frames * (1, 1, -1) + (0, 0, 2 * prepared.origin[2] + prepared.values.shape[2] - 1)
    upright, mirrored = read_nucleotides(prepared, frames), read_nucleotides(flipped, reflected)
    assert np.median(mirrored.mirrored) > np.median(upright.mirrored) + 3


def test_protein_has_no_candidate(protein_map):
    assert not len(find_nucleotides(protein_map, detect(protein_map), rounds=6).right)


def test_a_folder_of_protein_weights_reads_with_the_shipped_network(protein_map, truth, tmp_path):
    for name in ("grid", "residue"):
        shutil.copy(SHIPPED / f"{name}.safetensors", tmp_path)
    shipped = read_nucleotides(protein_map, truth.atoms[:, :3])
    with using_weights(tmp_path):
        assert np.array_equal(
            read_nucleotides(protein_map, truth.atoms[:, :3]).right, shipped.right
        )
    assert np.median(shipped.right) < -1


def test_the_shipped_ids_are_the_corpus_less_what_is_held_out(shared):
    corpus = read_corpus(shared / "complexes")
    listed = (SHIPPED / "nucleotide_training_ids.txt").read_text().split()
    assert listed == [entry.name for entry in corpus if not entry.held_out]
    assert not {"6yyt", "9b0l", "6ues", "4v6x", "5uz4", "4uft", "5dm6", "1kx5"} & set(listed)
