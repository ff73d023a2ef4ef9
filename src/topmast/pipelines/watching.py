"""Building each map that appears in a folder, once.

The results are the only record: a build's folder is named by a checksum of its map and FASTA.
"""

import fcntl
import hashlib
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from topmast.pipelines.discovery import final_maps
from topmast.pipelines.neighbours import nearest_fasta, stem
from topmast.pipelines.overview import check_overview
from topmast.pipelines.unattended import Failure, check_options, try_building
from topmast.pipelines.watched_results import FAILURE_FILE, WatchedResults
from topmast.result_folder import check_destination
from topmast.summary import headline, warnings
from topmast_core.errors import InputError, TopmastError
from topmast_core.files.source_file import SourceFile
from topmast_core.maps.mrc import TruncatedMapError, read_grid
from topmast_core.results.result import RESULT_FILE

STARTS_FILE = ".starts"  # a byte for each start of a build that did not end in good order
MOST_STARTS = 3
RETRYING = "will be tried again"
RETRY_SECONDS = 600  # after a failure that need not last, such as a server being down
ABANDONED_SECONDS = 3600  # after which a file that stopped short is reported


@dataclass
class Watcher:
    root: Path
    out: Path
    patterns: Sequence[str]
    options: dict[str, Any]  # keywords of `topmast.build`
    _seen: dict[Path, object] = field(default_factory=dict)  # each map's state at the last look
    _dealt_with: dict[Path, tuple[object, float]] = field(default_factory=dict)  # and until when

    def __post_init__(self) -> None:
        self.results = WatchedResults(self.out)

    def look(self) -> Iterator[str]:
        """Build the maps that are as they were at the last look, and say what came of each."""
        before, self._seen = self._seen, {}
        for map in final_maps(self.root, self.patterns, self.out):
            fasta: Path | InputError | None
            try:
                fasta = nearest_fasta(map, self.root, self.options["database"])
            except InputError as error:
                fasta = error
            with suppress(OSError):  # it has gone again
                self._seen[map] = state = _state(map), _state(fasta)
                known, until = self._dealt_with.get(map, (None, 0))
                due = known != state or until < time.monotonic()
                if due and before.get(map) == state and not _is_growing(map):
                    message, lasting = self._deal_with(map, fasta)
                    wait = float("inf") if lasting else RETRY_SECONDS
                    self._dealt_with[map] = state, time.monotonic() + wait
                    if message:
                        self.results.write_page()
                        yield f"{map.relative_to(self.root)}: {message}"

    def _deal_with(self, map: Path, fasta: Path | InputError | None) -> tuple[str | None, bool]:
        """What there is to say, and whether that is the end of these files."""
        self.results.release(map.relative_to(self.root))
        if isinstance(fasta, InputError):
            return self._hold(map, "waiting", str(fasta)), True
        try:
            digests = "".join(SourceFile.at(path).sha256 for path in (map, fasta) if path)
            name = f"{stem(map)}-{hashlib.sha256(digests.encode()).hexdigest()[:8]}"
            return self._build(map, fasta, self.out / map.parent.relative_to(self.root) / name)
        except (InputError, OSError) as error:
            return self._hold(map, RETRYING, str(error)), False

    def _hold(self, map: Path, state: str, cause: str) -> str:
        self.results.hold(map.relative_to(self.root), state, cause)
        return f"{state}. {cause}"

    def _build(self, map: Path, fasta: Path | None, folder: Path) -> tuple[str | None, bool]:
        if (folder / RESULT_FILE).exists() or (folder / FAILURE_FILE).exists():
            return None, True
        with _counting_starts(folder) as starts:
            # What the folder holds, with no result.json, is from a build that was cut short.
            options = self.options | {"overwrite": True}
            killed = Failure("Topmast was killed each time it built this map.", lasting=True)
            outcome = killed if starts > MOST_STARTS else try_building(map, fasta, folder, options)
        if not isinstance(outcome, Failure):
            verdict = f"{outcome.verdict}. {headline(outcome)}"
            return " ".join([verdict, *warnings(outcome), f"See {folder}"]), True
        if not outcome.lasting:
            return self._hold(map, RETRYING, outcome.message), False
        (folder / FAILURE_FILE).write_text(f"{outcome.message}\n", "utf-8", "replace")
        return f"failed. {outcome.message}", True


def watch(
    root: Path,
    out: Path,
    patterns: Sequence[str],
    options: dict[str, Any],
    pause: float,
    once: bool,
) -> Iterator[str]:
    if not root.is_dir():
        raise InputError(f"{root} is not a folder.")
    if root.resolve() == out.resolve():
        raise InputError("The results need a folder of their own, not the one that is watched.")
    check_options(options)
    check_destination(out, overwrite=True)
    check_overview(out)
    watcher = Watcher(root.resolve(), out.resolve(), patterns, options)
    with _alone_in(out):
        watcher.results.write_page()
        yield from watcher.look()
        while True:
            time.sleep(pause)
            yield from watcher.look()
            if once:
                return


def _state(file: Path | InputError | None) -> object:
    if not isinstance(file, Path):
        return str(file)
    status = file.stat()
    return file, status.st_size, status.st_mtime_ns


def _is_growing(map: Path) -> bool:
    try:
        read_grid(map, map.name)
    except TruncatedMapError:
        return time.time() - map.stat().st_mtime < ABANDONED_SECONDS
    except InputError:
        pass  # the build will say so
    return False


@contextmanager
def _counting_starts(folder: Path) -> Iterator[int]:
    """So that a map which exhausts the memory does not stop the watcher at every restart."""
    folder.mkdir(parents=True, exist_ok=True)
    with (path := folder / STARTS_FILE).open("ab") as file:
        file.write(b".")
    try:
        yield path.stat().st_size
    finally:
        path.unlink(missing_ok=True)


@contextmanager
def _alone_in(out: Path) -> Iterator[None]:
    with (out / ".watch.lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise TopmastError(f"Another `topmast watch` is writing to {out}.") from error
        except OSError:
            pass  # some cluster file systems have no locks
        yield
