"""The command that makes a result, however the job was started."""

import shlex
from collections.abc import Mapping
from pathlib import Path

from topmast_core.files.source_file import name_of
from topmast_core.results.result import JobResult
from topmast_core.settings import Settings

OPTION_OF_ROLE = {"half": "half-map"}  # the others are named alike


def build_command(result: JobResult, folder: Path, circumstances: Mapping[str, object]) -> str:
    """`circumstances` are the options that a result does not record, such as `threads`."""
    names = {role: file["name"] for role, file in result.inputs.items()}
    words = [names.pop(role) for role in ("map", "sequences") if role in names]
    words = [f"./{word}" if word.startswith("-") else word for word in words]
    words += ["-o", name_of(folder)]
    for role, name in names.items():
        kind = role.partition("/")[0]
        words += [f"--{OPTION_OF_ROLE.get(kind, kind)}", name]
    defaults = Settings().model_dump(mode="json")
    chosen = {name: value for name, value in result.settings.items() if value != defaults.get(name)}
    for name, value in (chosen | dict(circumstances)).items():
        option = name.replace("_", "-")
        if value is False:
            words.append(f"--no-{option}")
        elif value is not None:
            for each in value if isinstance(value, list) else [value]:
                words += [f"--{option}", str(each)]
    return shlex.join(["topmast", "build", *words])
