"""Coot without its window. It has an environment of its own, which .ci/install-tools makes."""

import json
import subprocess
import tempfile
from pathlib import Path

import pytest
from support import ROOT

PYTHON = ROOT / ".tools" / "coot" / "bin" / "python"
PROGRAM = """
import json, pathlib, sys
import coot_headless_api
coot, given = coot_headless_api.molecules_container_t(False), json.load(sys.stdin)
{script}
pathlib.Path("answer.json").write_text(json.dumps(answer))
"""


def in_coot(script: str, given=None):
    """The `answer` that a script sets. It has Coot as `coot`, and `given`, with paths as text."""
    if not PYTHON.exists():
        pytest.skip("Coot is not installed; .ci/install-tools installs it")
    with tempfile.TemporaryDirectory() as folder:  # Coot leaves backups where it runs
        run = subprocess.run(
            [PYTHON, "-c", PROGRAM.format(script=script)],
            input=json.dumps(given, default=str),
            cwd=folder,
            capture_output=True,
            text=True,
            errors="replace",
        )
        assert run.returncode == 0, run.stdout[-2000:] + run.stderr[-2000:]
        return json.loads((Path(folder) / "answer.json").read_text())
