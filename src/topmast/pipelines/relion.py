"""RELION's External job. The build runs as a child, so that any end of it can be reported."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import gemmi

from topmast.pipelines.neighbours import nearest_fasta, stated_resolution
from topmast_core.errors import InputError
from topmast_core.results.half_maps import SHARPENED_MAP_FILE
from topmast_core.results.result import (
    CONFIDENT_MODEL_FILE,
    FLIPPED_MAP_FILE,
    MODEL_FILE,
    RESULT_FILE,
)

SUCCESS, FAILURE, ABORTED = (f"RELION_JOB_EXIT_{end}" for end in ("SUCCESS", "FAILURE", "ABORTED"))
ABORT_NOW = "RELION_JOB_ABORT_NOW"
NODES_FILE = "RELION_OUTPUT_NODES.star"
NODE_TYPES = {
    MODEL_FILE: "AtomCoords.cif",
    CONFIDENT_MODEL_FILE: "AtomCoords.cif",
    FLIPPED_MAP_FILE: "DensityMap.mrc",
    SHARPENED_MAP_FILE: "DensityMap.mrc",
}
POLL_SECONDS = 0.2
GRACE_SECONDS = 3  # for an aborted build to cancel its job on a server


def run_external(
    out: Path, control: Path | None, map: Path | None, fasta: Path | None, options: list[str]
) -> int:
    """`options` are those of `topmast build`. Returns the exit status."""
    folders = {out, control or out}
    for folder in folders:
        folder.mkdir(parents=True, exist_ok=True)
        for name in (SUCCESS, FAILURE, ABORTED):
            (folder / name).unlink(missing_ok=True)
    end = FAILURE
    try:
        if not map:
            raise InputError("Give the map as the job's 'Input 3D reference' (--in_3dref).")
        status = _run_until_aborted(_build_command(out, map, fasta, options), folders)
        if status == 0:
            _write_nodes(out)
        end = ABORTED if status is None else FAILURE if status else SUCCESS
        return 1 if status is None or status < 0 else status
    finally:
        for folder in folders:
            (folder / ABORT_NOW).unlink(missing_ok=True)  # or it would stop the job's next run
            (folder / end).touch()


def _build_command(out: Path, map: Path, fasta: Path | None, options: list[str]) -> list[str]:
    def value_of(option: str) -> Path | None:
        return Path(options[options.index(option) + 1]) if option in options[:-1] else None

    fasta = fasta or nearest_fasta(map, Path.cwd(), value_of("--database"))
    print(f"Sequences: {fasta or 'none found'}", flush=True)
    found = []  # they come first, so that the user's own options override them
    if resolution := stated_resolution(map):
        found += ["--resolution", str(resolution)]
    other = map.with_name(map.name.replace("half1", "half2"))
    if other != map and other.is_file() and not value_of("--half-map"):
        found += ["--half-map", str(other)]
    files = [str(path) for path in (map, fasta) if path]
    return [sys.executable, "-m", "topmast", "build", "-o", str(out), *found, *options, *files]


def _run_until_aborted(command: list[str], folders: set[Path]) -> int | None:
    with _child(command) as child:
        while not any((folder / ABORT_NOW).exists() for folder in folders):
            with suppress(subprocess.TimeoutExpired):
                if status := child.wait(POLL_SECONDS):
                    cause = f"signal {-status}" if status < 0 else "the cause that ends run.out"
                    print(f"topmast: the build was stopped by {cause}.", file=sys.stderr)
                return status
    return None


@contextmanager
def _child(command: list[str]) -> Iterator[subprocess.Popen]:
    # RELION shows run.err in red, so the build's progress goes to run.out.
    child = subprocess.Popen(command, stderr=subprocess.STDOUT, process_group=0)
    try:
        yield child
    finally:
        for stop in (signal.SIGTERM, signal.SIGKILL):
            if child.poll() is None:
                os.killpg(child.pid, stop)
                with suppress(subprocess.TimeoutExpired):
                    child.wait(GRACE_SECONDS)


def _write_nodes(out: Path) -> None:
    document = gemmi.cif.Document()
    loop = document.add_new_block("output_nodes").init_loop(
        "_rlnPipeLineNode", ["Name", "TypeLabel"]
    )
    written = json.loads((out / RESULT_FILE).read_bytes())["files"]
    for name, kind in NODE_TYPES.items():
        if name in written:
            loop.add_row([gemmi.cif.quote(str(out / name)), kind])
    (out / NODES_FILE).write_text(document.as_string(), "utf-8")
