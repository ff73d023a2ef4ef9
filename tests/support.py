"""What several test files need."""

import json
import subprocess
import sys
from pathlib import Path

from topmast_core.structure.model import Model
from topmast_core.structure.reading import read_protein

ROOT = Path(__file__).parent.parent
EXAMPLE = ROOT / "examples" / "simulated"  # laid out like a benchmark case
SHARED = ROOT.parent / "shared"


def run_topmast(*arguments, **options) -> subprocess.CompletedProcess:
    command = [sys.executable, "-m", "topmast", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, **options)


def referee(case: Path, model: Path) -> dict:
    """The independent measure. Tests that call it take the `shared` fixture."""
    command = [sys.executable, SHARED / "tools" / "referee.py", case, model]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def read_model(path: Path) -> Model:
    return read_protein(path)
