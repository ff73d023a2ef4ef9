"""The files that a build delivers."""

from typing import Any

import numpy as np

from topmast_core.chemistry.polymer import PROTEIN
from topmast_core.errors import NothingBuiltError
from topmast_core.execution.threads import together
from topmast_core.files.source_file import OutputFile, OutputFiles
from topmast_core.maps.density import DensityMap
from topmast_core.results.result import (
    CONFIDENT_MODEL_FILE,
    MODEL_FILE,
    BuildResult,
    NucleicAcidResult,
    RankedModel,
)
from topmast_core.results.sequence_warnings import sequence_warnings
from topmast_core.results.survey import Survey, VoxelCheck
from topmast_core.sequences.entities import PolymerEntity, Sequences
from topmast_core.structure.from_model import as_structure
from topmast_core.structure.model import Model
from topmast_core.structure.structure import Structure
from topmast_core.structure.writing import to_mmcif
from topmast_scorer.assessment import assess
from topmast_scorer.completeness import completeness
from topmast_scorer.confidence import is_given
from topmast_scorer.confident_model import confident_part
from topmast_scorer.entity_results import entity_results, without_chains
from topmast_scorer.placing import scored_in_map
from topmast_scorer.scores import ScoredModel, rank
from topmast_scorer.verdict import sequence_match, verdict


def nothing_built() -> OutputFiles:
    raise NothingBuiltError(
        "No protein could be built in this map, nor any RNA or DNA. If it is worse than about 5 Å, "
        "`topmast fit` may still place a predicted model in it."
    )


def publish(
    density: DensityMap,
    prepared: DensityMap,
    survey: Survey,
    voxel_size: VoxelCheck,
    models: list[ScoredModel],
    sequences: list[Sequences],
    kept: list[Structure],
    extras: list[OutputFiles],
    *,
    provenance: dict[str, Any],
) -> OutputFiles:
    """`prepared` and `models` are in the box's frame, and `extras` are delivered as they are.

    `models` are rival ones of the protein, and at most one of the nucleic acid. `sequences` are
    each polymer's, and `kept` has the user's partial model, if there is one.
    """
    models = [scored_in_map(scored, density) for scored in models]
    levelled = prepared.replace(origin=prepared.origin + density.origin)
    proteins = [each for each in models if each.model.polymer is PROTEIN]
    nucleic = [each for each in models if each.model.polymer is not PROTEIN]
    ranked = [(score, [each, *nucleic]) for score, each in rank(proteins)] if proteins else []
    ranked = ranked or [(rank(nucleic)[0][0], nucleic)]
    built = {each.model.polymer for each in models}
    absent = [entity for own in sequences for entity in own.entities if entity.polymer not in built]
    return _files(density, levelled, ranked, absent, kept, extras, provenance, survey, voxel_size)


def publish_ranked(
    density: DensityMap,
    models: list[ScoredModel],
    extras: list[OutputFiles],
    *,
    merits: list[float],
    provenance: dict[str, Any],
) -> OutputFiles:
    """For models that are in order already, by their `merits`, and of a map with no survey."""
    ranked = [(merit, [scored_in_map(s, density)]) for merit, s in zip(merits, models, strict=True)]
    return _files(density, density, ranked, [], [], extras, provenance)


def _files(
    density: DensityMap,
    levelled: DensityMap,
    ranked: list[tuple[float, list[ScoredModel]]],
    absent: list[PolymerEntity],
    kept: list[Structure],
    extras: list[OutputFiles],
    provenance: dict[str, Any],
    survey: Survey | None = None,
    voxel_size: VoxelCheck | None = None,
) -> OutputFiles:
    """Each of `ranked` has a part for each polymer; the `absent` sequences are of one with none.

    `levelled` is the map with its weak parts as high as its strong ones, if that is known.
    """
    best, beside = ranked[0][1], kept[0] if kept else None
    names = [MODEL_FILE, *(f"models/rank_{n:02}.cif" for n in range(2, len(ranked) + 1))]
    contents = {
        name: [(part.model, part.confidence) for part in parts]
        for name, (_, parts) in zip(names, ranked, strict=True)
    }
    if confident := [own for part in best if len((own := confident_part(part))[1])]:
        contents[CONFIDENT_MODEL_FILE] = confident
    whole = {name: _joined(parts, beside) for name, parts in contents.items()}

    chains, molecules = list(whole[MODEL_FILE].chains[len(beside.chains) if beside else 0 :]), []
    symmetry = best[0].symmetry.renamed(chains)
    for part in best:
        molecules += entity_results(part, chains)
        chains = chains[len(part.model.chain_entity) :]
    molecules += map(without_chains, absent)

    models = [part.model for part in best]
    quality, files, share = together(
        lambda: assess(density, models, whole[MODEL_FILE]),
        lambda: [OutputFile.of_text(name, to_mmcif(own)) for name, own in whole.items()],
        lambda: completeness(levelled, models, kept, molecules),
    )
    files += [file for extra in extras for file in extra.files]
    # Sequences that are not built again may all be in the kept model.
    named_any = any(is_given(model).any() for model in models)
    result = BuildResult(
        **provenance,
        files=[file.name for file in files],
        verdict=verdict(best, share),
        sequence_match=sequence_match(best) if named_any or not kept else None,
        completeness=share,
        survey=survey,
        voxel_size=voxel_size,
        symmetry=symmetry,
        quality=quality,
        models=[_summary(name, *entry) for name, entry in zip(names, ranked, strict=True)],
        proteins=[each for each in molecules if not isinstance(each, NucleicAcidResult)],
        nucleic_acids=[each for each in molecules if isinstance(each, NucleicAcidResult)],
    )
    result.notices += sequence_warnings(result)
    return OutputFiles(files=(*files, result.as_file()))


def _joined(parts: list[tuple[Model, np.ndarray]], beside: Structure | None) -> Structure:
    """Models with their confidences, in one file after what is `beside` them."""
    *earlier, last = parts
    return as_structure(*last, _joined(earlier, beside) if earlier else beside)


def _summary(file: str, score: float, parts: list[ScoredModel]) -> RankedModel:
    """DAQ and DOT are those of the first part, which is what is ranked."""
    first, confident = parts[0], np.concatenate([part.confident for part in parts])
    return RankedModel(
        file=file,
        label=first.label,
        residues=len(confident),
        confident_residues=int(confident.sum()),
        daq=round(float(first.daq.mean()), 3) if first.has_daq else None,
        dot=round(first.dot, 3),
        score=round(score, 3),
    )
