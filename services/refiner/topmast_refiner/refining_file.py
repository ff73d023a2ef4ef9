"""`topmast refine`: anyone's model, refined in place in its own file's terms."""

from dataclasses import replace
from typing import Any

import numpy as np

from topmast_core.errors import InputError
from topmast_core.files.source_file import OutputFile, OutputFiles
from topmast_core.maps.density import DensityMap
from topmast_core.maps.model_density import map_model_correlation
from topmast_core.record import Record
from topmast_core.results.refinement import ModelQuality, RefineResult
from topmast_core.stage import give_notice
from topmast_core.structure.annotating import with_implied_links
from topmast_core.structure.model import Model
from topmast_core.structure.stereochemistry import summarise_geometry
from topmast_core.structure.structure import Structure
from topmast_core.structure.views import protein_of
from topmast_core.structure.writing import to_mmcif
from topmast_refiner.constraints import Constraints
from topmast_refiner.fixing import fix_unrestrained
from topmast_refiner.parts import in_parts
from topmast_refiner.rewriting import rewritten
from topmast_refiner.rounds import complete, run_rounds
from topmast_refiner.target import RESOLUTIONS

LEAST_CORRELATION = 0.15  # at low resolution, of a model that lies in its map
POOR_CORRELATION = 0.5  # after refinement


class RefinedFile(Record):
    mmcif: OutputFile
    resolution: float
    held: int
    before: ModelQuality
    after: ModelQuality


def refine_file(
    density: DensityMap, structure: Structure, *, resolution: float | None = None
) -> RefinedFile:
    """No residue is added, dropped or renamed, and all that is not protein stays where it is."""
    protein = fix_unrestrained(protein_of(structure))
    if len(protein.structure.atoms.name) < len(structure.atoms.name):
        give_notice("Hydrogens and alternative conformations are left out of the refined model.")
    start, held = _broken_at_tears(protein.model), int(protein.fixed.sum())
    constraints = Constraints.of(replace(protein, model=start))
    # The file's B column may hold pLDDT.
    model = complete(start, constraints).replace(b_factors=np.zeros_like(start.b_factors))
    coarse = density.resampled(RESOLUTIONS[1] / 2)
    if map_model_correlation(coarse, model, RESOLUTIONS[1]) < LEAST_CORRELATION:
        raise InputError(f"{structure.name} does not lie in the map; place it with topmast fit.")
    if held:
        give_notice(f"{held} residues are modified or bound to a ligand, and were not moved.")

    resolutions = []

    def refine_part(rows: np.ndarray, near: Constraints) -> Model:
        part = model.select("residues", rows)
        part, reached = run_rounds(density, part, near, resolution)
        resolutions.append(reached)
        return part

    model = in_parts(model, constraints, refine_part)
    refined = with_implied_links(rewritten(protein, model))
    reached = round(float(np.median(resolutions)), 2)
    before = _quality(density, start, structure, reached)
    after = _quality(density, model, refined, reached)
    if after.correlation < POOR_CORRELATION:
        give_notice(f"{structure.name} fits the map poorly; topmast fit may place it better.")
    return RefinedFile(
        mmcif=OutputFile.of_text("model.cif", to_mmcif(refined)),
        resolution=reached,
        held=held,
        before=before,
        after=after,
    )


def publish(refined: RefinedFile, *, provenance: dict[str, Any]) -> OutputFiles:
    figures = refined.model_dump(exclude={"mmcif"})
    result = RefineResult(**provenance, **figures, files=[refined.mmcif.name])
    return OutputFiles(files=(refined.mmcif, result.as_file()))


def _quality(
    density: DensityMap, model: Model, whole: Structure, resolution: float
) -> ModelQuality:
    correlation = round(map_model_correlation(density, model, resolution), 3)
    return ModelQuality(correlation=correlation, **summarise_geometry(model, whole).model_dump())


def _broken_at_tears(model: Model) -> Model:
    """Renumbered so that residues which the file left apart are not pulled together."""
    apart = (
        np.linalg.norm(np.diff(model.anchors, axis=0), axis=1) > model.polymer.spacing.longest_link
    )
    return model.replace(number=model.number + np.cumsum(np.append(False, apart)))
