"""Training entries from real maps and the models that were built in them."""

from dataclasses import replace
from pathlib import Path

from topmast_core.errors import InputError
from topmast_core.files.source_file import SourceFile
from topmast_core.maps.model_density import around, estimate_resolution, map_model_correlation
from topmast_core.structure.reading import import_model
from topmast_core.structure.views import protein_of
from topmast_detector.solvent import load_map
from topmast_detector.training.entry import Entry
from topmast_detector.training.structure_files import SUFFIXES, read_entry

MAP_SUFFIXES = {".mrc", ".map", ".ccp4"}
LEAST_CORRELATION = 0.65  # the paper's
SPACING = 0.7  # Å; finer than the networks' grid, so that turning a crop hardly blurs it


def read_pairs(folder: Path) -> list[Entry]:
    """One entry for each subfolder, which holds a map and its model."""
    pairs = sorted(path for path in folder.glob("*") if path.is_dir())
    if not pairs:
        raise InputError(f"{folder} has no subfolders; each should hold one map and its model.")
    return [
        _read_pair(_only(pair, MAP_SUFFIXES, "map"), _only(pair, SUFFIXES, "model"))
        for pair in pairs
    ]


def _only(folder: Path, suffixes: set[str], what: str) -> Path:
    found = [path for path in folder.iterdir() if suffixes & set(path.suffixes)]
    if len(found) != 1:
        raise InputError(f"{folder} holds {len(found)} {what} files, not one.")
    return found[0]


def _read_pair(map_path: Path, model_path: Path) -> Entry:
    structure = import_model(SourceFile.at(model_path))
    model, atoms = protein_of(structure).model, structure.atoms.xyz[~structure.water]
    density = around(load_map(SourceFile.at(map_path)), atoms)
    resolution = estimate_resolution(density, model)
    if (correlation := map_model_correlation(density, model, resolution)) < LEAST_CORRELATION:
        raise InputError(
            f"{model_path} correlates with its map at {correlation:.2f}, under {LEAST_CORRELATION}."
        )
    return replace(
        read_entry(model_path),
        name=map_path.parent.name,
        density=density.resampled(SPACING),
        resolution=resolution,
    )
