"""Measure the database search, and what the report costs. Prints Markdown tables.

    python benchmarks/identification.py [CASE]... [--only database|report]

The database is every chain of the training structures, once with the true sequences of all the
clear cases hidden in it, and once without. One thread is used.
"""

import json
import os
import random
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
from harness import DATA, Case, cases, parser_for, print_header, print_row

from topmast.result_folder import write_folder
from topmast_assembler.database import Database
from topmast_assembler.identification import search_database
from topmast_core.chemistry.amino_acids import LETTERS
from topmast_core.execution.threads import limit_threads
from topmast_core.files.source_file import SourceFile
from topmast_core.record import Record
from topmast_core.results.hits import Hit
from topmast_core.sequences.entities import no_sequences, read_sequences
from topmast_core.settings import Settings
from topmast_orchestrator.local import run_here

LONG = 100  # residues
REPORT_CASE = "0093_hcn4"


class TracedError(Exception):
    """Stops a build once it has what the search needs."""


def decoys() -> dict[str, str]:
    """Names by sequence."""
    names = {}
    for path in sorted((DATA / "structures").glob("shard_*.npz")):
        with np.load(path) as shard:
            ids, starts, codes, chains = (shard[key] for key in ("ids", "res_start", "aa", "chain"))
        letters = np.array(list(LETTERS))[codes]
        for entry, rows in zip(ids, map(slice, starts, starts[1:]), strict=False):
            for chain in np.unique(chains[rows]):
                names.setdefault("".join(letters[rows][chains[rows] == chain]), f"{entry}_{chain}")
    return names


def true_proteins(case: Case) -> dict[str, str]:
    proteins = read_sequences(SourceFile.at(case.fasta)).entities
    return {protein.letters: f"{case.name} {protein.name}" for protein in proteins}


def as_database(names: dict[str, str]) -> Database:
    sequences = random.Random(0).sample(list(names), len(names))
    return Database(names=tuple(map(names.get, sequences)), sequences=tuple(sequences))


def trace_blind(case: Case) -> tuple[Record, Record]:
    """The traces and their readings, from a build with no FASTA that is stopped there."""
    records = {}

    def keep(name: str, record: Record) -> None:
        records[name] = record
        if name == "read_blind":
            raise TracedError

    paths = {"map": case.map, "database": case.fasta}  # not yet searched
    with suppress(TracedError):
        files = {role: SourceFile.at(path) for role, path in paths.items()}
        run_here("build", files, Settings(), lambda event: None, keep)
    return records["trace_blind"], records["read_blind"]


def accepted(hits: list[Hit]) -> set[str]:
    return {hit.name for hit in hits if hit.accepted}


def measure_database(chosen: list[Case]) -> None:
    others = decoys()
    truth = {case.name: true_proteins(case) for case in [*cases(["clear"]), *chosen]}
    hidden = {letters: name for case in sorted(truth) for letters, name in truth[case].items()}
    print(f"\n{len(hidden)} true sequences among {len(others):,} others.")
    print_header(
        "Case", "Proteins: top hit and accepted", f"Traces over {LONG}: true top hit",
        "Weakest protein's E", "False, accepted", "Taken out: accepted", "Best false E",
        "CPU s to search",
    )  # fmt: skip
    for case in chosen:
        traces = trace_blind(case)
        true = {hidden[letters] for letters in truth[case.name]}  # two cases may share a protein
        started = time.process_time()
        hits = search_database(as_database(others | hidden), no_sequences(), *traces).hits.hits
        seconds = time.process_time() - started
        rest = others | {letters: name for letters, name in hidden.items() if name not in true}
        false = search_database(as_database(rest), no_sequences(), *traces).hits.hits
        tops = [hit for hit in hits if hit.rank == 1]
        found = true & accepted(tops)
        right = sum(hit.name in true for hit in tops if hit.trace_residues > LONG)
        long = (np.bincount(traces[0].chain) > LONG).sum()
        best = [min(hit.e_value for hit in tops if hit.name == name) for name in found]
        print_row(
            case.name, f"{len(found)} of {len(true)}", f"{right} of {long}",
            str(max(best, default="-")), len(accepted(hits) - true), len(accepted(false)),
            str(min((hit.e_value for hit in false), default="no hit")), f"{seconds:.1f}",
        )  # fmt: skip


def measure_report(case: Case) -> None:
    """Everything between the job's end and a finished folder, imports included."""
    files = {"map": case.map, "sequences": case.fasta}
    inputs = {role: SourceFile.at(path) for role, path in files.items()}
    output = run_here("build", inputs, Settings(), lambda event: None)
    with tempfile.TemporaryDirectory() as folder:
        started = time.process_time(), time.perf_counter()
        write_folder(output, Path(folder), False, inputs)
        cpu, wall = time.process_time() - started[0], time.perf_counter() - started[1]
        megabytes = (Path(folder) / "report.html").stat().st_size / 1e6
    residues = json.loads(output.files[-1].text)["models"][0]["residues"]
    print(
        f"\n{case.name}, {residues:,} residues: the report and its companions take {cpu:.2f} s of "
        f"CPU ({wall:.2f} s at a load of {os.getloadavg()[0]:.1f}); it is {megabytes:.1f} MB."
    )


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--only", choices=["database", "report"])
    arguments = parser.parse_args()
    limit_threads(1)
    if arguments.only != "database":
        measure_report(*cases([REPORT_CASE]))
    if arguments.only != "report":
        measure_database(cases(arguments.cases or ["clear"]))


if __name__ == "__main__":
    main()
