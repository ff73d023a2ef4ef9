"""The few lines that close a command."""

from collections.abc import Mapping
from pathlib import Path

from topmast.added_files import REPORT_FILE
from topmast.text import printable
from topmast_core.files.source_file import name_of
from topmast_core.results.fit import FitResult
from topmast_core.results.refinement import RefineResult
from topmast_core.results.result import (
    FLIPPED_MAP_FILE,
    MODEL_FILE,
    RESULT_FILE,
    BuildResult,
    ProteinResult,
    ScoreResult,
)
from topmast_core.results.sequence_warnings import sequence_warnings

NAME_WIDTH = 40
MOST_PROTEINS = 10  # that get a line each, of those built and of those not found
FIGURES = {  # field: title and format
    "correlation": ("Map-model correlation", ".3f"),
    "bond_rmsd": ("Bond RMSD, Å", ".3f"),
    "angle_rmsd": ("Angle RMSD, degrees", ".2f"),
    "ramachandran_favoured": ("Ramachandran favoured", ".1%"),
    "ramachandran_outliers": ("Ramachandran outliers", ".1%"),
    "rotamer_outliers": ("Rotamer outliers", ".1%"),
    "clashscore": ("Clashscore", ".1f"),
}


def headline(result: BuildResult) -> str:
    best = result.models[0]
    resolution = f", at about {result.survey.resolution:.1f} Å" if result.survey else ""
    confident = f", {best.confident_residues:,} of them confidently"
    names = confident if result.sequenced else " with guessed amino acids"
    built = f"Built {best.residues:,} residues{names}{resolution}."
    if not (share := result.completeness):
        return built
    sequences = (
        "" if share.sequences is None else f"holds {share.sequences:.0%} of the sequences and "
    )
    return f"{built} The model {sequences}explains {share.density:.0%} of the density."


def warnings(result: BuildResult) -> list[str]:
    """What must be known before the model is used."""
    found, survey = sequence_warnings(result), result.survey
    if survey and survey.flipped:
        found.append(f"THE MAP WAS FLIPPED. The model fits {FLIPPED_MAP_FILE}, not the map given.")
    if survey and survey.hand == "undecided":
        other = "keep" if survey.flipped else "flip"
        found.append(f"The map is too unclear to tell its hand; also try --hand {other}.")
    elif survey and survey.flipped == (survey.hand == "right"):
        found.append("THE MODEL IS BUILT IN WHAT LOOKS LIKE THE WRONG HAND.")
    if result.voxel_size and (suggested := result.voxel_size.suggested):
        found.append(f"THE VOXEL SIZE LOOKS WRONG. Try --voxel-size {suggested}")
    return found


def summarise(result: BuildResult, folder: Path) -> str:
    unmatched = [chain for p in result.molecules if not p.given for chain in p.chains]
    lines = [f"{headline(result)} Verdict: {result.verdict}.", *_given_proteins(result)]
    if unmatched:
        residues = sum(len(chain.numbers) for chain in unmatched)
        lines.append(f"  matching no sequence: {residues:,} residues in {len(unmatched)} chain(s)")
    if result.symmetry.kind != "none":
        lines.append(f"Symmetry: {result.symmetry.describe()}")
    files = {"Model:": result.models[0].file, "Report:": REPORT_FILE, "Details:": RESULT_FILE}
    return "\n".join([*lines, *warnings(result), *_places(folder, files)])


def summarise_fit(result: FitResult, folder: Path) -> str:
    lines = []
    for chain in result.chains:
        scores = ", ".join(f"{part.significance:.1f}" for part in chain.parts)
        lines.append(
            f"Chain {chain.name}, from chain {chain.source}: significance by part {scores}"
        )
    best = result.poses[0]
    pose = f"{best.file} (significance {best.significance:.1f})"
    files = {"Model:": MODEL_FILE, "As one body:": pose, "Details:": RESULT_FILE}
    return "\n".join([*map(printable, lines), *_places(folder, files)])


def summarise_refinement(result: RefineResult, folder: Path) -> str:
    lines = [f"{f'Refined at {result.resolution:.1f} Å':<24}{'before':>8}{'after':>8}"]
    for field, (title, style) in FIGURES.items():
        values = (getattr(quality, field) for quality in (result.before, result.after))
        cells = ("-" if value is None else format(value, style) for value in values)
        lines.append(f"{title:<24}" + "".join(f"{cell:>8}" for cell in cells))
    return "\n".join([*lines, *_places(folder, {"Model:": MODEL_FILE, "Details:": RESULT_FILE})])


def summarise_scores(result: ScoreResult) -> str:
    quality = result.quality
    figures = {
        "DAQ, amino acid": result.daq,
        "DAQ, Cα": result.daq_ca,
        "DOT": result.dot,
        "map-model correlation": quality.correlation,
        "map-model FSC = 0.5, Å": quality.fsc_resolution,
        **{name.replace("_", " "): value for name, value in quality.geometry.items()},
    }
    lines = [
        tabulate(figures),
        f"Probably out of register: {len(result.out_of_register) or 'none'}",
    ]
    for each in result.out_of_register:
        remedy = f"fits shifted by {each.shift:+}" if each.shift else "fits no nearby register"
        lines.append(f"  {_printable(each.chain)} {each.first}–{each.last}: {remedy}")
    return "\n".join(lines)


def tabulate(figures: Mapping[str, float | None]) -> str:
    width = max(map(len, figures))
    return "\n".join(
        f"{name:{width}}  {'-' if value is None else f'{value:.3f}':>7}"
        for name, value in figures.items()
    )


def _places(folder: Path, files: Mapping[str, str]) -> list[str]:
    width = max(map(len, files))
    return [f"{title:{width}} {name_of(folder / name)}" for title, name in files.items()]


def _printable(name: str) -> str:
    return printable(name[:NAME_WIDTH])


def _given_proteins(result: BuildResult) -> list[str]:
    built = [protein for protein in result.molecules if protein.given and protein.chains]
    absent = [protein for protein in result.molecules if protein.given and not protein.chains]
    named = built[:MOST_PROTEINS] + (absent if len(absent) <= MOST_PROTEINS else [])
    lines = [f"  {_printable(protein.name)}: {_extent(protein)}" for protein in named]
    if (more := len(built) - MOST_PROTEINS) > 0:
        lines.insert(MOST_PROTEINS, f"  and {more:,} more built, which the report lists")
    if len(absent) > MOST_PROTEINS:
        lines.append(f"  not found in the map: {len(absent):,} sequences, which the report lists")
    return lines


def _extent(protein: ProteinResult) -> str:
    if not protein.chains:
        return "not found in the map"
    length, counts = len(protein.sequence), [len(chain.numbers) for chain in protein.chains]
    if len(counts) == 1:
        name = protein.chains[0].name
        return f"chain {name}, {counts[0]} of {length} residues ({counts[0] / length:.0%})"
    span = f"{min(counts)} to {max(counts)}" if min(counts) < max(counts) else f"{counts[0]}"
    return f"{len(counts)} chains, each with {span} of {length} residues"
