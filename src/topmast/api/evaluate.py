"""`topmast.evaluate`."""

from pathlib import Path

from topmast.running import FilePath
from topmast_core.imported_model import import_model
from topmast_core.source_file import SourceFile
from topmast_scorer import evaluation


def evaluate(model: FilePath, reference: FilePath) -> evaluation.Evaluation:
    """Compare two models that lie in the same frame. Raises `InputError` for unusable files."""
    ours, theirs = (import_model(SourceFile.at(Path(path))).model for path in (model, reference))
    return evaluation.evaluate(ours, theirs)
