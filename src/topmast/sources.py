"""From what the user named to files on this machine, refusing early what cannot be used."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path

from topmast_core.errors import InputError
from topmast_core.files.source_file import SourceFile, name_of
from topmast_core.maps.mrc import read_grid
from topmast_orchestrator.events import Event, Observer

EMDB_ID = re.compile(r"EMD[-_]?(\d{4,6})", re.IGNORECASE)
UNIPROT_ACCESSION = re.compile(
    r"([OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d([A-Z][A-Z\d]{2}\d){1,2})(-\d+)?", re.IGNORECASE
)


def emdb_number(path: Path) -> str | None:
    """A file of that name comes first."""
    match = EMDB_ID.fullmatch(str(path))
    return match[1] if match and not path.is_file() else None


def gather(
    paths: Mapping[str, Path], voxel_size: float | None, observe: Observer
) -> dict[str, SourceFile]:
    """Headers are checked before any file is read whole."""

    def tell(message: str) -> None:
        observe(Event("notice", "fetch", "client.fetch", message=message))

    found = {role: _locate(role, path, tell) for role, path in paths.items()}
    here = {role: path for role, path in found.items() if path}
    for role, path in here.items():
        name = name_of(paths[role])
        if not path.is_file():
            cause = "it is not a regular file" if path.exists() else "there is no such file"
            raise InputError(f"{name} cannot be read: {cause}.")
        if role == "map":
            grid = read_grid(path, name, voxel_size)
            voxel_size = float(grid.voxel_size[0])
            if why := grid.chimerax_differs:
                tell(f"ChimeraX will show {name} away from the model, since {why}.")
        elif role == "mask" or role.startswith("half/"):
            read_grid(path, name, voxel_size)
    return {role: SourceFile.at(path, name_of(paths[role])) for role, path in here.items()}


def _locate(role: str, path: Path, tell: Callable[[str], None]) -> Path | None:
    number = emdb_number(path) if role in ("map", "sequences") else None
    accession = role.startswith("predicted/") and UNIPROT_ACCESSION.fullmatch(str(path))
    if path.is_file() or not (number or accession):
        return path
    from topmast import archives

    if not number:
        tell(f"Getting {path} from the AlphaFold database.")
        return archives.alphafold_model(str(path).upper())
    tell(f"Getting the {role} of EMD-{number} from EMDB.")
    if role == "map":
        return archives.emdb_map(number)
    if not (sequences := archives.emdb_sequences(number)):
        tell(f"EMD-{number} states no sequence, so the residues are guessed.")
    return sequences


def recorded_map(inputs: Mapping[str, Mapping[str, str]]) -> SourceFile | None:
    """The map of a job that was started earlier, if it is still where it was."""
    path = Path(inputs["map"]["name"])
    try:
        file = SourceFile.at(path) if path.is_file() else None
    except (InputError, OSError):
        return None
    return file if file and file.sha256 == inputs["map"]["sha256"] else None
