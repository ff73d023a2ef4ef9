"""Everything besides its arguments that a stage's result depends on, as one checksum."""

import hashlib
import importlib
import os
from pathlib import Path

from topmast_runtime.config import PREFIX
from topmast_runtime.messages import digest


def fingerprint(service: str) -> str:
    """Of the code and data of the core and the service, the weights, and the stages' settings."""
    files = []
    for package in ("topmast_core", f"topmast_{service}"):
        (folder,) = importlib.import_module(package).__path__
        files += sorted(p for p in Path(folder).rglob("*") if "__pycache__" not in p.parts)
    if weights := os.environ.get("TOPMAST_WEIGHTS"):
        files += sorted(Path(weights).glob("*.safetensors"))
    contents = [hashlib.sha256(file.read_bytes()).hexdigest() for file in files if file.is_file()]
    return digest(contents, {k: v for k, v in os.environ.items() if k.startswith(PREFIX)})
