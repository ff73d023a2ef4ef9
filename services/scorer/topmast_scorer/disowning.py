"""Taking the names off what does not bear them out, so that it is traced again without any."""

import numpy as np

from topmast_core.structure.model import Model
from topmast_scorer.confidence import is_given
from topmast_scorer.scores import ScoredModel


def disown(scored: ScoredModel) -> Model:
    """Only the residues of given sequences that the map does not refute."""
    model = scored.model
    kept = is_given(model) & ~scored.astray & (not scored.refuted)
    chains, chain = np.unique(model.chain[kept], return_inverse=True)
    return model.select("residues", kept).replace(
        entities=tuple(entity for entity in model.entities if entity.given),
        chain_entity=model.chain_entity[chains],
        chain=chain,
    )
