"""The files that a build delivers."""

from typing import Any, Literal

import gemmi
import numpy as np

from topmast_core.amino_acids import LETTERS
from topmast_core.density import DensityMap
from topmast_core.errors import NothingBuiltError
from topmast_core.grouping import groups
from topmast_core.imported_model import ImportedModel
from topmast_core.model_io import chain_names, to_mmcif
from topmast_core.result import (
    CONFIDENT_MODEL_FILE,
    MODEL_FILE,
    BuildResult,
    ChainResult,
    ProteinResult,
    RankedModel,
)
from topmast_core.source_file import OutputFile, OutputFiles
from topmast_core.survey import Survey, VoxelCheck
from topmast_core.threads import together
from topmast_scorer.assessment import assess, rounded
from topmast_scorer.confidence import NAMED
from topmast_scorer.confident_model import confident_part
from topmast_scorer.placing import scored_in_map
from topmast_scorer.scores import ScoredModel, rank

RELIABLE, PARTLY_RELIABLE = 0.9, 0.4  # the mean confidence of the built residues


def nothing_built() -> OutputFiles:
    raise NothingBuiltError(
        "No protein could be built in this map. If it is worse than about 5 Å, "
        "`topmast fit` may still place a predicted model in it."
    )


def publish(
    density: DensityMap,
    survey: Survey,
    voxel_size: VoxelCheck,
    models: list[ScoredModel],
    kept: list[ImportedModel],
    extras: list[OutputFiles],
    *,
    provenance: dict[str, Any],
) -> OutputFiles:
    """`models` are in the box's frame, and `kept` has the user's partial model, if there is one.

    `extras` are files to deliver as they are.
    """
    models = [scored_in_map(scored, density) for scored in models]
    beside = kept[0].structure() if kept else None
    return _files(density, rank(models), extras, provenance, survey, voxel_size, beside)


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
    return _files(density, list(zip(merits, models, strict=True)), extras, provenance)


def _files(
    density: DensityMap,
    ranked: list[tuple[float, ScoredModel]],
    extras: list[OutputFiles],
    provenance: dict[str, Any],
    survey: Survey | None = None,
    voxel_size: VoxelCheck | None = None,
    beside: gemmi.Structure | None = None,
) -> OutputFiles:
    best = ranked[0][1]
    names = [MODEL_FILE, *(f"models/rank_{n:02}.cif" for n in range(2, len(ranked) + 1))]
    models = {name: (s.model, s.confidence) for name, (_, s) in zip(names, ranked, strict=True)}
    confident, rows = confident_part(best)
    if rows.any():
        models[CONFIDENT_MODEL_FILE] = confident, best.confidence[rows]
    quality, files = together(
        lambda: assess(density, best.model),
        lambda: [OutputFile.of_text(name, to_mmcif(*own, beside)) for name, own in models.items()],
    )
    files += [file for extra in extras for file in extra.files]
    result = BuildResult(
        **provenance,
        files=[file.name for file in files],
        verdict=_verdict(best),
        survey=survey,
        voxel_size=voxel_size,
        symmetry=best.symmetry.renamed(chain_names(len(best.model.chain_protein), beside)),
        quality=quality,
        models=[_summary(name, *entry) for name, entry in zip(names, ranked, strict=True)],
        proteins=_proteins(best, chain_names(len(best.model.chain_protein), beside)),
    )
    return OutputFiles(files=(*files, result.as_file()))


def _verdict(scored: ScoredModel) -> Literal["reliable", "partly reliable", "unreliable"]:
    mean = scored.confidence.mean()
    return (
        "reliable"
        if mean >= RELIABLE
        else "partly reliable"
        if mean >= PARTLY_RELIABLE
        else "unreliable"
    )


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


def _proteins(scored: ScoredModel, names: list[str]) -> list[ProteinResult]:
    model = scored.model
    proteins = [
        ProteinResult(name=p.name, sequence=p.letters, given=p.given, chains=[])
        for p in model.proteins
    ]
    for name, index, rows in zip(names, model.chain_protein, groups(model.chain), strict=False):
        if not len(rows):
            continue
        protein = proteins[index]
        protein.chains.append(
            ChainResult(
                name=name,
                numbers=model.number[rows].tolist(),
                confidence=rounded(scored.confidence[rows]),
                backbone_confidence=rounded(scored.backbone_confidence[rows]),
                daq=rounded(scored.daq[rows]) if scored.has_daq else None,
                source=np.where(model.predicted[rows], "predicted", "traced").tolist(),
            )
        )
        if not protein.given and set(protein.sequence) == {"X"}:
            letters = np.array(list(protein.sequence))
            letters[model.number[rows] - 1] = np.array(list(LETTERS))[scored.likeliest[rows]]
            protein.sequence = "".join(letters)
    return proteins
