"""Candidate residues, joined wherever one could follow another."""

from typing import Annotated, TypedDict

import numpy as np
from scipy.spatial import KDTree

from topmast_core.chemistry.polymer import NUCLEIC_ACID, TRACED, Polymer
from topmast_core.record import Record, Shape
from topmast_core.sequences.entities import Sequences
from topmast_core.structure.structure import Structure
from topmast_core.tracing.evidence import link_evidence, residue_evidence
from topmast_core.tracing.fragments import Fragments
from topmast_core.tracing.readings import Detection, Readings

LEAST_LINK = -6.0  # log odds
NUCLEIC = -1.0  # log odds
IN_CELL = 1.5  # Å from its centre
MOST_PREDECESSORS = 6
BACKBONE_SAMPLES = 9  # along a link, as in the released program

# Bounds, sources and scores: the links into node j are those from bounds[j] up to bounds[j + 1].
Links = tuple[np.ndarray, np.ndarray, np.ndarray]


class GraphFacts(TypedDict):
    candidates: int


class ResidueGraph(Record):
    """Links are sorted by their second residue, and then best first."""

    residues: Readings
    first: Annotated[np.ndarray, Shape("links", np.int32)]
    second: Annotated[np.ndarray, Shape("links", np.int32)]
    link_score: Annotated[np.ndarray, Shape("links")]  # log odds
    least_backbone: Annotated[np.ndarray, Shape("links")]  # the paper's MinP
    rivals: Annotated[np.ndarray, Shape("pairs 2", np.int32)]  # too close to both be real

    @property
    def polymer(self) -> Polymer:
        return self.residues.polymer

    def among(self, chosen: np.ndarray) -> tuple[np.ndarray, Links]:
        """The (candidates,) `chosen` ones, and the links between them, numbered afresh."""
        nodes = np.flatnonzero(chosen)
        renumbered = np.empty(len(chosen), np.uint32)
        renumbered[nodes] = np.arange(len(nodes))
        live = np.flatnonzero(chosen[self.second])
        live = live[chosen[self.first[live]]]
        bounds = np.searchsorted(renumbered[self.second[live]], np.arange(len(nodes) + 1))
        return nodes, (bounds, renumbered[self.first[live]], self.link_score[live])

    def facts(self) -> GraphFacts:
        return {"candidates": len(self.residues.right)}


def link(detection: Detection, residues: Readings, kept: list[Structure]) -> ResidueGraph:
    """Candidates in the other polymer, or where a `kept` model has atoms, are left out."""
    spacing, free = residues.polymer.spacing, _in_own_polymer(detection, residues)
    for part in kept:
        free &= KDTree(part.fixed_points).query(residues.anchors)[0] > spacing.atom_clearance
    residues = residues.select("residues", free)
    anchors = residues.anchors
    pairs = KDTree(anchors).query_pairs(spacing.longest_link, output_type="ndarray")
    too_close = np.linalg.norm(anchors[pairs[:, 0]] - anchors[pairs[:, 1]], axis=1) < spacing.clash
    first, second = np.concatenate([pairs[~too_close], pairs[~too_close, ::-1]]).T
    score = link_evidence(residues, first, second)
    best = np.flatnonzero(score > LEAST_LINK)
    best = best[np.lexsort((first[best], -score[best], second[best]))]
    rank = np.arange(len(best)) - np.searchsorted(second[best], second[best])
    best = best[rank < MOST_PREDECESSORS]
    first, second = first[best], second[best]
    return ResidueGraph(
        residues=residues,
        first=first,
        second=second,
        link_score=score[best],
        least_backbone=_least_backbone(detection, anchors[first], anchors[second]),
        rivals=pairs[too_close],
    )


def _in_own_polymer(detection: Detection, residues: Readings) -> np.ndarray:
    """(residues,) what either network takes for nucleic acid is that polymer's alone."""
    cells = KDTree(detection.origin + detection.nucleic_cells)
    nucleic = residues.nucleic >= NUCLEIC
    nucleic |= cells.query(residues.anchors, distance_upper_bound=IN_CELL)[0] <= IN_CELL
    return nucleic if residues.polymer is NUCLEIC_ACID else ~nucleic


def _least_backbone(detection: Detection, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """(links,) the lowest backbone probability on the line between (links, 3) points."""
    voxels = detection.backbone_voxels
    grid = np.zeros(voxels.max(0, initial=0) + 2, np.float16)  # untouched pages cost nothing
    grid[tuple(voxels.T)] = detection.backbone_probability
    along = np.linspace(starts, ends, BACKBONE_SAMPLES) - detection.origin
    nearest = np.clip(np.rint(along).astype(int), 0, np.array(grid.shape) - 1)
    return grid[tuple(np.moveaxis(nearest, -1, 0))].min(axis=0)


# A stretch of the graph with a place in a sequence: entity, first position, and candidates.
Threaded = tuple[int, int, np.ndarray]


def as_fragments(graph: ResidueGraph, sequences: Sequences, paths: list[Threaded]) -> Fragments:
    if not paths:
        return Fragments.empty(graph.polymer)
    nodes = np.concatenate([path for _, _, path in paths])
    along = np.concatenate([np.arange(len(path)) for _, _, path in paths])
    lengths = [len(path) for _, _, path in paths]
    unscored = Fragments(
        starts=along == 0,
        entity=np.repeat([entity for entity, _, _ in paths], lengths),
        position=np.repeat([position for _, position, _ in paths], lengths) + along,
        atoms=graph.residues.landmarks[nodes, TRACED],
        score=np.zeros(len(nodes)),
        link_score=np.where(along == 0, 0, link_evidence(graph.residues, np.roll(nodes, 1), nodes)),
        predicted=np.zeros(len(nodes)),
        polymer_name=graph.polymer.name,
    )
    evidence = residue_evidence(graph.residues)
    return unscored.replace(score=evidence[nodes, unscored.codes(sequences)])
