"""Comparing a model with a reference, by the measures of both papers. Nothing is superposed."""

import gemmi
import numpy as np
from pydantic import BaseModel
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from scipy.spatial import KDTree

from topmast_core.algorithms.grouping import groups
from topmast_core.structure.model import Model
from topmast_core.structure.secondary_structure import secondary_structure

NEAR = 3.0  # Å
GDT_CUTS = (1, 2, 4, 8)  # Å
LEAST_IDENTITY = 0.5  # of the shorter, for a reference chain to be a model's protein


class Evaluation(BaseModel):
    """Shares are of the reference's residues, except precisions, which are of the model's."""

    coverage: float  # paired one to one with a model Cα within 3 Å
    precision: float
    aa_match: float  # so paired, and the same amino acid
    placed: float  # within 3 Å of the same residue of the corresponding chain
    tm: float  # over that correspondence
    gdt_ts: float  # likewise, 0 to 100
    rmsd: float | None  # Å, of the one-to-one pairs
    labelled_rmsd: float | None  # Å, of corresponding residues however far apart
    unlabelled_rmsd: float  # Å, from each model Cα to the nearest reference Cα
    recall_2: float  # has any model Cα within 2 Å
    recall_3: float
    precision_2: float
    precision_3: float
    secondary_structure: float | None  # one-to-one pairs that agree on helix, strand or coil


def evaluate(model: Model, reference: Model) -> Evaluation:
    count = len(reference.codes)
    ours, theirs = pair_up(model, reference)
    to_reference = KDTree(reference.anchors).query(model.anchors)[0]
    to_model = KDTree(model.anchors).query(reference.anchors)[0]
    scale = max(1.24 * np.cbrt(count - 15) - 1.8, 0.5)  # TM-score's d0
    apart = _corresponding_distances(model, reference, scale)
    same_fold = secondary_structure(model)[ours] == secondary_structure(reference)[theirs]
    return Evaluation(
        coverage=len(ours) / count,
        precision=len(ours) / len(model.codes),
        aa_match=(model.codes[ours] == reference.codes[theirs]).sum() / count,
        placed=(apart < NEAR).sum() / count,
        tm=_tm_sum(apart, scale) / count,
        gdt_ts=100 * np.mean([(apart < cut).sum() for cut in GDT_CUTS]) / count,
        rmsd=_rms(np.linalg.norm(model.anchors[ours] - reference.anchors[theirs], axis=1)),
        labelled_rmsd=_rms(apart),
        unlabelled_rmsd=float(np.sqrt(np.mean(to_reference**2))),
        recall_2=(to_model < 2).mean(),
        recall_3=(to_model < 3).mean(),
        precision_2=(to_reference < 2).mean(),
        precision_3=(to_reference < 3).mean(),
        secondary_structure=same_fold.mean() if len(ours) else None,
    )


def pair_up(model: Model, reference: Model) -> tuple[np.ndarray, np.ndarray]:
    """The rows of each in the largest one-to-one pairing within NEAR, and of those the closest."""
    near = KDTree(reference.anchors).sparse_distance_matrix(
        KDTree(model.anchors), NEAR, output_type="ndarray"
    )
    shape = len(reference.codes), len(model.codes)
    costs = sparse.coo_array((1 + near["v"] ** 2, (near["i"], near["j"])), shape)
    unpaired = 2 * (1 + NEAR**2) * sparse.eye_array(shape[0])  # dearer than any two pairs
    theirs, ours = min_weight_full_bipartite_matching(sparse.hstack([costs, unpaired]).tocsr())
    return ours[ours < shape[1]], theirs[ours < shape[1]]


def _rms(distances: np.ndarray) -> float | None:
    return float(np.sqrt(np.mean(distances**2))) if len(distances) else None


def _tm_sum(distances: np.ndarray, scale: float) -> float:
    return float((1 / (1 + (distances / scale) ** 2)).sum())


def _corresponding_distances(model: Model, reference: Model, scale: float) -> np.ndarray:
    """Between the same residues, with chains matched for the best TM-score."""
    model_chains = [
        rows[model.codes[rows] != model.polymer.unknown] for rows in groups(model.chain)
    ]
    table: list[list[np.ndarray]] = []
    for rows in groups(reference.chain):
        numbers = [_numbers_in(entity.letters, reference, rows) for entity in model.entities]
        table.append([])
        for entity, own in zip(model.chain_entity, model_chains, strict=True):
            _, a, b = np.intersect1d(model.number[own], numbers[entity], return_indices=True)
            table[-1].append(
                np.linalg.norm(model.anchors[own[a]] - reference.anchors[rows[b]], axis=1)
            )
    gains = [[_tm_sum(distances, scale) for distances in row] for row in table]
    matched = zip(*linear_sum_assignment(gains, maximize=True), strict=True)
    return np.concatenate([table[theirs][ours] for theirs, ours in matched])


def _numbers_in(letters: str, reference: Model, rows: np.ndarray) -> np.ndarray:
    """(rows,) where a reference chain's residues are in a sequence, from 1; 0 for nowhere."""
    polymer, unknown = reference.polymer, reference.polymer.unknown_letter
    built = list(polymer.spell(reference.codes[rows]))
    unbroken = (
        np.linalg.norm(np.diff(reference.anchors[rows], axis=0), axis=1)
        < polymer.spacing.step + polymer.spacing.step_tolerance
    )
    gap_costs = [0, *np.where(unbroken, -4, 0).tolist(), 0]  # a gap is free where the chain breaks
    alignment = gemmi.align_string_sequences(list(letters), built, gap_costs)
    full, own = (
        np.array(list(alignment.add_gaps(text, side)))
        for side, text in enumerate((letters, "".join(built)), 1)
    )
    named = min(len(built) - built.count(unknown), len(letters) - letters.count(unknown))
    if ((full == own) & (own != unknown)).sum() < LEAST_IDENTITY * named:
        return np.zeros(len(rows), int)
    return (np.cumsum(full != "-") * (full != "-"))[own != "-"]
