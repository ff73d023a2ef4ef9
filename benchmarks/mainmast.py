"""MAINMAST's figures, and the plot of Cα error against consensus confidence.

    python benchmarks/mainmast.py [accuracy] [others] [plot] [speed] [departures]

With no part named, all are run. `plot` draws what `accuracy` and `others` last built.
"""

import argparse
import dataclasses
import resource
import shutil
import subprocess
import sys
import time
from contextlib import nullcontext
from pathlib import Path
from unittest import mock

import gemmi
import numpy as np
from harness import DATA, RESULTS, ROOT, cases, measured, print_header, print_row, referee

PLOT = ROOT / "docs" / "images" / "mainmast_confidence.png"
BUILT = RESULTS.with_name("mainmast")
CLEAR = ("20026_apoferritin", "6272_vp6", "6555_circovirus", "5778_trpv1", "5925_mavs")
HARD = ("5830_asc", "6770_nav_beta1")
CUT_OUT = (
    ("2513_hydrogenase", 0),
    ("2513_hydrogenase", 1),
    ("2513_hydrogenase", 2),
    ("0093_hcn4", 0),
)
MASK_EDGE = (2.5, 4.0)  # Å from a chain's atoms, over which its mask falls from 1 to 0
RELEASED_SECONDS = {"6555_circovirus": 54, "5925_mavs": 65, "5778_trpv1": 110}
FIGURES = ("coverage", "precision", "tm", "gdt_ts", "placed")
CONFIDENCE_BINS = (0.2, 0.5, 0.8, 0.95)


def build_and_judge(name: str, case: Path, map_file: Path, *options: object) -> list[float]:
    """Print a row for one build, and leave its case beside it for the plot."""
    from topmast_core.results.result import BuildResult

    out = BUILT / name
    cost = measured(
        "build", map_file, case / "sequence.fasta", "-o", out / "result", "--overwrite",
        "--method", "mainmast", *options,
    )  # fmt: skip
    for file in (case / "sequence.fasta", *case.glob("reference.*")):
        if file.parent != out:
            shutil.copyfile(file, out / file.name)
    result = BuildResult.model_validate_json((out / "result" / "result.json").read_text())
    judged = referee(case, out / "result" / "model.cif")
    figures = [float(judged[figure]) for figure in FIGURES]
    print_row(name, *figures, result.verdict, round(cost.cpu), round(cost.wall))
    return figures


def accuracy() -> None:
    print_header("Standard effort", *FIGURES, "Verdict", "CPU s", "Wall s")
    rows = [build_and_judge(c.name, c.folder, c.map, "--threads", 2) for c in cases(CLEAR)]
    print_row("Mean", *np.mean(rows, axis=0).tolist(), "", "", "")


def others() -> None:
    """Single chains masked out of complexes, and the single-chain hard cases."""
    print_header("Fast effort", *FIGURES, "Verdict", "CPU s", "Wall s")
    for name, chain in CUT_OUT:
        [case], folder = cases([name]), BUILT / f"{name}_{chain + 1}"
        cut_out(case.folder, chain, folder)
        options = "--effort", "fast", "--mask", folder / "mask.mrc"
        build_and_judge(folder.name, folder, case.map, *options)
    for case in cases(HARD):
        build_and_judge(case.name, case.folder, case.map, "--effort", "fast")


def cut_out(case: Path, index: int, folder: Path) -> None:
    """Write the reference, the sequence and a mask for one chain of a case."""
    from scipy.spatial import KDTree

    from topmast_core.files.source_file import SourceFile
    from topmast_core.maps.mrc import read_map, write_map

    folder.mkdir(parents=True, exist_ok=True)
    whole, structure = gemmi.read_structure(str(next(case.glob("reference.*")))), gemmi.Structure()
    structure.add_model(gemmi.Model(1))
    structure[0].add_chain(whole[0][index])
    structure.write_minimal_pdb(str(folder / "reference.pdb"))
    [(sequence, _), *_] = reference_cas(folder / "reference.pdb", case / "sequence.fasta")
    (folder / "sequence.fasta").write_text(f">chain\n{sequence}\n")
    grid = read_map(SourceFile.at(case / "map.mrc.gz"))
    atoms = KDTree([site.atom.pos.tolist() for site in structure[0].all()])
    voxels = grid.to_points(np.moveaxis(np.indices(grid.values.shape), 0, -1))
    distances = atoms.query(voxels, distance_upper_bound=MASK_EDGE[1])[0]
    write_map(grid.replace(values=np.interp(distances, MASK_EDGE, (1, 0))), folder / "mask.mrc")


def reference_cas(reference: Path, fasta: Path) -> dict[tuple[str, int], np.ndarray]:
    """By sequence and position in it, as the referee numbers them."""
    sys.path.append(str(DATA / "tools"))
    from referee import place_by_alignment, read_chains, read_sequences

    placed = place_by_alignment(read_chains(reference)[0], read_sequences(fasta))
    return {key: residue.ca for key, residue in placed.items()}


def errors_and_confidences(folder: Path) -> list[tuple[float, float]]:
    """For each built residue that the reference has too."""
    from topmast_core.results.result import BuildResult

    true = reference_cas(next(folder.glob("reference.*")), folder / "sequence.fasta")
    [protein] = BuildResult.model_validate_json(
        (folder / "result/result.json").read_text()
    ).proteins
    built = gemmi.read_structure(str(folder / "result" / "model.cif"))[0][0]
    return [
        (float(np.linalg.norm(residue["CA"][0].pos.tolist() - true[key])), confidence)
        for residue, confidence in zip(built, protein.chains[0].confidence, strict=True)
        if (key := (protein.sequence, residue.seqid.num)) in true
    ]


def plot() -> None:
    from matplotlib.figure import Figure

    sets = {
        "Five clear maps, standard effort": CLEAR,
        "Four masked chains and two hard maps, fast effort": [
            *(f"{name}_{chain + 1}" for name, chain in CUT_OUT), *HARD
        ],
    }  # fmt: skip
    figure = Figure(figsize=(6.5, 4), layout="constrained")
    axes = figure.subplots()
    print_header("Maps", "Mean confidence", "Residues", "Mean Cα error, Å", "Within 3 Å")
    for label, names in sets.items():
        errors, confidences = np.concatenate([errors_and_confidences(BUILT / n) for n in names]).T
        bins = np.digitize(confidences, CONFIDENCE_BINS)
        means = []
        for own in (bins == each for each in np.unique(bins)):
            means.append((float(confidences[own].mean()), float(errors[own].mean())))
            print_row(label, means[-1][0], own.sum(), means[-1][1], (errors[own] < 3).mean())
        [line] = axes.plot(*np.transpose(means), "o-", label=label)
        axes.scatter(confidences, errors, 5, color=line.get_color(), alpha=0.2, linewidths=0)
    axes.set(xlabel="Consensus confidence", ylabel="Cα error, Å", yscale="log", ylim=(0.05, 100))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.legend(frameon=False, loc="upper right", fontsize="small")
    PLOT.parent.mkdir(exist_ok=True)
    figure.savefig(PLOT, dpi=110)


def one_set(name: str) -> float:
    """CPU seconds from the files to the threaded traces of one tree, searched for 50 rounds."""
    from topmast_core.execution.threads import limit_threads
    from topmast_core.files.source_file import SourceFile
    from topmast_core.sequences.entities import read_sequences
    from topmast_detector.solvent import load_map
    from topmast_tracer.mainmast.contour import scale_to_contour
    from topmast_tracer.mainmast.traces import trace

    limit_threads(1)
    [case], started = cases([name]), time.process_time()
    file, [protein] = SourceFile.at(case.map), read_sequences(SourceFile.at(case.fasta)).entities
    trace(
        scale_to_contour(load_map(file), file, protein), protein,
        b_factor=25, threshold=0.45, sigma=0.75, trees=1, rounds=50, seed=[0],
    )  # fmt: skip
    return time.process_time() - started


def speed() -> None:
    def children() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    print_header(
        "One set of 50 rounds", "Released, CPU s", "Running", "Ratio", "With start-up", "Ratio"
    )
    one_set(CLEAR[-1])  # loads the compiled kernels
    for name, released in RELEASED_SECONDS.items():
        running, before = one_set(name), children()
        code = f"import mainmast; mainmast.one_set({name!r})"
        subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parent, check=True)
        whole = children() - before
        print_row(
            name,
            released,
            running,
            f"1/{released / running:.0f}",
            whole,
            f"1/{released / whole:.0f}",
        )


def departures() -> None:
    """Undo each departure from the paper, and judge the best trace before refinement."""
    import topmast
    from topmast_orchestrator.mainmast import SWEEPS
    from topmast_tracer.mainmast import path_profile, spanning_tree, traces

    def sweep(**changes):
        return mock.patch.dict(SWEEPS, {"fast": dataclasses.replace(SWEEPS["fast"], **changes)})

    variants = {
        "As it is": nullcontext(),
        "No sharpening": mock.patch.object(traces, "sharpen", lambda density, _: density),
        "Edges cost their length alone": mock.patch.object(spanning_tree, "DENSITY_POWER", 0.0),
        "Costly edges are free in tabu search": mock.patch.object(traces, "PRICES", (0.0,)),
        "Corners are not restored": mock.patch.object(path_profile, "BEND", 0.01),
        "No tabu search": sweep(trees=1, rounds=0),
    }
    print_header("27 trees, unrefined", *FIGURES)
    for label, variant in variants.items():
        rows, out = [], BUILT / "departure"
        for case in cases(CLEAR):
            with sweep(trees=3), variant, mock.patch("topmast_orchestrator.mainmast.DELIVERED", 1):
                topmast.build(
                    case.map, case.fasta, out, method="mainmast", effort="fast", refiner="none",
                    hand="keep", threads=1, overwrite=True,
                )  # fmt: skip
            judged = referee(case.folder, out / "model.cif")
            rows.append([judged[figure] for figure in FIGURES])
        print_row(label, *np.mean(rows, axis=0).tolist())


PARTS = {part.__name__: part for part in (accuracy, others, plot, speed, departures)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    for part in parser.parse_args().parts or PARTS:
        PARTS[part]()
