"""From pieces that are sorted into molecules to a model."""

import numpy as np

from topmast_core.sequences.entities import Sequences
from topmast_core.structure.model import Model, backbone_atoms
from topmast_core.tracing.fragments import Fragments


def backbone_model(
    sequences: Sequences, pieces: Fragments, molecules: list[list[np.ndarray]]
) -> Model:
    """One chain for each molecule, which is given as the rows of each of its pieces."""
    chains = [_reconcile(pieces, molecule) for molecule in molecules]
    built = pieces.select("rows", np.array([row for rows in chains for row in rows], int))
    codes = built.codes(sequences)
    return Model(
        entities=sequences.entities,
        chain_entity=[pieces.entity[rows[0]] for rows in chains],
        chain=np.repeat(np.arange(len(chains)), [len(rows) for rows in chains]),
        number=built.position + 1,
        codes=codes,
        predicted=built.predicted,
        polymer_name=pieces.polymer_name,
        **backbone_atoms(built.atoms, codes, pieces.polymer),
    )


def _reconcile(pieces: Fragments, molecule: list[np.ndarray]) -> list[int]:
    """A molecule's rows, less the weaker ends of pieces that overlap or cannot reach each other."""
    position, anchors, spacing = pieces.position, pieces.anchors, pieces.polymer.spacing
    kept: list[int] = []
    for piece in sorted(molecule, key=lambda rows: position[rows[0]]):
        coming = piece.tolist()
        while kept and coming:
            steps = position[coming[0]] - position[kept[-1]]
            apart = np.linalg.norm(anchors[coming[0]] - anchors[kept[-1]])
            if steps > 0 and apart < spacing.step * steps + spacing.step_tolerance:
                break
            if pieces.score[kept[-2:]].mean() < pieces.score[coming[:2]].mean():
                kept.pop()
            else:
                coming.pop(0)
        kept += coming
    return kept
