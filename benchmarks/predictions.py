"""Measure builds with a prediction, sound or spoilt, and `topmast fit`. Prints Markdown tables.

    python benchmarks/predictions.py [CASE]... [--only builds|spoilt|fit]

Every prediction is first moved by a seeded random rigid motion. Everything runs on one thread.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import gemmi
import numpy as np
from harness import DATA, measured, print_header, print_row, referee
from scipy.spatial.transform import Rotation

import topmast

CASES = ("2513_hydrogenase", "6272_vp6", "1461_vp6_trimer", "2867_measles")
# The released VESPER on a Zen 5 core: CPU seconds for three resolutions, top pose's tm and placed.
VESPER = {"6272_vp6": (300, 0.54, 0.40), "1461_vp6_trimer": (303, 0.21, 0.15)}
BEND = 40  # degrees


def read(path: Path) -> gemmi.Structure:
    structure = gemmi.read_structure(str(path))
    structure.remove_hydrogens()
    return structure


def turn(residues: list[gemmi.Residue], rotation: Rotation, pivot: np.ndarray) -> None:
    for atom in (atom for residue in residues for atom in residue):
        atom.pos = gemmi.Position(*rotation.apply(np.array(atom.pos.tolist()) - pivot) + pivot)


def write_moved(structure: gemmi.Structure, path: Path) -> Path:
    random = np.random.default_rng(0)
    residues = [residue for chain in structure[0] for residue in chain]
    turn(residues, Rotation.random(rng=random), random.normal(0, 50, 3))
    structure.write_minimal_pdb(str(path))
    return path


def bent(structure: gemmi.Structure) -> gemmi.Structure:
    """Each chain kinked at a quarter, half and three quarters of its length."""
    for chain in structure[0]:
        for quarter, axis in enumerate(np.eye(3), 1):
            tail = list(chain)[quarter * len(chain) // 4 :]
            pivot = np.array(tail[0]["CA"][0].pos.tolist())
            turn(tail, Rotation.from_rotvec(BEND * axis, degrees=True), pivot)
    return structure


def rethreaded(structure: gemmi.Structure, fold: gemmi.Structure, shift: int) -> gemmi.Structure:
    """The sequences of `structure` laid on the backbones of `fold`, `shift` residues along."""
    threaded = gemmi.Model(1)
    for index, chain in enumerate(structure[0]):
        threaded.add_chain(gemmi.Chain(chain.name))
        for named, placed in zip(chain, list(fold[0][index % len(fold[0])])[shift:], strict=False):
            residue = gemmi.Residue()
            residue.name, residue.seqid = named.name, named.seqid
            for name in ("N", "CA", "C", "O"):
                residue.add_atom(placed[name][0])
            threaded[index].add_residue(residue)
    result = gemmi.Structure()
    result.add_model(threaded)
    return result


def spoilt(own: Path, other: Path) -> Iterator[tuple[str, gemmi.Structure]]:
    yield "another protein", read(other)
    yield "its fold, our sequence", rethreaded(read(own), read(other), 0)
    yield "bent", bent(read(own))
    for shift in (1, 4):
        yield f"shifted by {shift}", rethreaded(read(own), read(own), shift)


class Bench:
    def __init__(self, scratch: Path) -> None:
        self.maps, self.scratch = DATA / "maps", scratch

    def prediction(self, case: str) -> Path:
        return self.maps / case / "predicted.pdb"

    def build(self, case: str, prediction: gemmi.Structure | None) -> tuple[float, float, float]:
        """tm, placed and CPU seconds. The process is warm, so imports do not flatter the ratio."""
        folder, out = self.maps / case, self.scratch / "build"
        files = [write_moved(prediction, self.scratch / "moved.pdb")] if prediction else []
        started = time.process_time()
        topmast.build(
            folder / "map.mrc.gz", folder / "sequence.fasta", out,
            predicted=files, overwrite=True, threads=1,
        )  # fmt: skip
        seconds = time.process_time() - started
        figures = referee(folder, out / "model.cif")
        return figures["tm"], figures["placed"], seconds

    def fit(self, case: str) -> list[str]:
        """CPU seconds of the whole command, then its top rigid pose and its fitted model."""
        folder, out = self.maps / case, self.scratch / "fit"
        moved = write_moved(read(self.prediction(case)), self.scratch / "moved.pdb")
        command = ["fit", folder / "map.mrc.gz", moved, "-o", out, "--overwrite", "--threads", 1]
        seconds = measured(*command).cpu
        pose = json.loads((out / "result.json").read_text())["poses"][0]["file"]
        figures = [referee(folder, out / name) for name in (pose, "model.cif")]
        return [f"{seconds:.1f}", *(f"{each['tm']:.3f} / {each['placed']:.3f}" for each in figures)]


def measure_builds(bench: Bench, cases: list[str]) -> None:
    bench.build(cases[0], read(bench.prediction(cases[0])))  # warms up
    print_header("Case", "Without: tm / placed", "With", "CPU s without", "With", "Ratio")
    for case in cases:
        plain, helped = bench.build(case, None), bench.build(case, read(bench.prediction(case)))
        scores = [f"{tm:.3f} / {placed:.3f}" for tm, placed, _ in (plain, helped)]
        print_row(
            case, *scores, f"{plain[2]:.1f}", f"{helped[2]:.1f}", f"{helped[2] / plain[2]:.2f}"
        )


def measure_spoilt(bench: Bench, cases: list[str]) -> None:
    for index, case in enumerate(cases):
        other = bench.prediction(CASES[1] if case == CASES[-1] else CASES[-1])
        variants = dict(spoilt(bench.prediction(case), other))
        if not index:
            print_header("Change in tm / placed with", *variants)
        plain = bench.build(case, None)
        changes = [np.subtract(bench.build(case, each), plain) for each in variants.values()]
        print_row(case, *(f"{tm:+.3f} / {placed:+.3f}" for tm, placed, _ in changes))


def measure_fit(bench: Bench, cases: list[str]) -> None:
    bench.fit(cases[0])  # compiles
    print_header("Case", "CPU s", "Top pose: tm / placed", "model.cif", "VESPER: CPU s", "Top pose")
    for case in cases:
        seconds, *scores = VESPER.get(case, ("",))
        print_row(
            case, *bench.fit(case), str(seconds), " / ".join(f"{score:.2f}" for score in scores)
        )


def main() -> None:
    tables = {"builds": measure_builds, "spoilt": measure_spoilt, "fit": measure_fit}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--only", choices=tables)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in [arguments.only] if arguments.only else tables:
            tables[name](Bench(Path(scratch)), arguments.cases)


if __name__ == "__main__":
    main()
