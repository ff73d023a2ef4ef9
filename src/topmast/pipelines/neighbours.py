"""What lies beside a map in a project's folders."""

import re
from contextlib import suppress
from itertools import product
from pathlib import Path

import gemmi

from topmast_core.errors import InputError

FASTA_NAMES = re.compile(r".*\.(fasta|fa|faa|fas)", re.IGNORECASE)
# Not models or JSON, of which a project has many that say nothing of the specimen.
OTHER_NAMES = re.compile(r".*\.(pir|seq|pep|fsa|(fasta|fa|faa|fas)\.(gz|txt))", re.IGNORECASE)
PROJECT_FILES = ("default_pipeline.star", "project.json")  # RELION's, and cryoSPARC's


def stem(path: Path) -> str:
    """A file's name without its suffix, or its two if it is compressed."""
    return Path(re.sub(r"\.(gz|bz2)$", "", path.name)).stem


def nearest_fasta(map: Path, top: Path, database: Path | None = None) -> Path | None:
    """Looked for from the map's folder up to `top`, or to the project that `top` lies in.

    Any further up, it could be someone else's. A `database` is never taken for it.
    """
    top = top.absolute()
    projects = (f for f in (top, *top.parents) if any((f / n).exists() for n in PROJECT_FILES))
    top = next(projects, top)
    folders = [folder for folder in map.absolute().parents if folder.is_relative_to(top)]
    for names, folder in product((FASTA_NAMES, OTHER_NAMES), folders):
        found = sorted(
            path
            for path in folder.glob("[!.]*")
            if names.fullmatch(path.name)
            and path.is_file()
            and not (database and path.resolve() == database.resolve())
        )
        found = [path for path in found if stem(path) == stem(map)] or found
        if len(found) > 1:
            raise InputError(
                f"{folder} has several FASTA files; keep one, or name one {stem(map)}.fasta."
            )
        if found:
            return found[0]
    return None


def stated_resolution(map: Path) -> float | None:
    """Å, if the map is from RELION's post-processing."""
    star = map.with_name("postprocess.star")
    if stem(map) in ("postprocess", "postprocess_masked"):
        with suppress(OSError, ValueError, RuntimeError, KeyError, TypeError):
            general = gemmi.cif.read_string(star.read_bytes())["general"]
            resolution = float(general.find_value("_rlnFinalResolution"))
            return resolution if 0.5 <= resolution <= 20 else None
    return None
