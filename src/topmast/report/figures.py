"""The figures of a model's fit and geometry, and which of them are poor."""

from typing import NamedTuple

from topmast.summary import FIGURES
from topmast_core.results.half_maps import GOLD_STANDARD, HalfMapResult
from topmast_core.results.result import BuildResult

# Beyond these a referee would ask questions. They are well short of what a finished model reaches.
LEAST = {"correlation": 0.7, "ramachandran_favoured": 0.9}
MOST = {
    "bond_rmsd": 0.02,
    "angle_rmsd": 2.0,
    "ramachandran_outliers": 0.01,
    "rotamer_outliers": 0.03,
    "clashscore": 20.0,
}
MOST_FSC_RATIO = 1.3  # of the map-model resolution to the map's


class Figure(NamedTuple):
    title: str
    value: str
    fault: str = ""  # why it is poor, if it is


def figures(result: BuildResult, halves: HalfMapResult | None) -> list[Figure]:
    found = [_fsc_resolution(result)]
    if halves:
        found.insert(0, Figure(f"Half-map FSC = {GOLD_STANDARD}, Å", f"{halves.resolution:.2f}"))
    values = {"correlation": result.quality.correlation} | result.quality.geometry
    found += [_judged(name, value) for name in FIGURES if (value := values.get(name)) is not None]
    if result.symmetry.kind != "none":
        found.append(Figure("Symmetry", result.symmetry.describe()))
    return found


def _fsc_resolution(result: BuildResult) -> Figure:
    reached, survey = result.quality.fsc_resolution, result.survey
    fault = ""
    if survey and reached > MOST_FSC_RATIO * survey.resolution:
        fault = f"poor: the map reaches about {survey.resolution:.1f}"
    return Figure("Map-model FSC = 0.5, Å", f"{reached:.2f}", fault)


def _judged(name: str, value: float) -> Figure:
    title, style = FIGURES[name]
    fault = ""
    if value < LEAST.get(name, value):
        fault = f"poor: under {LEAST[name]:{style}}"
    elif value > MOST.get(name, value):
        fault = f"poor: over {MOST[name]:{style}}"
    return Figure(title, format(value, style), fault)
