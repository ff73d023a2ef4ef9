import ast
import json
import re
import shlex
import shutil
import struct

import gemmi
import numpy as np
import pytest
from workflow.browser import chromium
from workflow.common import build, cas, example_map
from workflow.made_up import result_of
from workflow.viewer import drawing, on_screen, share_in_density, target

from topmast.report.adding import with_report
from topmast.report.advice import advice
from topmast.report.pdb import as_pdb
from topmast.report.stretches import places_to_check
from topmast.report.view import PREVIEW_CONTOUR
from topmast.summary import warnings
from topmast_core.files.source_file import OutputFile, OutputFiles, SourceFile
from topmast_core.maps.mrc import read_map, write_map


@pytest.fixture(scope="module")
def page(built, tmp_path_factory):
    """The report alone in a folder, as when it is sent by mail."""
    with chromium() as page:
        page.open(
            shutil.copyfile(built / "report.html", tmp_path_factory.mktemp("mail") / "a.html")
        )
        page.settle()
        yield page


def test_it_opens_offline_and_without_errors(page, built):
    assert page.run("return verdict.textContent") == result_of(built).verdict.capitalize()
    addresses = [each["request"]["url"] for each in page.heard("Network.requestWillBeSent")]
    assert {address.partition(":")[0] for address in addresses[1:]} <= {"data", "blob"}
    assert not page.errors()
    assert "correlation" not in page.text("header") and not page.shown(".more")


def test_the_viewer_has_the_model_as_a_cartoon_inside_its_density(page):
    assert share_in_density(page, "cartoon", "surface") > 0.7


def test_a_letter_takes_the_view_to_its_atoms_in_a_mesh(page, built):
    numbers = result_of(built).proteins[0].chains[0].numbers
    row = len(numbers) // 2
    page.click(f".letters [data-first='{numbers[row]}']")
    page.settle()
    assert np.linalg.norm(target(page) - cas(built / "model.cif")[row]) < 3
    assert re.fullmatch(rf"Chain A, \w+ {numbers[row]}", page.text("#shown"))
    assert drawing(page, "mesh")["visuals"] == ["wireframe"]
    assert not drawing(page, "cartoon") and not drawing(page, "surface")
    assert share_in_density(page, "own", "mesh") > 0.7


def test_the_contour_has_the_maps_own_value_and_a_reset(page, built):
    level = float(re.search(r"level (\S+)", (built / "open_in_chimerax.cxc").read_text())[1])
    assert float(page.text("[name=level]")) == pytest.approx(level, rel=0.01)
    page.click("[name=contour]")
    page.settle()
    assert float(page.text("[name=level]")) > 1.5 * level
    assert drawing(page, "mesh")["isoValue"]["absoluteValue"] > 1.5 * PREVIEW_CONTOUR
    page.click("[name=restore]")
    page.settle()
    assert float(page.text("[name=level]")) == pytest.approx(level, rel=0.01)
    assert drawing(page, "mesh")["isoValue"]["absoluteValue"] == PREVIEW_CONTOUR


def test_the_caption_follows_a_click_on_a_neighbour(page, built):
    numbers = result_of(built).proteins[0].chains[0].numbers
    row = len(numbers) // 2
    page.click(f".letters [data-first='{numbers[row]}']")
    page.settle()
    page.click_at(*on_screen(page, cas(built / "model.cif")[row + 1]))
    page.settle()
    assert page.text("#shown").endswith(f" {numbers[row + 1]}")
    assert page.run("return document.querySelector('.letters .chosen').dataset.first") == str(
        numbers[row + 1]
    )
    assert not page.text("#viewer").strip()  # Mol*'s own label would take a name for HTML


def test_a_large_picture_is_saved(page):
    picture = page.save("[name=picture]", "model.png")
    assert max(struct.unpack(">II", picture[16:24])) == 3000
    assert len(picture) > 300_000  # a blank one is a tenth of that
    assert not page.errors()


def test_names_stay_text(page, built, hostile_name):
    assert page.run("return document.querySelector('.protein h3').textContent") == hostile_name
    assert page.run("return window.ran") is None
    words = shlex.split(page.run("return command.textContent"))
    assert words[2:6] == [
        str(built.parent / "ma carte.map.gz"), str(built.parent / "a.fasta"), "-o", str(built)
    ]  # fmt: skip
    assert words[6:] == ["--effort", "fast", "--refiner", "none", "--threads", "1"]
    block = gemmi.cif.read(str(built / "model.cif")).sole_block()
    stored = block.get_mmcif_category("_entity")["pdbx_description"][0]
    assert stored.encode().decode("unicode_escape") == hostile_name


def test_the_scripts_open_only_files_of_the_folder(built):
    listed = set(result_of(built).files)
    assert listed | {"result.json"} == {
        str(path.relative_to(built)) for path in built.rglob("*") if path.is_file()
    }
    chimerax, coot = ((built / f"open_in_{n}").read_text() for n in ("chimerax.cxc", "coot.py"))
    texts = [n.value for n in ast.walk(ast.parse(coot)) if isinstance(n, ast.Constant)]
    opened = ["model.cif", "map_around_model.mrc"]
    assert [text for text in texts if isinstance(text, str)] == opened
    assert re.findall("^open (.*)", chimerax, re.MULTILINE) == opened


def test_the_pdb_file_is_the_model_and_is_left_out_if_it_cannot_be(built):
    assert np.array_equal(cas(built / "model.pdb"), cas(built / "model.cif"))
    structure = gemmi.read_structure(str(built / "model.cif"))
    assert as_pdb(structure, np.full((1, 3), -1000.0)) is None
    structure.rename_chain("A", "AA")
    assert as_pdb(structure, np.zeros((1, 3))) is None


def test_a_flipped_map_is_announced_and_shown_flipped(example, tmp_path):
    density = example_map()
    density = density.replace(origin=density.origin + 0.4 * density.voxel_size)
    write_map(density.flipped(), tmp_path / "mirrored.mrc")
    build(tmp_path / "mirrored.mrc", example[1], out := tmp_path / "out")
    assert '<p class="warning">THE MAP WAS FLIPPED' in (out / "report.html").read_text()
    shown, atoms = read_map(SourceFile.at(out / "map_around_model.mrc")), cas(out / "model.cif")
    near = atoms + np.random.default_rng(0).normal(size=atoms.shape)
    assert np.corrcoef(shown.at(near), density.at(near))[0, 1] > 0.97


def test_doubts_and_gaps_are_listed_worst_first(built):
    result = result_of(built)
    result.proteins = result.proteins[:1]
    chain = result.proteins[0].chains[0]
    chain.numbers = [n for n in range(3, 61) if n not in (40, 41)]
    chain.backbone_confidence = [0.2 if n == 50 else 1 for n in chain.numbers]
    doubts = {10: 0.3, 11: 0.3, 14: 0.3, 30: 0.7, 50: 0.2}
    chain.confidence = [doubts.get(n, 1) for n in chain.numbers]
    assert [(p.first, p.last, p.reason) for p in places_to_check(result)] == [
        (10, 14, "May be out of register"),
        (39, 42, "Gap of 2 between these"),
        (50, 50, "Doubtful backbone"),
    ]


def test_a_stretch_is_called_what_most_of_it_is_coloured(built):
    result = result_of(built)
    chain = result.proteins[0].chains[0]
    chain.numbers = list(range(1, 41))
    chain.confidence = [0.3 if n <= 20 or n > 30 else 1 for n in chain.numbers]
    chain.backbone_confidence = [0.2 if n <= 3 or n > 32 else 1 for n in chain.numbers]
    assert [place.reason for place in places_to_check(result)] == [
        "May be out of register; doubtful backbone at 3 of 20 residues",
        "Doubtful backbone at 8 of 10 residues",
    ]


def test_nothing_is_advised_that_was_just_tried(built):
    result = result_of(built)
    result.verdict = "unreliable"
    assert [each.typed.split()[0] for each in advice(result)] == [
        "model_confident.cif", "--refiner", "--predicted", "--half-map", "--effort"
    ]  # fmt: skip
    result.inputs |= {"predicted/0": {}, "half/1": {}}
    result.settings |= {"effort": "exhaustive", "refiner": "built-in"}
    result.files.remove("model_confident.cif")
    assert not advice(result)
    result.sequence_match = "relative"
    assert [each.typed.split()[0] for each in advice(result)] == ["--database"]
    for flipped, other in {False: "flip", True: "keep"}.items():
        result.survey = result.survey.replace(hand="undecided", flipped=flipped)
        assert re.findall(r"--hand (\w+)", " ".join(warnings(result))) == [other]


def test_a_result_with_no_survey_no_daq_and_no_map_at_hand(built):
    fields = json.loads((built / "result.json").read_text())
    fields |= {"survey": None, "voxel_size": None, "files": ["model.cif"]}
    for scored in [*fields["models"], *(c for p in fields["proteins"] for c in p["chains"])]:
        scored["daq"] = None
    texts = {"model.cif": (built / "model.cif").read_text(), "result.json": json.dumps(fields)}
    output = OutputFiles(files=tuple(OutputFile.of_text(*item) for item in texts.items()))
    files = {file.name: file.text for file in with_report(output, None, "").files}
    assert "The map was not at hand" in files["report.html"]
    assert 'class="daq"' not in files["report.html"]
    assert "map_around_model" not in files["open_in_coot.py"] + files["result.json"]
