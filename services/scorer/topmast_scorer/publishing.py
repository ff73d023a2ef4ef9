"""The files that a build delivers."""

from typing import Any

import numpy as np

from topmast_core.errors import NothingBuiltError
from topmast_core.grouping import groups
from topmast_core.model_io import chain_names, to_mmcif
from topmast_core.result import BuildResult, ChainResult, ProteinResult, RankedModel
from topmast_core.source_file import OutputFile, OutputFiles
from topmast_scorer.scores import ScoredModel, rank


def publish(models: list[ScoredModel], *, provenance: dict[str, Any]) -> OutputFiles:
    if not models:
        raise NothingBuiltError("No protein could be built in this map.")
    ranked = rank(models)
    names = ["model.cif", *(f"models/rank_{n:02}.cif" for n in range(2, len(ranked) + 1))]
    files, summaries = [], []
    for name, (score, scored) in zip(names, ranked, strict=True):
        files.append(OutputFile.of_text(name, to_mmcif(scored.model)))
        summaries.append(
            RankedModel(
                file=name,
                label=scored.label,
                residues=len(scored.daq),
                daq=round(float(scored.daq.mean()), 3),
                dot=round(scored.dot, 3),
                score=round(score, 3),
            )
        )
    result = BuildResult(
        **provenance,
        files=[file.name for file in files],
        models=summaries,
        proteins=_proteins(ranked[0][1]),
    )
    return OutputFiles(files=(*files, result.as_file()))


def _proteins(scored: ScoredModel) -> list[ProteinResult]:
    model = scored.model
    names = chain_names(len(model.chain_protein))
    proteins = [ProteinResult(name=p.name, sequence=p.letters, chains=[]) for p in model.proteins]
    for name, protein, rows in zip(names, model.chain_protein, groups(model.chain), strict=True):
        chain = ChainResult(
            name=name,
            numbers=model.number[rows].tolist(),
            daq=scored.daq[rows].astype(float).round(2).tolist(),
            source=np.where(model.predicted[rows], "predicted", "traced").tolist(),
        )
        proteins[protein].chains.append(chain)
    return proteins
