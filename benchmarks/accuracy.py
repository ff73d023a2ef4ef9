"""Build every case, and tabulate the referee's figures, wall time, CPU time and peak memory.

python benchmarks/accuracy.py [CASE | SET]... [--no-fasta] [--out DIR] [--options='--effort fast']
"""

import json
import shlex
import shutil
from itertools import groupby
from pathlib import Path
from statistics import fmean

from harness import RESULTS, cases, measured, parser_for, print_header, print_row, referee

FIGURES = ("coverage", "precision", "aa_match", "placed", "tm", "rmsd")


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--out", type=Path, default=RESULTS)
    parser.add_argument("--no-fasta", action="store_true")
    parser.add_argument("--options", type=shlex.split, default=[], help="for topmast build")
    arguments = parser.parse_args()
    titles = (f"`{name}`" for name in FIGURES)
    print_header("Case", "Å", "Residues", *titles, "Wall s", "CPU s", "GB", "Verdict")
    for name, members in groupby(cases(arguments.cases), lambda case: case.set):
        rows = []
        for case in members:
            folder = arguments.out / case.name
            shutil.rmtree(folder, ignore_errors=True)
            fasta = [] if arguments.no_fasta else [case.fasta]
            cost = measured("build", case.map, *fasta, "-o", folder, *arguments.options)
            figures = referee(case.folder, folder / "model.cif")
            result = folder / "result.json"
            verdict = (
                json.loads(result.read_text())["verdict"] if result.exists() else "nothing built"
            )
            rows.append(figures | ({} if case.zoned else {"precision": None}))
            print_row(
                case.name, f"{case.resolution:g}", case.residues, *map(rows[-1].get, FIGURES),
                f"{cost.wall:.1f}", f"{cost.cpu:.1f}", f"{cost.memory:.1f}", verdict,
            )  # fmt: skip
        columns = ([row[key] for row in rows if row.get(key) is not None] for key in FIGURES)
        print_row(
            f"**{name}, mean**", "", "", *(fmean(c) if c else None for c in columns), *[""] * 4
        )


if __name__ == "__main__":
    main()
