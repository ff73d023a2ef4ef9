"""The few lines that close a command."""

from collections.abc import Mapping
from pathlib import Path

from topmast_core.result import (
    FLIPPED_MAP_FILE,
    RESULT_FILE,
    BuildResult,
    ProteinResult,
    ScoreResult,
)

NAME_WIDTH = 40


def summarise(result: BuildResult, folder: Path) -> str:
    best, unmatched = result.models[0], [p for p in result.proteins if not p.given and p.chains]
    lines = [
        f"Built {best.residues:,} residues, {best.confident_residues:,} of them confidently, "
        f"at about {result.survey.resolution} Å: {result.verdict}.",
        *(f"  {_printable(p.name)}: {_extent(p)}" for p in result.proteins if p.given),
    ]
    if unmatched:
        residues = sum(len(protein.chains[0].numbers) for protein in unmatched)
        lines.append(f"  matching no sequence: {residues:,} residues in {len(unmatched)} chain(s)")
    if result.symmetry.kind != "none":
        lines.append(f"Symmetry: {result.symmetry.describe()}")
    if result.survey.flipped:
        lines.append(f"THE MAP WAS FLIPPED. The model fits {folder / FLIPPED_MAP_FILE}")
    if result.voxel_size.suggested:
        lines.append(f"THE VOXEL SIZE LOOKS WRONG. Try --voxel-size {result.voxel_size.suggested}")
    return "\n".join([*lines, f"Model:   {folder / best.file}", f"Details: {folder / RESULT_FILE}"])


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


def _printable(name: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in name[:NAME_WIDTH])


def _extent(protein: ProteinResult) -> str:
    if not protein.chains:
        return "not found in the map"
    length, counts = len(protein.sequence), [len(chain.numbers) for chain in protein.chains]
    if len(counts) == 1:
        name = protein.chains[0].name
        return f"chain {name}, {counts[0]} of {length} residues ({counts[0] / length:.0%})"
    span = f"{min(counts)} to {max(counts)}" if min(counts) < max(counts) else f"{counts[0]}"
    return f"{len(counts)} chains, each with {span} of {length} residues"
