"""Atomic protein models from cryo-EM maps."""

import importlib
from typing import TYPE_CHECKING, Any

from topmast_core.errors import InputError, NothingBuiltError, TopmastError

if TYPE_CHECKING:
    from topmast.api.build import build
    from topmast.api.evaluate import evaluate
    from topmast.api.fit import fit
    from topmast.api.refine import refine
    from topmast.api.score import score
else:  # out of mypy's sight, or it would accept any name

    def __getattr__(name: str) -> Any:
        """Imported on first use, so that `topmast --help` does not wait for numpy."""
        if name not in __all__:
            raise AttributeError(f"module 'topmast' has no attribute '{name}'")
        return getattr(importlib.import_module(f"topmast.api.{name}"), name)


__all__ = [
    "InputError",
    "NothingBuiltError",
    "TopmastError",
    "build",
    "evaluate",
    "fit",
    "refine",
    "score",
]
