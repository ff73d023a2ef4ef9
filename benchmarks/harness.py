"""What the benchmarks share: the cases, the referee, a measured run, and Markdown tables."""

import argparse
import csv
import functools
import os
import runpy
import subprocess
import sys
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("TOPMAST_BENCHMARK_DATA", ROOT.parent / "shared"))
RESULTS = ROOT / "out" / "benchmark"  # where accuracy.py leaves a result folder for each case


@dataclass(frozen=True)
class Case:
    name: str
    set: str
    resolution: float  # Å, as deposited
    residues: int  # in the reference
    zoned: bool  # the map holds nothing but its reference

    @property
    def folder(self) -> Path:
        return DATA / "maps" / self.name

    @property
    def map(self) -> Path:
        return self.folder / "map.mrc.gz"

    @property
    def fasta(self) -> Path:
        return self.folder / "sequence.fasta"

    @property
    def reference(self) -> Path:
        return next(self.folder.glob("reference.*"))


def cases(wanted: Iterable[str] = ()) -> list[Case]:
    """Those named, by case or by set; all of them if none is."""
    with (DATA / "maps" / "cases.tsv").open() as table:
        found = [
            Case(
                row["case"], row["set"], float(row["resolution"]), int(row["residues"]),
                row["map"].startswith(("zoned", "masked")),
            )
            for row in csv.DictReader(table, delimiter="\t")
        ]  # fmt: skip
    wanted = set(wanted)
    return [case for case in found if not wanted or wanted & {case.name, case.set}]


def parser_for(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("cases", nargs="*", help="cases or sets")
    return parser


@functools.cache
def _referee() -> dict:
    return runpy.run_path(str(DATA / "tools" / "referee.py"))


def referee(case_folder: Path, model: Path) -> dict[str, float | None]:
    """The referee's figures. A model that was not written has found nothing."""
    if not model.exists():
        return dict.fromkeys(("coverage", "aa_match", "placed", "tm", "gdt_ts"), 0.0)
    return _referee()["measure"](case_folder, model)


@dataclass(frozen=True)
class Cost:
    wall: float  # s
    cpu: float  # s
    memory: float  # GB at the peak


def measured(*arguments: object, environment: dict[str, str] | None = None) -> Cost:
    """Run `topmast` as a user does, in a process of its own. Building nothing is no error here."""
    command = [sys.executable, "-m", "topmast", *map(str, arguments)]
    started = time.perf_counter()
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True,
        env=os.environ | (environment or {}),
    ) as process:  # fmt: skip
        log = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status and "No protein could be built" not in log:
        raise RuntimeError(log)
    return Cost(
        time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20
    )


def print_row(*cells: object) -> None:
    texts = ("" if c is None else f"{c:.3f}" if isinstance(c, float) else str(c) for c in cells)
    print(f"| {' | '.join(texts)} |", flush=True)


def print_header(*titles: str) -> None:
    print()
    print_row(*titles)
    print_row(*["---"] * len(titles))
