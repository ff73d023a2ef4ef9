"""What `result.json` says of each protein, chain and residue of the top model."""

import numpy as np

from topmast_core.algorithms.grouping import groups
from topmast_core.results.result import ChainResult, ChangedResidue, ProteinResult
from topmast_scorer.assessment import rounded
from topmast_scorer.scores import ScoredModel


def protein_results(scored: ScoredModel, chain_names: list[str]) -> list[ProteinResult]:
    model = scored.model
    proteins = [
        ProteinResult(name=p.name, sequence=p.letters, given=p.given, chains=[])
        for p in model.entities
    ]
    for name, index, rows in zip(
        chain_names, model.chain_entity, groups(model.chain), strict=False
    ):
        if not len(rows):
            continue
        protein = proteins[index]
        protein.chains.append(_chain_result(scored, name, rows, protein.given))
        if not protein.given and set(protein.sequence) == {model.polymer.unknown_letter}:
            letters = np.array(list(protein.sequence))
            letters[model.number[rows] - 1] = list(model.polymer.spell(scored.likeliest[rows]))
            protein.sequence = "".join(letters)
    return proteins


def _chain_result(scored: ScoredModel, name: str, rows: np.ndarray, given: bool) -> ChainResult:
    model = scored.model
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
                given=model.polymer.letters[model.codes[row]],
                seen=model.polymer.letters[scored.likeliest[row]],
            )
            for row in rows[check.changed]
        ]
    return chain
