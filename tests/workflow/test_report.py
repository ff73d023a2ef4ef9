import ast
import json
import re
import shlex
import shutil

import gemmi
import numpy as np
import pytest
from workflow.browser import chromium
from workflow.common import build, cas, example_map

from topmast.report.adding import with_report
from topmast.report.pdb import as_pdb
from topmast.report.stretches import places_to_check
from topmast_core.files.source_file import OutputFile, OutputFiles, SourceFile
from topmast_core.maps.mrc import read_map, write_map
from topmast_core.results.result import BuildResult


@pytest.fixture(scope="module")
def page(built, tmp_path_factory):
    """The report alone in a folder, as when it is sent by mail."""
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed; .ci/install-tools does that")
    with chromium() as page:
        page.open(
            shutil.copyfile(built / "report.html", tmp_path_factory.mktemp("mail") / "a.html")
        )
        page.until("plugin.canvas3d.reprCount.value == 2")
        yield page


def result_of(folder):
    return BuildResult.model_validate_json((folder / "result.json").read_bytes())


def representation(name):
    return (
        "[...(await started).plugin.state.data.cells.values()]"
        f".find((cell) => cell.transform.params?.type?.name == '{name}')"
    )


def test_it_opens_offline_and_without_errors(page, built):
    assert page.run("return verdict.textContent") == result_of(built).verdict.capitalize()
    addresses = [each["request"]["url"] for each in page.heard("Network.requestWillBeSent")]
    assert {address.partition(":")[0] for address in addresses[1:]} <= {"data", "blob"}
    assert not page.heard("Runtime.exceptionThrown")
    assert not [each for each in page.heard("Log.entryAdded") if each["entry"]["level"] == "error"]


def test_the_viewer_has_the_model_as_a_cartoon_inside_its_density(page):
    inside = page.run(f"""
        const {{ grid }} = {representation("isosurface")}.obj.data.sourceData;
        const {{ Vec3 }} = molstar.lib.math.LinearAlgebra;
        const {{ model }} = {representation("cartoon")}.obj.data.sourceData;
        const {{ x, y, z }} = model.atomicConformation;
        const {{ cell, fractionalBox: {{ min, max }} }} = grid.transform;
        const {{ space, data }} = grid.cells;
        const voxel = (point) => Vec3.transformMat4(point, point, cell.toFractional).map(
          (part, axis) =>
            Math.round((part - min[axis]) / (max[axis] - min[axis]) * space.dimensions[axis]));
        const levels = Array.from(x, (_, n) => space.get(data, ...voxel([x[n], y[n], z[n]])));
        return levels.filter((level) => level > controls.contour.value).length / levels.length;
    """)
    assert inside > 0.7


def test_a_letter_takes_the_view_to_its_residue(page, built):
    numbers = result_of(built).proteins[0].chains[0].numbers
    middle = cas(built / "model.cif")[len(numbers) // 2].tolist()
    page.run(
        f"document.querySelectorAll('.letters span')[{numbers[len(numbers) // 2] - 1}].click()"
    )
    page.until(f"Math.hypot(...plugin.canvas3d.camera.target.map((v, n) => v - {middle}[n])) < 3")
    assert page.run("return controls.shown.value") == f"Chain A, {numbers[len(numbers) // 2]}"


def test_the_controls_work(page):
    page.run("""
        controls.colour.value = "chain-id"; await controls.colour.onchange();
        controls.contour.value = 50; await controls.contour.onchange();
        controls.density.click();
    """)
    theme = page.run(f"return {representation('cartoon')}.transform.params.colorTheme.name")
    surface = f"const cell = {representation('isosurface')};"
    level = page.run(f"{surface} return cell.transform.params.type.params.isoValue.absoluteValue")
    visible = page.run(f"{surface} return cell.obj.data.repr.state.visible")
    assert (theme, level, visible) == ("chain-id", 50, False)
    assert not page.heard("Runtime.exceptionThrown")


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
