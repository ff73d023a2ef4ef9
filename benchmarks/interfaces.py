"""Time every command on a small and a large input: from the shell, from Python, and over gRPC.

    ./run exec python benchmarks/interfaces.py [--only jobs|sweeps|training]

The shell's runs are cold, since each starts Python and loads the libraries. The other two are
warm, and gRPC's go through a local stack that reuses nothing between jobs. The long sweeps
are timed from the shell alone.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from harness import DATA, measured, print_header, print_row

import topmast
from topmast.facility.stack import Stack

# Maps with no reference, on which nothing was tuned for speed. MAINMAST needs a single chain.
OLIGOMERS, SINGLE_CHAINS = ("3073_bsmv", "0775_cnt3_trimer"), ("44046_fanzor", "21367_cas13a")
TRAINING_STEPS = 20

Run = tuple[str, list, dict]  # a command, its arguments and its options


def runs(size: int, scratch: Path) -> Iterator[Run]:
    case, single = (DATA / "unreferenced" / names[size] for names in (OLIGOMERS, SINGLE_CHAINS))
    map, fasta, predicted = case / "map.mrc.gz", case / "sequence.fasta", case / "predicted.pdb"
    model, out = scratch / "built" / "model.cif", scratch / "out"
    yield "build", [map, fasta], {"out": model.parent}
    yield "build", [map, fasta], {"effort": "fast", "out": out}
    yield "build", [map, fasta], {"predicted": [predicted], "out": out}
    options = {"method": "mainmast", "effort": "fast", "out": out}
    yield "build", [single / "map.mrc.gz", single / "sequence.fasta"], options
    yield "fit", [map, predicted], {"out": out}
    yield "refine", [map, model], {"out": out}
    yield "score", [map, model], {}
    yield "evaluate", [model, model], {}
    yield "detect", [map], {"out": scratch / "detected"}


def from_shell(command: str, arguments: list, options: dict) -> float:
    words = ["--overwrite"] if "out" in options else []
    for name, value in options.items():
        words += [f"--{name}", *(value if isinstance(value, list) else [value])]
    return measured(command, *arguments, *words).wall


def from_python(command: str, arguments: list, options: dict, **where: str) -> float | None:
    if command == "detect" or (command == "evaluate" and where):
        return None  # there is no such call
    started = time.perf_counter()
    replacing = {"overwrite": True} if "out" in options else {}
    getattr(topmast, command)(*arguments, **options, **replacing, **where)
    return time.perf_counter() - started


def title(command: str, options: dict) -> str:
    shown = {name: value for name, value in options.items() if name != "out"}
    words = (f"--{n}" if isinstance(v, list) else f"--{n} {v}" for n, v in shown.items())
    return f"`{' '.join([command, *words])}`"


def jobs(scratch: Path) -> None:
    titles = ("shell", "Python", "gRPC")
    print_header("Wall s", *(f"{size}: {way}" for size in ("Small", "Large") for way in titles))
    stack = Stack(scratch / "stack", {"TOPMAST_CACHE_HOURS": "0"})
    with stack.add_all():
        os.environ["TOPMAST_TOKEN"] = stack.token
        ways = [{}, {"server": stack.address()}]
        cold = (from_python(*next(runs(0, scratch / "first")), **where) for where in ways)
        print_row("The first `build` of a process or stack", "", *map(cell, cold), "", "", "")
        for pair in zip(*(runs(size, scratch / str(size)) for size in (0, 1)), strict=True):
            seconds = []
            for run in pair:
                seconds += [from_shell(*run), *(from_python(*run, **where) for where in ways)]
            print_row(title(run[0], run[2]), *map(cell, seconds))


def sweeps(scratch: Path) -> None:
    print_header("Wall s, from the shell", "Small", "Large")
    for names, options in (
        (OLIGOMERS, {"effort": "exhaustive"}),
        (SINGLE_CHAINS, {"method": "mainmast"}),
    ):
        cases = (DATA / "unreferenced" / name for name in names)
        inputs = ([case / "map.mrc.gz", case / "sequence.fasta"] for case in cases)
        seconds = (from_shell("build", files, options | {"out": scratch}) for files in inputs)
        print_row(title("build", options), *map(cell, seconds))


def training(scratch: Path) -> None:
    print_header("`train --network`", f"Wall s for {TRAINING_STEPS} steps", "GB")
    for network in ("grid", "residue"):
        options = "--network", network, "--steps", TRAINING_STEPS, "-o", scratch / network
        cost = measured("train", DATA / "structures", *options)
        print_row(network, cell(cost.wall), cell(cost.memory))


def cell(value: float | None) -> str:
    return "" if value is None else f"{value:.1f}"


if __name__ == "__main__":
    parts = {part.__name__: part for part in (jobs, sweeps, training)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    only = parser.parse_args().only
    for part in [parts[only]] if only else parts.values():
        with tempfile.TemporaryDirectory() as folder:
            part(Path(folder))
