"""The files that a build delivers."""

from typing import Any

from topmast_core.errors import NothingBuiltError
from topmast_core.execution.threads import together
from topmast_core.files.source_file import OutputFile, OutputFiles
from topmast_core.maps.density import DensityMap
from topmast_core.results.result import (
    CONFIDENT_MODEL_FILE,
    MODEL_FILE,
    BuildResult,
    RankedModel,
)
from topmast_core.results.sequence_warnings import sequence_warnings
from topmast_core.results.survey import Survey, VoxelCheck
from topmast_core.structure.from_model import as_structure, chain_names
from topmast_core.structure.structure import Structure
from topmast_core.structure.writing import to_mmcif
from topmast_scorer.assessment import assess
from topmast_scorer.completeness import completeness
from topmast_scorer.confidence import NAMED, is_given
from topmast_scorer.confident_model import confident_part
from topmast_scorer.placing import scored_in_map
from topmast_scorer.protein_results import protein_results
from topmast_scorer.scores import ScoredModel, rank
from topmast_scorer.verdict import sequence_match, verdict


def nothing_built() -> OutputFiles:
    raise NothingBuiltError(
        "No protein could be built in this map. If it is worse than about 5 Å, "
        "`topmast fit` may still place a predicted model in it."
    )


def publish(
    density: DensityMap,
    prepared: DensityMap,
    survey: Survey,
    voxel_size: VoxelCheck,
    models: list[ScoredModel],
    kept: list[Structure],
    extras: list[OutputFiles],
    *,
    provenance: dict[str, Any],
) -> OutputFiles:
    """`prepared` and `models` are in the box's frame, and `extras` are delivered as they are.

    `kept` has the user's partial model, if there is one.
    """
    models = [scored_in_map(scored, density) for scored in models]
    levelled = prepared.replace(origin=prepared.origin + density.origin)
    return _files(density, levelled, rank(models), kept, extras, provenance, survey, voxel_size)


def publish_ranked(
    density: DensityMap,
    models: list[ScoredModel],
    extras: list[OutputFiles],
    *,
    merits: list[float],
    provenance: dict[str, Any],
) -> OutputFiles:
    """For models that are in order already, by their `merits`, and of a map with no survey."""
    models = [scored_in_map(scored, density) for scored in models]
    return _files(density, density, list(zip(merits, models, strict=True)), [], extras, provenance)


def _files(
    density: DensityMap,
    levelled: DensityMap,
    ranked: list[tuple[float, ScoredModel]],
    kept: list[Structure],
    extras: list[OutputFiles],
    provenance: dict[str, Any],
    survey: Survey | None = None,
    voxel_size: VoxelCheck | None = None,
) -> OutputFiles:
    """`levelled` is the map with its weak parts as high as its strong ones, if that is known."""
    best, beside = ranked[0][1], kept[0] if kept else None
    names = [MODEL_FILE, *(f"models/rank_{n:02}.cif" for n in range(2, len(ranked) + 1))]
    models = {name: (s.model, s.confidence) for name, (_, s) in zip(names, ranked, strict=True)}
    confident, rows = confident_part(best)
    if rows.any():
        models[CONFIDENT_MODEL_FILE] = confident, best.confidence[rows]
    whole = {name: as_structure(*own, beside) for name, own in models.items()}
    quality, files, share = together(
        lambda: assess(density, best.model, whole[MODEL_FILE]),
        lambda: [OutputFile.of_text(name, to_mmcif(own)) for name, own in whole.items()],
        lambda: completeness(levelled, best.model, kept),
    )
    files += [file for extra in extras for file in extra.files]
    result = BuildResult(
        **provenance,
        files=[file.name for file in files],
        verdict=verdict(best, share),
        # Sequences that are not built again may all be in the kept model.
        sequence_match=None if kept and not is_given(best.model).any() else sequence_match(best),
        completeness=share,
        survey=survey,
        voxel_size=voxel_size,
        symmetry=best.symmetry.renamed(chain_names(len(best.model.chain_entity), beside)),
        quality=quality,
        models=[_summary(name, *entry) for name, entry in zip(names, ranked, strict=True)],
        proteins=protein_results(best, chain_names(len(best.model.chain_entity), beside)),
    )
    result.notices += sequence_warnings(result)
    return OutputFiles(files=(*files, result.as_file()))


def _summary(file: str, score: float, scored: ScoredModel) -> RankedModel:
    return RankedModel(
        file=file,
        label=scored.label,
        residues=len(scored.daq),
        confident_residues=int((scored.confidence >= NAMED).sum()),
        daq=round(float(scored.daq.mean()), 3) if scored.has_daq else None,
        dot=round(scored.dot, 3),
        score=round(score, 3),
    )
