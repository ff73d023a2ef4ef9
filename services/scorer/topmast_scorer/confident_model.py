"""The paper's second model, which holds only what can be trusted."""

import numpy as np

from topmast_core.algorithms.grouping import groups
from topmast_core.chemistry.polymer import STEM
from topmast_core.sequences.entities import PolymerEntity
from topmast_core.structure.model import Model
from topmast_scorer.confidence import KEPT
from topmast_scorer.scores import ScoredModel


def confident_part(scored: ScoredModel) -> tuple[Model, np.ndarray]:
    """Doubtful backbone is left out, and clear backbone of doubtful sequence becomes UNK.

    Also returns its (residues,) confidences.
    """
    model = scored.model
    named = scored.confident
    kept = named | (scored.backbone_confidence >= KEPT)
    atoms = model.atoms.copy()
    atoms[~named, STEM + 1 :] = np.nan
    # An mmCIF's sequence has to agree with its residues, so a chain's own says X where they do.
    entities: dict[PolymerEntity, int] = {}
    chain_entity = []
    for index, rows in zip(model.chain_entity, groups(model.chain), strict=False):
        letters = np.array(list(model.entities[index].letters))
        letters[model.number[rows[(kept & ~named)[rows]]] - 1] = model.polymer.unknown_letter
        entity = model.entities[index].replace(letters="".join(letters))
        chain_entity.append(entities.setdefault(entity, len(entities)))
    part = model.replace(
        entities=tuple(entities),
        chain_entity=chain_entity,
        codes=np.where(named, model.codes, model.polymer.unknown),
        atoms=atoms,
    )
    return part.select("residues", kept), scored.confidence[kept]
