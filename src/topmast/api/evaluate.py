"""`topmast.evaluate`."""

from pathlib import Path

from topmast.running import FilePath
from topmast_core.structure.reading import read_protein
from topmast_scorer import evaluation


def evaluate(model: FilePath, reference: FilePath) -> evaluation.Evaluation:
    """Compare two models that lie in the same frame. Raises `InputError` for unusable files."""
    ours, theirs = (read_protein(Path(path)) for path in (model, reference))
    return evaluation.evaluate(ours, theirs)
