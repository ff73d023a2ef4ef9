"""MDFF runs on OpenMM. Rosetta is licensed, so a stand-in plays its side of the job's files."""

import sys
from xml.etree import ElementTree

import numpy as np
import pytest

import topmast
from topmast_core.errors import InputError, TopmastError
from topmast_core.settings import Settings
from topmast_core.structure.stereochemistry import summarise_geometry
from topmast_orchestrator.known import Known
from topmast_orchestrator.machine import Job, Plan
from topmast_orchestrator.refinement import refine_backbone
from topmast_refiner import rosetta
from topmast_refiner.constraints import UNCONSTRAINED
from topmast_refiner.installed import ROSETTA
from topmast_refiner.mdff import mdff
from topmast_refiner.rounds import complete

# It returns the template, with each residue that the FASTA adds put far out in the solvent.
STAND_IN = """
import gemmi, pathlib, sys
flags = dict((line + " ").split(" ", 1) for line in open(sys.argv[1][1:]).read().splitlines())
flags = {name: value.strip() for name, value in flags.items()}
assert all(pathlib.Path(flags[f]).exists() for f in ("-parser:protocol", "-edensity:mapfile"))
template = gemmi.read_structure("template.pdb")
known = {residue.seqid.num: residue for chain in template[0] for residue in chain}
model, number = gemmi.Model(1), 0
for name, letters in zip("ABCDEFG", open(flags["-in:file:fasta"]).read().split()[1].split("/")):
    chain = gemmi.Chain(name)
    for letter in letters:
        number += 1
        residue = known.get(number, known[1]).clone()
        if number not in known:
            residue.name = gemmi.expand_one_letter(letter, gemmi.ResidueKind.AA)
            for atom in residue:
                atom.pos += gemmi.Position(200, 0, 0)
        residue.seqid = gemmi.SeqId(number, " ")
        chain.add_residue(residue)
    model.add_chain(chain)
result = gemmi.Structure()
result.add_model(model)
result.write_pdb(flags["-out:path:all"] + "/S_0001.pdb")
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(code):
        path = tmp_path / "rosetta_scripts"
        path.write_text(f"#!{sys.executable}\n{code}")
        path.chmod(0o755)
        monkeypatch.setenv(ROSETTA, str(path))

    return install


def test_what_rosetta_returns_is_back_in_the_maps_frame(reference, density, install, rmsd):
    install(STAND_IN)
    gapped = reference.select("residues", np.r_[:20, 23:40, 60 : len(reference.codes)])
    returned = rosetta.rosetta(density, gapped)
    assert returned.number.tolist() == gapped.number.tolist()
    assert rmsd(returned.atoms, gapped.atoms) < 0.01


def test_the_rosetta_protocol_names_only_what_it_defines():
    root = ElementTree.fromstring(rosetta.PROTOCOL)
    mover = root.find("MOVERS/Hybridize")
    used = {value for key, value in mover.attrib.items() if key.endswith("_scorefxn")}
    assert used == {function.get("name") for function in root.find("SCOREFXNS")}
    assert root.find("PROTOCOLS/Add").get("mover") == mover.get("name")


@pytest.mark.parametrize("method", ["deep", "mainmast"])
def test_rosettas_absence_is_explained_before_any_other_work(
    method, example, tmp_path, monkeypatch
):
    monkeypatch.delenv(ROSETTA, raising=False)
    events = []
    with pytest.raises(InputError, match=ROSETTA):
        topmast.build(*example, tmp_path, method=method, refiner="rosetta", observe=events.append)
    assert {event.task for event in events} == {"check_refiner"}


def test_rosettas_absence_and_its_failure_are_explained(reference, density, install, monkeypatch):
    monkeypatch.delenv(ROSETTA, raising=False)
    with pytest.raises(InputError, match=ROSETTA):
        rosetta.rosetta(density, reference)
    install("raise SystemExit('no database')")
    with pytest.raises(TopmastError, match="status 1 and no model: no database"):
        rosetta.rosetta(density, reference)


def test_mdff_pulls_a_model_into_its_map_the_same_way_each_time(reference, simulate, rmsd):
    pytest.importorskip("pdbfixer")
    piece = complete(reference.select("residues", np.r_[10:18, 20:26, 28]), UNCONSTRAINED)
    density, start = simulate(piece), piece.replace(atoms=piece.atoms + 0.8)
    fitted = mdff(density, start)
    assert rmsd(fitted.anchors, piece.anchors) < 0.7 * rmsd(start.anchors, piece.anchors)
    assert summarise_geometry(fitted).bond_rmsd < 0.03
    assert np.array_equal(mdff(density, start).atoms, fitted.atoms, equal_nan=True)


@pytest.mark.parametrize("refiner", ["built-in", "mdff", "rosetta"])
def test_exhaustive_effort_plans_five_different_models(refiner):
    settings = Settings(effort="exhaustive", refiner=refiner)
    plan = Plan(Job(kind="build", inputs={}, settings=settings), {})
    models = refine_backbone(plan, Known("map", "prepared", "sequences", []), "traced", "trace")
    assert len({str(plan.tasks[name].options) for name in models.values()}) == 5
