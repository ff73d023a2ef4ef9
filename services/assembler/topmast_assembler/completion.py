"""Each copy of an entity, proposed as the shape of the others.

A proposal brings its own copy's evidence as its prior, which pools the copies. The density at the
other copy then has its say, so copies that really differ stay different.
"""

import numpy as np
from scipy import ndimage

from topmast_assembler.relations import copies_by_size, relate
from topmast_core.algorithms.grouping import groups
from topmast_core.chemistry.polymer import TRACED
from topmast_core.structure.model import Model
from topmast_core.tracing.evidence import residue_evidence
from topmast_core.tracing.fragments import Fragments
from topmast_core.tracing.readings import Readings

SOURCES = 3  # the most complete copies, which the others borrow from
POOLED_SHARE = 0.5  # under 1, since copies in one map share their noise if it was symmetrised
SMOOTHING = 2.0  # residues


def propose_from_copies(model: Model, readings: Readings) -> Fragments:
    evidence = residue_evidence(readings)[np.arange(len(model.codes)), model.codes]
    prior = POOLED_SHARE * np.clip(ndimage.gaussian_filter1d(evidence, SMOOTHING), -1, 1.5)
    as_built = Fragments(
        starts=model.starts,
        entity=model.chain_entity[model.chain],
        position=model.number - 1,
        atoms=model.atoms[:, TRACED],
        score=prior,
        link_score=np.zeros(len(prior)),
        predicted=model.predicted,
        polymer_name=model.polymer_name,
    )
    rows_of, proposals = groups(model.chain), []
    for chains in copies_by_size(model):
        for target in chains:
            # A copy's own trace is proposed too, or it would be the only one without a prior.
            for source in dict.fromkeys([target, *chains[:SOURCES]]):
                if relation := relate(model, source, target):
                    copy = as_built.select("rows", rows_of[source])
                    proposals.append(copy.replace(atoms=relation.apply(copy.atoms)))
    return Fragments.empty(model.polymer).join("rows", *proposals)
