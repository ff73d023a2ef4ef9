"""One build of many, whose failure must not stop the rest."""

import traceback
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from topmast.api.build import build
from topmast.pipelines.neighbours import stated_resolution
from topmast.running import check_weights
from topmast_api.client import ServiceError
from topmast_core.errors import InputError, NothingBuiltError, TopmastError
from topmast_core.results.result import BuildResult


@dataclass(frozen=True)
class Failure:
    message: str
    lasting: bool  # trying again with the same files would not help


def check_options(options: dict[str, Any]) -> None:
    """Refuse once what would fail every map."""
    check_weights(options["weights"], options["server"])
    if options["database"] and not options["database"].is_file():
        raise InputError(f"{options['database']} cannot be read: there is no such file.")


def try_building(
    map: Path, fasta: Path | None, folder: Path, options: dict[str, Any]
) -> BuildResult | Failure:
    """`options` are keywords of `topmast.build`."""
    try:
        return build(map, fasta, folder, resolution=stated_resolution(map), **options)
    except TopmastError as error:
        # A server's refusal of a request, for its full queue say, need not be about the files.
        turned_away = options["server"] and isinstance(error.__cause__, ServiceError)
        lasting = isinstance(error, InputError | NothingBuiltError) and not turned_away
        return Failure(str(error), lasting)
    except Exception as error:
        traceback.print_exc()
        return Failure(f"Topmast failed with {type(error).__name__}: {error}", lasting=False)
