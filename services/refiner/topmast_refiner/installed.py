"""Whether the programs behind the other refiners are there."""

import os
import shutil
from importlib.util import find_spec
from pathlib import Path

from topmast_core.errors import InputError
from topmast_core.record import Record

ROSETTA = "TOPMAST_ROSETTA"  # the variable in which the operator names `rosetta_scripts`


class Installed(Record):
    refiner: str


def check_installed(*, refiner: str) -> Installed:
    """Lets a job be refused at its start, and not once its backbone is built."""
    {"mdff": require_openmm, "rosetta": find_rosetta}[refiner]()
    return Installed(refiner=refiner)


def require_openmm() -> None:
    if not (find_spec("openmm") and find_spec("pdbfixer")):
        raise InputError(
            "--refiner mdff needs OpenMM: in Topmast's checkout, pip install '.[mdff]'."
        )


def find_rosetta() -> Path:
    if not (executable := shutil.which(os.environ.get(ROSETTA, ""))):
        raise InputError(f"--refiner rosetta needs {ROSETTA} set to the path of rosetta_scripts.")
    return Path(executable).absolute()
