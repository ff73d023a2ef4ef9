"""What a watcher's page lists: all that its folder holds, and the maps that are held up."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from topmast.pipelines.overview import FAILED, Entry, built_entry, write_overview, written_at
from topmast_core.files.source_file import name_of
from topmast_core.results.result import RESULT_FILE, BuildResult

FAILURE_FILE = "failure.txt"


@dataclass
class WatchedResults:
    out: Path
    _read: dict[Path, Entry] = field(default_factory=dict)  # by file, so that each is read once
    _held: dict[Path, Entry] = field(default_factory=dict)  # by map

    def hold(self, map: Path, state: str, cause: str) -> None:
        self._held[map] = Entry(name_of(map), state, cause)

    def release(self, map: Path) -> None:
        self._held.pop(map, None)

    def write_page(self) -> None:
        """The newest first."""
        entries = list(self._held.values())
        for file in (*self.out.rglob(RESULT_FILE), *self.out.rglob(FAILURE_FILE)):
            with suppress(OSError, ValidationError):  # it has gone again, or is not a build's
                if file not in self._read or self._read[file].time != written_at(file):
                    self._read[file] = self._entry(file)
                entries.append(self._read[file])
        with suppress(OSError):  # a full disk must not stop the watcher
            write_overview(self.out, sorted(entries, key=lambda entry: entry.time, reverse=True))

    def _entry(self, file: Path) -> Entry:
        name = name_of(file.parent.relative_to(self.out))
        if file.name == FAILURE_FILE:
            return Entry(name, FAILED, file.read_text("utf-8", "replace"), written_at(file))
        result = BuildResult.model_validate_json(file.read_bytes())
        return built_entry(name, result, file.parent, self.out)
