"""The parts that input files play in a job."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from topmast_core.errors import InputError
from topmast_core.files.source_file import SourceFile
from topmast_orchestrator.references import Ref

# A job that has one of these roles requires it, so a protocol can pass it straight to a stage.
MAP: Ref[SourceFile] = Ref("map")
MODEL: Ref[SourceFile] = Ref("model")
# The files in these come from `Plan.given`.
SEQUENCES = "sequences"
DATABASE = "database"
KEEP = "keep"
MASK = "mask"
PREDICTED = "predicted"
HALF = "half"


@dataclass(frozen=True)
class Roles:
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    numbered: tuple[str, ...] = ()  # any number of files, as NAME/0, NAME/1 and so on
    paired: tuple[str, ...] = ()  # both NAME/1 and NAME/2, or neither

    def check(self, kind: str, given: Collection[str]) -> None:
        pairs = [(f"{name}/1", f"{name}/2") for name in self.paired]
        named = [*self.required, *self.optional, *(role for pair in pairs for role in pair)]
        needed = [*self.required, *(r for pair in pairs if set(pair) & set(given) for r in pair)]
        faults = []
        if unknown := [role for role in given if role not in named and not self._numbers(role)]:
            known = ", ".join(
                [*named, *(f"{name}/0, {name}/1 and so on" for name in self.numbered)]
            )
            faults.append(f"{unknown[0]!r} is not an input's role. A {kind} job takes: {known}.")
        if missing := [role for role in needed if role not in given]:
            faults.append(f"This {kind} job needs inputs: {', '.join(missing)}.")
        if faults:
            raise InputError(" ".join(faults))

    def _numbers(self, role: str) -> bool:
        return any(re.fullmatch(rf"{name}/[0-9]{{1,9}}", role) for name in self.numbered)
