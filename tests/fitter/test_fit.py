"""VESPER and `topmast fit`, on simulated maps."""

import json
import subprocess
import sys

import gemmi
import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from support import run_topmast

import topmast
from topmast_core.execution.threads import limit_threads
from topmast_core.files.source_file import SourceFile
from topmast_core.maps.density import DensityMap
from topmast_core.maps.mrc import write_map
from topmast_core.maps.shift_vectors import blur_atoms
from topmast_core.sequences.entities import PolymerEntity
from topmast_core.structure.reading import import_model
from topmast_core.structure.views import protein_of
from topmast_detector.solvent import load_map
from topmast_fitter.docking import DockedChain, Docking
from topmast_fitter.domains import split_domains
from topmast_fitter.field import Field
from topmast_fitter.poses import Poses
from topmast_fitter.publishing import publish
from topmast_fitter.vesper import SIGNIFICANT, Body, even_rotations, judge, search

PROVENANCE = {"kind": "fit", "seconds": {}, "settings": {}, "inputs": {}, "notices": []}


def read(path):
    return protein_of(import_model(SourceFile.at(path)))


def simulate(path, *models):
    atoms = np.concatenate([model.atoms[model.present] for model in models])
    shape = (np.ptp(atoms, axis=0) / 1.5).astype(int) + 12
    grid = DensityMap(values=np.zeros(shape), origin=atoms.min(0) - 9, voxel_size=np.full(3, 1.5))
    values = blur_atoms(atoms, grid, 5).values
    noise = np.random.default_rng(0).normal(0, 0.05 * values.max(), shape)
    write_map(grid.replace(values=values + noise), path)
    return path


def hinged(reference, angle):
    """A chain of two unlike domains, the second turned about its first residue."""
    outward = reference.anchors[-1] - reference.anchors.mean(axis=0)
    # Too stretched to share a pose with the first. A mirror image would be the fitter's own decoy.
    second = (reference.atoms[::-1] - reference.anchors[-1]) * [-1.3, -1, 0.75]
    second = second @ Rotation.from_rotvec(angle * outward / np.linalg.norm(outward)).as_matrix()
    second += reference.anchors[-1] + 6 * outward / np.linalg.norm(outward)
    letters = reference.entities[0].letters
    tail = reference.replace(atoms=second, codes=reference.codes[::-1])
    return reference.join("residues", tail.replace(number=reference.number + len(letters))).replace(
        entities=(PolymerEntity(name="hinged", letters=letters + letters[::-1]),)
    )


def test_rotations_leave_no_hole():
    trials = Rotation.random(500, rng=0).as_matrix()
    traces = np.einsum("aij,bij->ab", trials, even_rotations(1500)).max(axis=1)
    assert np.degrees(np.arccos((traces - 1) / 2)).max() < 21


def test_domains_part_at_the_hinge_and_leave_out_disorder(reference):
    anchors, size = hinged(reference, 0).anchors, len(reference.codes)
    domains = split_domains(anchors, (np.arange(2 * size) >= 5) * 1.0)
    ends = sorted((rows.min(), rows.max()) for rows in domains)
    assert np.allclose(ends, [(5, size - 1), (size, 2 * size - 1)], atol=4)


def test_every_copy_is_fitted_domain_by_domain(reference, as_file, moved, tmp_path):
    first = hinged(reference, 0)
    step = [0, 0, np.ptp(first.anchors[:, 2]) + 8]  # a pure translation, as along a filament
    truths = [first, first.replace(atoms=first.atoms + step)]
    density, model = simulate(tmp_path / "map.mrc", *truths), as_file(moved(hinged(reference, 1.2)))
    result = topmast.fit(density, model.path, tmp_path / "out", threads=1)
    fitted = read(tmp_path / "out" / "model.cif").model
    assert [(chain.source, len(chain.parts)) for chain in result.chains] == [("A", 2)] * 2
    for truth in truths:
        misses = np.linalg.norm(fitted.anchors.reshape(2, -1, 3) - truth.anchors, axis=2)
        assert np.percentile(misses, 90, axis=1).min() < 0.7


def test_the_search_does_not_depend_on_the_threads(example, reference, moved):
    field, body = Field(load_map(SourceFile.at(example[0]))), Body.of(moved(reference).atoms)
    found = []
    for threads in (2, 1):
        limit_threads(threads)
        found.append(judge(field, body, search(field, body)))
    assert found[0].score[0] > SIGNIFICANT
    assert np.array_equal(found[0].shift, found[1].shift)


def test_the_chains_of_a_dimer_keep_their_names(reference, as_file, moved, tmp_path):
    other = moved(reference)
    offset = (
        reference.anchors.mean(0)
        - other.anchors.mean(0)
        + [np.ptp(reference.anchors[:, 0]) + 12, 0, 0]
    )
    other = other.replace(atoms=other.atoms + offset, chain=other.chain + 1)
    dimer = reference.join("residues", other).replace(chain_entity=[0, 0])
    model = as_file(moved(dimer, 1))
    topmast.fit(simulate(tmp_path / "map.mrc", dimer), model.path, tmp_path / "out", threads=1)
    fitted = read(tmp_path / "out" / "model.cif")
    assert fitted.chain_names == ("A", "B")
    assert np.linalg.norm(fitted.model.anchors - dimer.anchors, axis=1).max() < 0.7


def test_the_command_keeps_ligands_and_numbering(example, reference, as_file, moved, tmp_path):
    model = moved(reference)

    def edit(structure):
        for residue in structure[0][0]:
            residue.seqid = gemmi.SeqId(residue.seqid.num + 300, " ")
        structure[0].add_chain(gemmi.Chain("Z"))
        for name, row in (("A", 10), ("Z", 30)):
            atom, ion = gemmi.Atom(), gemmi.Residue()
            atom.name, atom.element = "ZN", gemmi.Element("Zn")
            atom.pos = gemmi.Position(*model.anchors[row : row + 5].mean(axis=0))
            ion.name, ion.seqid, ion.het_flag = "ZN", gemmi.SeqId(900, " "), "H"
            ion.add_atom(atom)
            structure[0][name].add_residue(ion)

    file, out = as_file(model, edit), tmp_path / "out"
    assert run_topmast("fit", example[0], file.path, "-o", out, "--threads", 1).returncode == 0
    pose = json.loads((out / "result.json").read_text())["poses"][0]
    ions = [reference.anchors[row : row + 5].mean(axis=0) for row in (10, 30)]
    for fitted in (read(out / "model.cif"), read(out / pose["file"])):
        assert fitted.labels == read(file.path).labels
        assert np.allclose(fitted.model.anchors, reference.anchors, atol=0.7)
        assert KDTree(fitted.structure.atoms.xyz[fitted.outside]).query(ions)[0].max() < 0.7
    assert np.allclose(
        model.anchors @ np.transpose(pose["rotation"]) + pose["shift"], reference.anchors, atol=0.7
    )


def test_every_copy_has_its_links(reference, as_file):
    def edit(structure):
        chain, atom, ion = structure[0][0], gemmi.Atom(), gemmi.Residue()
        atom.name, atom.element = "ZN", gemmi.Element("Zn")
        atom.pos = chain[30]["O"][0].pos + gemmi.Position(2, 0, 0)
        ion.name, ion.seqid, ion.het_flag = "ZN", gemmi.SeqId(900, " "), "H"
        ion.add_atom(atom)
        structure[0].add_chain("Z").add_residue(ion)
        structure.connections.clear()
        for name, other, end in (("A", structure[0][0][60], "N"), ("Z", ion, "ZN")):
            bond, own = gemmi.Connection(), structure[0][0][30]
            bond.type = gemmi.ConnectionType.Covale
            bond.partner1 = gemmi.AtomAddress("A", own.seqid, own.name, "O")
            bond.partner2 = gemmi.AtomAddress(name, other.seqid, other.name, end)
            structure.connections.append(bond)
        structure.write_pdb(str(path))

    path = as_file(reference).path
    as_file(reference, edit)
    poses = [Poses.of([(np.eye(3), np.array([x, 0, 0]))]) for x in (0, 80)]
    part = np.zeros(len(reference.codes))
    chains = tuple(DockedChain(chain=0, part=part, poses=pose) for pose in poses)
    files = publish(
        read(path).structure, Docking(poses=poses[0], chains=chains), provenance=PROVENANCE
    )
    links = gemmi.read_structure_string(files.files[0].text).connections
    pairs = sorted(link.partner1.chain_name + link.partner2.chain_name for link in links)
    assert pairs == ["AA", "AZ", "BB", "BC"] and len({link.name for link in links}) == 4


def test_a_model_that_is_not_there_is_said_to_be_doubtful(example, reference, as_file, tmp_path):
    mirrored = as_file(reference.replace(atoms=-reference.atoms))
    result = topmast.fit(example[0], mirrored.path, tmp_path / "out", threads=1)
    assert result.poses[0].significance < SIGNIFICANT
    assert any("stands out from chance" in notice for notice in result.notices)


def test_a_file_that_is_no_model_is_refused(example, tmp_path):
    with pytest.raises(topmast.InputError, match=r"sequence\.fasta"):
        topmast.fit(*example, tmp_path)


def test_fitting_needs_no_network(example, reference, as_file, tmp_path):
    code = (
        "import sys, topmast; topmast.fit(*sys.argv[1:], threads=1); print('torch' in sys.modules)"
    )
    command = [sys.executable, "-c", code, example[0], as_file(reference).path, tmp_path / "out"]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "False\n"
