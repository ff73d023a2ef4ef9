"""A structural biologist's jobs in the report of a poor complex, which is made up by tiling."""

import csv
import re
import zlib
from xml.etree import ElementTree

import pytest
from workflow.browser import chromium
from workflow.made_up import tiled, write_report
from workflow.viewer import drawing, residues, share_in_density

from topmast.report.stretches import RESIDUE_NAMES, Trust, places_to_check
from topmast_core.files.source_file import SourceFile
from topmast_core.maps.mrc import read_map, write_map
from topmast_core.results.half_maps import CrossValidation, Curve, HalfMapResult
from topmast_core.results.hits import Hit, Hits
from topmast_core.results.result import ChangedResidue, ProteinResult

FIRST_PLACE = "#places tr[data-first] button"


@pytest.fixture(scope="module")
def poor(built, tmp_path_factory, hostile_name):
    """Its page and result. It has a long doubt, a long gap, a changed letter and a stranger."""
    folder = tmp_path_factory.mktemp("poor")
    result, structure = tiled(built, (2, 2, 2), folder / "map.mrc")
    chains = [protein.chains[0] for protein in result.proteins]
    for chain in chains:
        chain.confidence = [0.4 if n in (20, 70) else 1 for n in chain.numbers]
        chain.backbone_confidence = [1] * len(chain.numbers)
    chains[0].confidence = [0 if 5 <= n <= 90 else 1 for n in chains[0].numbers]
    gap = slice(chains[1].numbers.index(31), chains[1].numbers.index(61))
    for values in (chains[1].numbers, chains[1].confidence, chains[1].backbone_confidence):
        del values[gap]
    del chains[1].daq[gap], structure[0]["B"][gap]
    chains[2].changed = [ChangedResidue(number=20, given=result.proteins[2].sequence[19], seen="W")]
    chains[3].identity = 0.62
    result.proteins[7].given = False
    chains[7].backbone_confidence = [0.5] * len(chains[7].numbers)
    result.proteins.append(ProteinResult(name="absent", sequence="MKV", given=True, chains=[]))
    result.verdict, result.sequence_match, result.quality.correlation = (
        "unreliable", "relative", 0.48
    )  # fmt: skip
    result.survey = result.survey.replace(hand="wrong", flipped=True)
    result.models += [
        result.models[0].model_copy(update={"file": f"models/rank_{n:02}.cif"})
        for n in range(2, 11)
    ]
    result.inputs |= dict.fromkeys(("half/1", "half/2", "database"), result.inputs["map"])
    flipped = read_map(SourceFile.at(folder / "map.mrc")).flipped()
    write_map(flipped, folder / "map.mrc")
    curve = Curve(frequencies=result.quality.fsc_frequencies, fsc=result.quality.fsc)
    check = CrossValidation(work=curve, free=curve, gap=0.2, overfits=True)
    halves = HalfMapResult(resolution=3.4, sharpening=-80, halves=curve, cross_validation=check)
    hit = Hit(
        trace=1, trace_residues=96, rank=1, name=hostile_name, first=1, last=96, bits=90,
        e_value=1e-9, agreement=0.9, accepted=True,
    )  # fmt: skip
    hits = Hits(proteins_searched=4000, traces=1, hits=[hit] * 12)
    path = folder / "report.html"
    write_report(path, result, structure, folder / "map.mrc", half_maps=halves, hits=hits)
    return path, result


@pytest.fixture(scope="module")
def opened(poor):
    """The page, which is clicked and unticked before its viewer has started."""
    with chromium() as page:
        early = f"""addEventListener("DOMContentLoaded", () => {{
          window.wasEarly = !window.molstar;
          for (const each of ["{FIRST_PLACE}", "[name=density]"]) {{
            document.querySelector(each).click();
          }}
        }})"""
        page.call("Page.addScriptToEvaluateOnNewDocument", source=early)
        page.open(poor[0])
        page.settle()
        yield page


@pytest.fixture
def page(opened):
    yield opened
    opened.resize(1000, 700)
    assert not opened.errors()


def go_to(page, address):
    page.run("const box = byId('go-to').elements.address; box.focus(); box.select()")
    page.call("Input.insertText", text=address)
    page.press("Enter")


def marked_row(page):
    (row,) = page.shown("#places [aria-current]")
    return row.split()[:2]


def test_what_is_done_while_the_viewer_starts_takes_effect(page):
    assert page.run("return wasEarly")
    assert drawing(page, "own") and not drawing(page, "mesh") and not drawing(page, "cartoon")
    page.click("[name=density]")


def test_long_lists_say_how_long_they_are_and_are_printed_whole_in_colour(page, poor):
    counts = {
        "#places tr[data-first]": len(places_to_check(poor[1])),
        ".chain": 8, "#hits td.name": 12, "#models a": 10,
    }  # fmt: skip
    assert all(len(page.shown(items)) < count for items, count in counts.items())
    assert [int(text.split()[2]) for text in page.shown(".more")] == list(counts.values())

    page.run("""addEventListener("beforeprint", () => {
        window.unread = document.querySelectorAll(".chain details:not([open]), .letters:empty");
    })""")
    streams = re.findall(rb"FlateDecode[^>]*>>\s*stream\n(.*?)\nendstream", page.pdf(), re.DOTALL)
    fills = re.findall(rb"([\d.]+) ([\d.]+) ([\d.]+) rg", b"".join(map(zlib.decompress, streams)))
    colours = {"#" + bytes(round(255 * float(part)) for part in fill).hex() for fill in fills}
    assert colours >= {trust.colour for trust in Trust}
    assert page.run("return unread.length") == 0
    page.call("Emulation.setEmulatedMedia", media="print")
    printed = {items: len(page.shown(items)) for items in counts}
    page.call("Emulation.setEmulatedMedia", media="")
    assert printed == counts

    page.click("#hits .more")
    assert len(page.shown("#hits td.name")) == 12


def test_a_long_stretch_and_a_long_gap_are_shown_as_atoms_in_density(page):
    page.click(FIRST_PLACE)
    page.settle()
    assert residues(page, "own") == [("A", number) for number in range(5, 91)]
    assert drawing(page, "mesh") and share_in_density(page, "own", "mesh") > 0.7
    page.click("#places [data-reason^='Gap of 30'] button")
    page.settle()
    assert residues(page, "own") == [("B", 30), ("B", 61)]
    assert drawing(page, "mesh") and share_in_density(page, "own", "mesh") > 0.7


@pytest.mark.parametrize("size", [(1000, 700), (390, 844)])
def test_places_are_gone_through_with_the_list_and_viewer_in_sight(page, poor, size):
    places = [[place.chain, place.residues] for place in places_to_check(poor[1])]
    page.resize(*size)
    page.click(FIRST_PLACE)
    assert marked_row(page) == places[0]
    assert all(map(page.in_sight, (FIRST_PLACE, "#viewer", "#caption", "#next")))
    page.click("#next")
    assert marked_row(page) == places[1]
    page.click("#previous")
    page.click("#previous")
    go_to(page, "G 50")
    assert page.in_sight("#viewer") and page.in_sight(".letters .chosen")
    page.click("#back")
    assert marked_row(page) == places[-1] and page.in_sight("#places [aria-current]")
    assert page.text("#shown").startswith(f"Chain {places[-1][0]},")
    assert page.run("return document.documentElement.scrollWidth") == size[0]


def test_a_residue_is_found_by_its_number(page, poor):
    protein = poor[1].proteins[2]
    daq = protein.chains[0].daq[protein.chains[0].numbers.index(20)]
    go_to(page, "c20")
    page.settle()
    assert residues(page, "own") == [("C", 20)]
    assert page.text("#caption") == (
        f"Chain C, {RESIDUE_NAMES[protein.sequence[19]]} 20: the density shows Trp; "
        f"confidence 0.40, backbone confidence 1.00, DAQ {daq:.2f}."
    )
    assert page.shown(".letters .chosen.changed") == [protein.sequence[19]]
    label = "getComputedStyle(document.activeElement.parentElement, '::before').content"
    assert page.run(f"return {label}") == '"11"'
    go_to(page, "B:40")
    page.settle()
    assert "not built" in page.text("#caption") and residues(page, "own") == [("B", 30), ("B", 61)]
    go_to(page, "H 40")
    assert "a guess" in page.text("#caption") and "DAQ" not in page.text("#caption")
    for address, fault in {"Z 1": "No chain Z", "A 97": "1 to 96", "Trp": "such as A"}.items():
        go_to(page, address)
        assert fault in page.text("[name=fault]")


def test_the_keyboard_reaches_any_stretch_and_residue(page):
    page.run("document.querySelector('#go-to button').focus()")
    page.press("Tab", "Tab", "ArrowRight")  # past the link to the guessed sequences
    assert page.text("#shown") == "Chain A, 5–90"
    page.press("Tab", "Enter")
    page.settle()
    page.press("Tab", "ArrowDown", "ArrowRight")
    assert re.fullmatch(r"Chain A, \w+ 12", page.text("#shown"))
    assert page.run("return getComputedStyle(document.activeElement).outlineStyle") == "solid"
    page.press("End")
    assert page.text("#shown").endswith(" 96") and page.in_sight(":focus")


def test_the_legend_follows_the_colouring(page):
    page.click("#whole")
    assert page.shown("#legend li") == [trust.meaning for trust in Trust]
    page.run("controls.colour.focus()")
    page.press("ArrowDown")
    page.settle()
    assert page.shown("#legend li") == list("ABCDEFGH")
    assert drawing(page, "cartoon")["colouring"] == "chain"
    assert "polymer-trace" in drawing(page, "cartoon")["visuals"]


def test_nothing_covers_the_enlarged_viewer_and_there_is_a_way_out(page):
    page.click(FIRST_PLACE)
    assert not page.shown("#viewer button")
    page.click("[name=enlarge]")
    assert page.run("return byId('viewer').clientWidth") > 950
    assert page.in_sight("[name=enlarge]") and not page.in_sight(".daq")
    page.press("Escape")
    assert page.run("return byId('viewer').clientWidth") < 600


def test_the_plot_and_figures_are_saved(page):
    plot = ElementTree.fromstring(page.save("[download='fsc.svg']", "fsc.svg"))
    curves = plot.findall("{http://www.w3.org/2000/svg}polyline")
    assert [curve.get("fill") for curve in curves] == ["none"] * 4
    assert {"Resolution (Å)", "Fourier shell correlation", "free half"} < set(plot.itertext())
    figures, points = (
        list(csv.reader(page.save(f"[download='{n}']", n).decode().splitlines(), delimiter="\t"))
        for n in ("figures.tsv", "fsc.tsv")
    )
    assert ["Map-model correlation", "0.480", "poor: under 0.700"] in figures
    assert len({row[0] for row in points[1:]}) == 4


def test_a_poor_result_says_what_is_wrong_and_what_to_try(page, hostile_name):
    warnings = " ".join(page.shown(".warning"))
    for words in ("FLIPPED", "RELATIVE'S", "C:", "overfits", "correlation: 0.480"):
        assert words in warnings
    assert "--predicted" in page.text("#advice") and "model_confident.cif" in page.text("#advice")
    assert "62% identical" in page.text("[data-chain=D] summary")
    assert page.shown("#absent li") == ["absent"]
    assert page.text("#hits td.name") == hostile_name and page.run("return window.ran") is None
