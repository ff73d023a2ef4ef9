from dataclasses import replace

import gemmi
import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from scipy import ndimage
from support import EXAMPLE, run_topmast

from topmast_core.algorithms.geometry import to_map_frame
from topmast_core.errors import InputError
from topmast_core.tracing.nucleotide_readings import LOCATED_NAMES
from topmast_detector.nucleotide_outputs import ANCHOR, BASE, SLOT_POINTS, TYPICAL_POINTS
from topmast_detector.training import nucleotide_task
from topmast_detector.training.corpus import read_corpus
from topmast_detector.training.crops import make_crop
from topmast_detector.training.entry import NUCLEIC
from topmast_detector.training.loop import Run, train
from topmast_detector.training.muon import Muon
from topmast_detector.training.structure_files import read_entry
from topmast_detector.training.whole_maps import simulate_map

CPU = torch.device("cpu")
STRAND = ["G", "A", "C", "U", "PSU", "G", "DA", "DT", "C", "G", "A", "U"]
CODES = [2, 0, 1, 3, 4, 2, 0, 3, 1, 2, 0, 3]


def write_strand(path):
    """One strand of typical nucleotides, each where the last expects it."""
    chain, frame = gemmi.Chain("A"), TYPICAL_POINTS[None, :3]
    for number, (name, code) in enumerate(zip(STRAND, CODES, strict=True), 1):
        points = to_map_frame(TYPICAL_POINTS, frame)
        residue, frame = gemmi.Residue(), points[:, 7:10]
        residue.name, residue.seqid = name, gemmi.SeqId(number, " ")
        absent = {"-", "O2'"} if name[0] == "D" else {"-", "C7"}
        for label, point in zip(LOCATED_NAMES[min(code, 3)], points[0, SLOT_POINTS], strict=True):
            if label not in absent:
                atom = gemmi.Atom()
                atom.name, atom.element = label, gemmi.Element(label[0])
                atom.pos = gemmi.Position(*point)
                residue.add_atom(atom)
        chain.add_residue(residue)
    structure = gemmi.Structure()
    structure.add_model(gemmi.Model(1)).add_chain(chain)
    structure.write_pdb(str(path))


@pytest.fixture
def strands(tmp_path):
    folder = tmp_path / "strands"
    folder.mkdir()
    for name in ("1rna.pdb", "2rna.pdb"):
        write_strand(folder / name)
    return folder


def test_a_file_with_no_protein_gives_its_nucleotides(strands):
    entry = read_entry(strands / "1rna.pdb")
    nucleotides = entry.nucleotides
    assert nucleotides.codes.tolist() == CODES and not len(entry.codes)
    assert np.flatnonzero(nucleotides.dna).tolist() == [6, 7]
    assert np.array_equal(nucleotides.neighbours[:-1, 1], nucleotides.atoms[1:, :3])
    assert np.array_equal(nucleotides.neighbours[1:, 0], nucleotides.atoms[:-1, :3])
    assert np.isnan(nucleotides.neighbours[:, 2]).all()
    assert entry.other_kinds.tolist() == [NUCLEIC] * 8  # the modified base


def test_crops_and_whole_maps_have_their_density_at_the_nucleotides(strands):
    entry = read_entry(strands / "1rna.pdb")
    crops = [make_crop(entry, 60, np.random.default_rng(seed), 3.0) for seed in range(8)]
    levels = [
        ndimage.map_coordinates(crop.density, crop.nucleotides.points.T, order=1).mean()
        for crop in crops
        if len(crop.nucleotides) == len(STRAND)
    ]
    assert 0.6 < np.mean(levels) < 1.4
    whole = simulate_map(entry, 3.0, seed=0)
    bases = np.nanmean(np.delete(entry.nucleotides.atoms, 4, axis=0)[:, BASE], axis=1)
    assert whole.at(bases).mean() > 4 * whole.values.std()


def test_an_interrupted_run_ends_as_an_unbroken_one(strands, tmp_path, monkeypatch):
    monkeypatch.setattr(nucleotide_task, "FRAMES_PER_BATCH", 50)
    corpus, whole = read_corpus(strands), Run("nucleotide", tmp_path / "whole", steps=3)
    parts = replace(whole, folder=tmp_path / "parts")
    assert [status.step for status in train(whole, corpus, CPU)] == [1, 2, 3]
    assert [status.step for status in train(replace(parts, minutes=0), corpus, CPU)] == [1]
    assert np.isfinite(list(train(parts, corpus, CPU))[-1].held_out["loss"])
    first, second = (load_file(run.folder / "nucleotide.safetensors") for run in (whole, parts))
    assert all(torch.equal(first[name], second[name]) for name in first)


def test_a_run_whose_time_is_up_is_complete(strands, tmp_path, monkeypatch):
    monkeypatch.setattr(nucleotide_task, "FRAMES_PER_BATCH", 50)
    corpus, run = read_corpus(strands), Run("nucleotide", tmp_path, steps=1000, within=1e-12)
    (only,) = train(run, corpus, CPU)
    assert only.held_out and (tmp_path / "nucleotide.safetensors").exists()
    assert not list(train(run, corpus, CPU))


def test_the_command_leaves_a_whole_folder_of_weights(strands, tmp_path):
    out = tmp_path / "weights"
    run = run_topmast("train", strands, "-o", out, "--network", "nucleotide", "--steps", 1)
    assert run.returncode == 0 and "base_accuracy" in run.stdout
    assert {file.stem for file in out.glob("*.safetensors")} == {"grid", "residue", "nucleotide"}
    assert (out / "nucleotide_training_ids.txt").read_text() == "2rna\n"


def test_structures_of_the_wrong_polymer_are_refused(strands, tmp_path):
    with pytest.raises(InputError, match="No structure has protein"):
        next(train(Run("residue", tmp_path, steps=1), read_corpus(strands), CPU))
    protein = [read_entry(EXAMPLE / "reference.cif")] * 2
    with pytest.raises(InputError, match="No structure has RNA or DNA"):
        next(train(Run("nucleotide", tmp_path, steps=1), protein, CPU))


@pytest.mark.parametrize("shape", [(16, 48), (48, 16)])
def test_muon_steps_as_torchs_does(shape):
    torch.manual_seed(0)
    ours, theirs = (torch.nn.Parameter(torch.zeros(shape)) for _ in range(2))
    optimisers = [
        Muon([ours], 0.1, torch.float32),
        torch.optim.Muon([theirs], 0.1, 0.05, ns_steps=4, adjust_lr_fn="match_rms_adamw"),
    ]
    for gradient in torch.randn(3, *shape):
        ours.grad, theirs.grad = gradient, gradient.clone()
        for optimiser in optimisers:
            optimiser.step()
    assert (ours - theirs).norm() < 0.05 * theirs.norm()


def test_base_pairs_of_a_real_structure_are_mutual_and_complementary(shared):
    nucleotides = read_entry(shared / "maps" / "20755_riboswitch" / "reference.pdb").nucleotides
    paired = np.flatnonzero(~np.isnan(nucleotides.neighbours[:, 2, 0, 0]))
    anchors, partners = nucleotides.atoms[:, ANCHOR], nucleotides.neighbours[paired, 2, ANCHOR]
    partner = np.linalg.norm(partners[:, None] - anchors, axis=2).argmin(axis=1)
    pairs = set(zip(paired.tolist(), partner.tolist(), strict=True))
    assert len(pairs) > 50 and pairs == {(b, a) for a, b in pairs}
    kinds = {tuple(sorted(nucleotides.codes[list(pair)])) for pair in pairs}
    assert kinds <= {(0, 3), (1, 2), (2, 3)}
