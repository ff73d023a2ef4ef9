"""What `result.json` says of each sequence, chain and residue of the top model."""

import numpy as np

from topmast_core.algorithms.grouping import groups
from topmast_core.chemistry.polymer import PROTEIN
from topmast_core.results.result import (
    ChainResult,
    ChangedResidue,
    NucleicAcidResult,
    ProteinResult,
)
from topmast_core.sequences.entities import PolymerEntity
from topmast_scorer.assessment import rounded
from topmast_scorer.scores import ScoredModel


def entity_results(scored: ScoredModel, chain_names: list[str]) -> list[ProteinResult]:
    model = scored.model
    results = [without_chains(entity) for entity in model.entities]
    for name, index, rows in zip(
        chain_names, model.chain_entity, groups(model.chain), strict=False
    ):
        if not len(rows):
            continue
        result = results[index]
        result.chains.append(_chain_result(scored, name, rows, result.given))
        if not result.given and set(result.sequence) == {model.polymer.unknown_letter}:
            letters = np.array(list(result.sequence))
            letters[model.number[rows] - 1] = list(model.polymer.spell(scored.likeliest[rows]))
            result.sequence = _spelt("".join(letters), model.entities[index])
    return results


def without_chains(entity: PolymerEntity) -> ProteinResult:
    result = ProteinResult(name=entity.name, sequence=entity.letters, given=entity.given, chains=[])
    if entity.polymer is PROTEIN:
        return result
    return NucleicAcidResult(**dict(result), kind="DNA" if entity.deoxy else "RNA")


def _spelt(letters: str, entity: PolymerEntity) -> str:
    return letters.replace("U", "T") if entity.deoxy else letters


def _chain_result(scored: ScoredModel, name: str, rows: np.ndarray, given: bool) -> ChainResult:
    model = scored.model
    entity = model.entities[model.chain_entity[model.chain[rows[0]]]]
    chain = ChainResult(
        name=name,
        numbers=model.number[rows].tolist(),
        confidence=rounded(scored.confidence[rows]),
        backbone_confidence=rounded(scored.backbone_confidence[rows]),
        daq=rounded(scored.daq[rows]) if scored.has_daq else None,
        source=np.where(model.predicted[rows], "predicted", "traced").tolist(),
    )
    if given and scored.sequence:
        check = scored.sequence.select("residues", rows)
        if check.confirmed[0] and not np.isnan(check.identity[0]):
            chain.identity = round(float(check.identity[0]), 2)
        chain.changed = [
            ChangedResidue(
                number=model.number[row],
                given=entity.letters[model.number[row] - 1],
                seen=_spelt(model.polymer.letters[scored.likeliest[row]], entity),
            )
            for row in rows[check.changed]
        ]
    return chain
