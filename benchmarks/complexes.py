"""Measure what chain assignment and symmetry are worth, and whether copies come out alike.

python benchmarks/complexes.py
"""

import tempfile
from pathlib import Path

from harness import DATA, cases, print_header, print_row, referee

import topmast
from topmast.running import run_job
from topmast_core.settings import Settings

OLIGOMERS = ("0093_hcn4", "1461_vp6_trimer", "2867_measles")
UNREFERENCED = ("0775_cnt3_trimer", "3073_bsmv")
VARIANTS = {
    "Default": Settings(),
    "No symmetry": Settings(symmetry=False),
    "No chain assignment": Settings(chain_assignment=False),
    "Neither": Settings(symmetry=False, chain_assignment=False),
}


def main(out: Path) -> None:
    print_header("`tm` / `placed`", *VARIANTS)
    for case in cases(OLIGOMERS):
        cells = []
        for settings in VARIANTS.values():
            run_job(
                "build", {"map": case.map, "sequences": case.fasta}, settings, out, overwrite=True
            )
            figures = referee(case.folder, out / "model.cif")
            cells.append(f"{figures['tm']:.3f} / {figures['placed']:.3f}")
        print_row(case.name, *cells)

    print_header("Map", "Residues in each chain", "Symmetry", "Cα RMSD between copies, Å")
    for name in UNREFERENCED:
        folder = DATA / "unreferenced" / name
        result = topmast.build(
            folder / "map.mrc.gz", folder / "sequence.fasta", out, overwrite=True
        )
        sizes = (len(chain.numbers) for protein in result.proteins for chain in protein.chains)
        rmsds = (operator.rmsd for operator in result.symmetry.operators)
        print_row(
            name, ", ".join(map(str, sizes)), result.symmetry.describe(), ", ".join(map(str, rmsds))
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
