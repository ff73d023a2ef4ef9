"""The few lines that close a build."""

from pathlib import Path

from topmast_core.result import BuildResult, ProteinResult

NAME_WIDTH = 40


def summarise(result: BuildResult, folder: Path) -> str:
    best = result.models[0]
    return "\n".join(
        [
            f"Built {best.residues:,} residues (DAQ {best.daq:.2f}, DOT {best.dot:.2f}).",
            *(f"  {_printable(p.name)}: {_extent(p)}" for p in result.proteins),
            f"Model:   {folder / best.file}",
            f"Details: {folder / 'result.json'}",
        ]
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
