"""The refiner's figures, by programs that are not ours.

    python benchmarks/refinement.py [CASE]... [--results DIR] [--tools BIN]

DIR holds `<case>/model.cif`, by default as `accuracy.py` left them. BIN holds `molprobity.ramalyze`
and `servalcat` (`pip install cctbx-base servalcat`, best in an environment of their own).
"""

import csv
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import gemmi
import numpy as np
from harness import DATA, RESULTS, Case, cases, parser_for, print_header, print_row, referee

from topmast_core.chemistry.amino_acids import CA, CB
from topmast_core.files.source_file import SourceFile
from topmast_core.maps.model_density import around
from topmast_core.maps.mrc import read_map, write_map
from topmast_core.structure.model import Model
from topmast_core.structure.reading import parse
from topmast_detector.training.corpus import read_corpus
from topmast_refiner.backbone import build_backbone

FROM_REFEREE = ("complete", "bond_rmsd", "torn", "clashes", "rmsd", "atom_rmsd", "placed")
DOCKED = ("11007_polymerase",)  # its reference was not built in its map


def output_of(*command: object, **options) -> str:
    words = list(map(str, command))
    return subprocess.run(words, capture_output=True, text=True, check=True, **options).stdout


def ramalyze(tools: Path, model: Path) -> dict[str, float]:
    text = output_of(tools / "molprobity.ramalyze", model)
    shares = {name: float(share) for share, name in re.findall(r"SUMMARY: ([\d.]+)% (\w+)", text)}
    return {"favoured": shares["favored"], "outliers": shares["outliers"]}


def servalcat_fsc(tools: Path, case: Case, model: Path) -> dict[str, float]:
    """Å at which the FSC of the model and of the reference first fall below 0.5.

    Both are compared with the same box of the map, each within its own soft mask.
    """
    paths = {"fsc": model, "reference_fsc": case.reference}
    structures = {name: parse(path, path.name) for name, path in paths.items()}
    points = [site.atom.pos.tolist() for own in structures.values() for site in own[0].all()]
    density = around(read_map(SourceFile.at(case.map)), np.array(points))
    figures = {}
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_map(density.replace(origin=np.zeros(3)), folder / "map.mrc")  # as servalcat reads it
        for name, structure in structures.items():
            structure[0].transform_pos_and_adp(
                gemmi.Transform(gemmi.Mat33(), gemmi.Vec3(*-density.origin))
            )
            structure.remove_hydrogens()
            structure.ncs.clear()
            structure.make_mmcif_document().write_file(str(folder / "model.cif"))
            output_of(
                tools / "servalcat", "fsc", "--model", "model.cif", "--map", "map.mrc",
                "--mask_radius", 3, "--mask_soft_edge", 3, "--mask_model", "--csv", cwd=folder,
            )  # fmt: skip
            figures[name] = _crossing(folder / "fsc.csv")
    return figures


def _crossing(table: Path) -> float:
    with table.open() as stream:
        shells = [row for row in csv.DictReader(stream) if float(row["d_min"]) < 10]
    frequencies = [(1 / float(row["d_min"]) + 1 / float(row["d_max"])) / 2 for row in shells]
    column = next(name for name in shells[0] if name.startswith("fsc_FC"))
    fsc = np.array([float(row[column]) for row in shells])
    first = np.append(np.flatnonzero(fsc < 0.5), len(fsc))[0]
    pair = slice(max(first - 1, 0), first + 1)
    return round(float(1 / np.interp(-0.5, -fsc[pair], frequencies[pair])), 2)


def backbone_from_cas(structures: Path) -> dict[str, float]:
    """RMSD in Å of N, C and O, rebuilt without a map, over the entries that no table has seen."""
    errors = []
    for entry in (entry for entry in read_corpus(structures) if entry.held_out):
        atoms, zeros = np.full_like(entry.atoms, np.nan), np.zeros(len(entry.codes))
        atoms[:, CA] = entry.atoms[:, CA]
        trace = Model(
            entities=(), chain_entity=[0], chain=zeros, codes=entry.codes, atoms=atoms,
            number=np.cumsum(np.append(1, 2 - entry.bonded)), b_factors=np.zeros(atoms.shape[:2]),
            predicted=zeros,
        )  # fmt: skip
        errors.append(np.square(build_backbone(trace).atoms - entry.atoms)[:, :CB].sum(-1))
    squares = np.concatenate(errors)
    return {
        "entries": len(errors),
        "N, C, O": round(float(np.nanmean(np.delete(squares, CA, axis=1))) ** 0.5, 3),
        "N, Cα, C, O": round(float(np.nanmean(squares)) ** 0.5, 3),
    }


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--results", type=Path, default=RESULTS)
    parser.add_argument("--tools", type=Path, default=Path(sys.executable).parent)
    arguments = parser.parse_args()
    tools, deposited = arguments.tools.absolute(), []
    print_header(
        "Case", *FROM_REFEREE, "Favoured, %", "Outliers, %", "FSC, Å", "Reference's FSC, Å"
    )
    for case in cases(arguments.cases or ["clear"]):
        if not (model := arguments.results / case.name / "model.cif").exists():
            print_row(case.name, "no model")
            continue
        judged = referee(case.folder, model)
        others = ramalyze(tools, model) | servalcat_fsc(tools, case, model)
        print_row(case.name, *map(judged.get, FROM_REFEREE), *others.values())
        if case.name not in DOCKED:
            deposited.append((judged["rmsd"], judged["atom_rmsd"]))
    if deposited:
        rmsd, atom_rmsd = np.mean(deposited, axis=0)
        print(f"\nMean of {len(deposited)} deposited: rmsd {rmsd:.3f}, atom_rmsd {atom_rmsd:.3f}")
    print("Backbone from Cα alone:", backbone_from_cas(DATA / "structures"))


if __name__ == "__main__":
    main()
