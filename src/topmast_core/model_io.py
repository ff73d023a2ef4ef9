"""Writing a model, for the callers that do not make a structure of it yet."""

import gemmi
import numpy as np

from topmast_core.model import Model
from topmast_core.structure import from_model, writing
from topmast_core.structure.reading import from_gemmi


def chain_names(chains: int, beside: gemmi.Structure | None = None) -> list[str]:
    return from_model.chain_names(chains, from_gemmi(beside, "") if beside else None)


def to_mmcif(
    model: Model, confidence: np.ndarray | None = None, beside: gemmi.Structure | None = None
) -> str:
    kept = from_gemmi(beside, "") if beside else None
    return writing.to_mmcif(from_model.as_structure(model, confidence, kept))
