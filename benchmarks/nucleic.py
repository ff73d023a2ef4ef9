"""RNA and DNA: the referee's figures on real maps, and on simulated maps of held-out entries.

python benchmarks/nucleic.py [CASE | SET]... [--simulated N]
"""

import tempfile
from pathlib import Path

import numpy as np
from harness import DATA, RESULTS, cases, measured, parser_for, print_header, print_row, referee

from topmast_detector.training.corpus import read_corpus
from topmast_detector.training.whole_maps import simulate_map, write_case

FIGURES = (
    "nt_coverage", "nt_precision", "nt_placed", "nt_pairs", "nt_atom_rmsd", "nt_torn", "placed",
    "intruders",
)  # fmt: skip
RESOLUTIONS = (2.5, 3.5)  # Å
FEWEST_NUCLEOTIDES, MOST_RESIDUES = 20, 400


def build(case: Path, folder: Path) -> list[float | None]:
    """FIGURES, the share of confident bases that is right, and CPU seconds."""
    map, fasta = next(case.glob("map.mrc*")), case / "sequence.fasta"
    cost = measured("build", map, fasta, "-o", folder, "--overwrite")
    figures = {"nt_coverage": 0.0, "nt_placed": 0.0} | referee(case, folder / "model.cif")
    confident = referee(case, folder / "model_confident.cif").get("nt_named_right")
    return [*_in_order(figures), confident, round(cost.cpu)]


def _in_order(figures: dict) -> list[float | None]:
    return [None if figures.get(name) is None else float(figures[name]) for name in FIGURES]


def simulated(count: int) -> None:
    entries = [
        entry
        for entry in read_corpus(DATA / "complexes")
        if entry.held_out
        and FEWEST_NUCLEOTIDES <= len(entry.nucleotides) <= MOST_RESIDUES - len(entry.codes)
    ]
    rows = []
    for seed, entry in enumerate(entries[:count]):
        resolution = np.random.default_rng(seed).uniform(*RESOLUTIONS)
        with tempfile.TemporaryDirectory() as scratch:
            write_case(entry, simulate_map(entry, resolution, seed), Path(scratch))
            rows.append(build(Path(scratch), Path(scratch) / "out"))
        print_row(f"{entry.name}, simulated at {resolution:.1f} Å", *rows[-1])
    print_row(f"**Mean of {len(rows)}**", *np.nanmean(np.array(rows, float), axis=0))


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--simulated", type=int, metavar="N", help="so many, and no real map")
    arguments = parser.parse_args()
    print_header("Case", *(f"`{name}`" for name in FIGURES), "Confident bases right", "CPU s")
    if arguments.simulated:
        simulated(arguments.simulated)
        return
    for case in cases(arguments.cases or ["11007_polymerase", "nucleic"]):
        print_row(f"`{case.name}`", *build(case.folder, RESULTS / case.name))


if __name__ == "__main__":
    main()
