"""Time every command on a small and a large input: from the shell, from Python, and over gRPC.

    ./run exec python benchmarks/interfaces.py

The shell's runs are cold, since each starts Python and loads the libraries. The other two are
warm, and gRPC's go through a local stack that reuses nothing between jobs.
"""

import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from harness import DATA, measured, print_header, print_row

import topmast
from topmast.facility.stack import Stack

# Maps with no reference, so that nothing was tuned to them. MAINMAST needs a single chain.
OLIGOMERS, SINGLE_CHAINS = ("3073_bsmv", "0775_cnt3_trimer"), ("44046_fanzor", "21367_cas13a")
TRAINING_STEPS = (20, 120)

Run = tuple[str, list, dict]  # a command, its arguments and its options


def runs(size: int, scratch: Path) -> Iterator[Run]:
    case, single = (DATA / "unreferenced" / names[size] for names in (OLIGOMERS, SINGLE_CHAINS))
    map, fasta, predicted = case / "map.mrc.gz", case / "sequence.fasta", case / "predicted.pdb"
    model, out = scratch / "built" / "model.cif", scratch / "out"
    yield "build", [map, fasta], {"out": model.parent}
    for effort in ("fast", "exhaustive"):
        yield "build", [map, fasta], {"effort": effort, "out": out}
    yield "build", [map, fasta], {"predicted": [predicted], "out": out}
    for effort in ("fast", "standard"):
        options = {"method": "mainmast", "effort": effort, "out": out}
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
    table: dict[str, list[str]] = {}
    stack = Stack(scratch / "stack", {"TOPMAST_CACHE_HOURS": "0"})
    with stack, stack.add_all():
        os.environ["TOPMAST_TOKEN"] = stack.token
        ways = [{}, {"server": stack.address()}]
        first = next(runs(0, scratch))
        cold = [from_python(*first, **where) for where in ways]
        table["The first `build` of a process or a stack"] = ["", *(f"{s:.1f}" for s in cold)]
        for size in (0, 1):
            for run in runs(size, scratch):
                seconds = [from_shell(*run), *(from_python(*run, **where) for where in ways)]
                row = table.setdefault(title(run[0], run[2]), [])
                row += ["" if each is None else f"{each:.1f}" for each in seconds]
    ways = ("shell", "Python", "gRPC")
    print_header("Wall s", *(f"{size}: {way}" for size in ("Small", "Large") for way in ways))
    for name, row in table.items():
        print_row(name, *row, *[""] * (6 - len(row)))


def training(scratch: Path) -> None:
    print_header("`train --network`", *(f"Wall s for {steps} steps" for steps in TRAINING_STEPS))
    for network in ("grid", "residue"):
        command = "train", DATA / "structures", "--network", network
        costs = (
            measured(*command, "--steps", steps, "-o", scratch / f"{network}{steps}")
            for steps in TRAINING_STEPS
        )
        print_row(network, *(f"{cost.wall:.0f}" for cost in costs))


if __name__ == "__main__":
    for part in (jobs, training):
        with tempfile.TemporaryDirectory() as folder:
            part(Path(folder))
