"""Where in a large map each entity is worth looking for.

Walking every sequence over every candidate takes time in proportion to the square of the size.
Threading is a hundred times cheaper, and shows roughly where most entities lie.
"""

import numpy as np
from scipy import ndimage

from topmast_core.sequences.entities import Sequences
from topmast_core.tracing.fragments import Fragments
from topmast_tracer.graph import ResidueGraph
from topmast_tracer.routing import route
from topmast_tracer.threading_routes import thread

LARGE = 30_000  # candidates; a smaller map is searched whole
THRESHOLD, VEHICLES, REPEATS = 0.4, 10, 10
LEAST_SIGHTING = 15.0  # log odds, without the reward that any clear backbone earns
LEAST_SEEN = 0.25  # of its sequence, for an entity's place to count as known
CELL, REACH = 6.0, 3  # Å; and cells around a sighting that are searched


def find_sightings(graph: ResidueGraph, sequences: Sequences) -> Fragments:
    """Strong threadings, of those entities that have enough of them."""
    lengths = np.array([len(entity.letters) for entity in sequences.entities])
    if len(graph.residues.right) < LARGE or sequences.are(graph.polymer).sum() < 2:
        return Fragments.empty(graph.polymer)
    routes = route(graph, threshold=THRESHOLD, vehicles=VEHICLES)
    seen = thread(graph, routes, sequences, copies=[1] * len(lengths), repeats=REPEATS)
    by_letters = seen.totals - graph.polymer.weights.residue_reward * np.bincount(seen.fragment)
    seen = seen.select("rows", by_letters[seen.fragment] >= LEAST_SIGHTING)
    distinct = np.unique(seen.place, return_index=True)[1]
    known = np.bincount(seen.entity[distinct], minlength=len(lengths)) >= LEAST_SEEN * lengths
    return seen.select("rows", known[seen.entity])


def territories(graph: ResidueGraph, sightings: Fragments) -> dict[int, np.ndarray]:
    """By entity, for those that were sighted: which (candidates,) are near enough."""
    if not len(sightings.entity):
        return {}
    cells = (np.concatenate([graph.residues.anchors, sightings.anchors]) // CELL).astype(int)
    cells -= cells.min(axis=0)
    shape = tuple(cells.max(axis=0) + 1)
    candidates, sighted = np.split(
        np.ravel_multi_index(cells.T, shape), [len(graph.residues.anchors)]
    )
    found = {}
    for entity in np.unique(sightings.entity).tolist():
        near = np.zeros(shape, bool)
        near.flat[sighted[sightings.entity == entity]] = True
        found[entity] = ndimage.maximum_filter(near, 2 * REACH + 1).ravel()[candidates]
    return found
