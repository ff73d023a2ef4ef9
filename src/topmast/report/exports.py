"""The texts that can be saved from the page. None holds a user's own words."""

from collections.abc import Iterable

from topmast.report.figures import Figure
from topmast.report.plots import FscCurve
from topmast_core.results.result import BuildResult


def guessed_fasta(result: BuildResult) -> str:
    return "".join(
        f">chain_{'_'.join(chain.name for chain in protein.chains)} guessed from the density\n"
        f"{protein.sequence}\n"
        for protein in result.molecules
        if protein.chains and not protein.given
    )


def figures_table(result: BuildResult, figures: list[Figure]) -> str:
    chains = sum(len(protein.chains) for protein in result.molecules)
    built = [("Chains built", chains, ""), ("Residues built", result.models[0].residues, "")]
    return _tsv([("figure", "value", "note"), *built, *figures])


def curves_table(curves: list[FscCurve]) -> str:
    rows = (
        (curve.title, *point)
        for curve in curves
        for point in zip(curve.frequencies, curve.values, strict=True)
    )
    return _tsv([("curve", "frequency, 1/Å", "FSC"), *rows])


def _tsv(rows: Iterable[Iterable[object]]) -> str:
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)
