"""Clear backbone that no sequence accounts for."""

import numpy as np
from scipy.spatial import KDTree

from topmast_core.algorithms.best_runs import best_rows
from topmast_core.chemistry.polymer import TRACED
from topmast_core.sequences.entities import PolymerEntity
from topmast_core.structure.model import Model, backbone_atoms
from topmast_core.tracing.evidence import frame_evidence, link_evidence
from topmast_core.tracing.readings import Readings
from topmast_tracer.graph import ResidueGraph
from topmast_tracer.routing import find_paths

THRESHOLD, VEHICLES = 0.3, 10
STRETCH_COST = 6.0  # log odds: about ten certain residues
GUESSED_STRETCH_COST = 3.0  # where there is no sequence, the backbone is all there is to give


def add_unsequenced(graph: ResidueGraph, model: Model, *, guess: bool) -> Model:
    """The model with a chain for each further stretch of backbone.

    Their residues are unknown or, with `guess`, the likeliest letters.
    """
    residues, polymer, clearance = graph.residues, graph.polymer, graph.polymer.spacing.clearance
    free = (
        KDTree(model.anchors).query(residues.anchors, distance_upper_bound=clearance)[0] > clearance
    )
    paths = find_paths(graph, free, THRESHOLD, VEHICLES)
    stretches = _paying_stretches(residues, paths, STRETCH_COST)
    if stretches and guess:  # short ones alone would turn up in mere noise
        stretches = _paying_stretches(residues, paths, GUESSED_STRETCH_COST)
    if not stretches:
        return model
    stretches.sort(key=len, reverse=True)

    nodes, lengths = np.concatenate(stretches), [len(stretch) for stretch in stretches]
    likeliest = residues.letter_log_probability.argmax(axis=1)
    codes = likeliest if guess else np.full(len(likeliest), polymer.unknown)
    called = "guessed sequence" if guess else f"unidentified {polymer.name}"
    entities = [
        PolymerEntity(
            name=f"{called} {index}",
            letters=polymer.spell(codes[stretch]),
            given=False,
            polymer_name=polymer.name,
        )
        for index, stretch in enumerate(stretches, 1)
    ]
    return model.followed_by(
        Model(
            entities=entities,
            chain_entity=np.arange(len(entities)),
            chain=np.repeat(np.arange(len(entities)), lengths),
            number=np.concatenate([np.arange(length) + 1 for length in lengths]),
            codes=codes[nodes],
            predicted=np.zeros(len(nodes)),
            polymer_name=polymer.name,
            **backbone_atoms(residues.landmarks[nodes, TRACED], codes[nodes], polymer),
        )
    )


def _paying_stretches(residues: Readings, paths: list[np.ndarray], cost: float) -> list[np.ndarray]:
    evidence, stretches = frame_evidence(residues), []
    for path in paths:
        links = link_evidence(residues, np.roll(path, 1), path)
        kept = best_rows(np.arange(len(path)) == 0, evidence[path], links, cost)
        edges = np.flatnonzero(np.diff(kept, prepend=False, append=False))
        stretches += [path[start:stop] for start, stop in edges.reshape(-1, 2)]
    return stretches
