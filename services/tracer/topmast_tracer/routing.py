"""Step 2, second half: vehicle routing through the likely residues, blind to the sequence.

The graph is sparse and directed. Stretches that nothing disputes are contracted, and CP-SAT's
multiple-circuit constraint routes the rest, one connected region at a time.
"""

from typing import Annotated

import numpy as np
from ortools.sat.python import cp_model
from scipy import special

from topmast_core.algorithms.grouping import components, groups, runs
from topmast_core.algorithms.mean_shift import absorb
from topmast_core.algorithms.solver import solve
from topmast_core.chemistry.polymer import PROTEIN
from topmast_core.record import Record, Shape
from topmast_tracer.graph import ResidueGraph

SKIP_COST = 200  # of leaving a point unvisited
JUMP_COST = 200  # the paper's blocked edge at 10 Å: what a path beyond the fleet amounts to
LENGTH_SIGMA = 8.0  # tenths of an ångström
LEARNED_WEIGHT = 30  # cost for each log odds by which the ends' neighbour predictions disagree
SOLVER_WORK = 0.3  # deterministic seconds for a region


class Routes(Record):
    candidates: Annotated[np.ndarray, Shape("steps", np.int32)]  # in the order visited
    starts: Annotated[np.ndarray, Shape("steps", np.bool_)]  # a new path begins at this step


def edge_costs(graph: ResidueGraph) -> np.ndarray:
    """(links,) the paper's cost, plus the learned neighbour term."""
    anchors = graph.residues.anchors
    # The paper's costs are for protein, so another polymer is drawn to that scale.
    scale = PROTEIN.spacing.step / graph.polymer.spacing.step
    tenths = 10 * scale * np.linalg.norm(anchors[graph.first] - anchors[graph.second], axis=1)
    fit = np.exp(-((tenths - 10 * PROTEIN.spacing.step) ** 2) / (2 * LENGTH_SIGMA**2))
    paper = np.where(graph.least_backbone > 0, 100 - 100 * fit * graph.least_backbone, 100 + tenths)
    return np.rint(paper - LEARNED_WEIGHT * graph.link_score).astype(int)


def route(graph: ResidueGraph, *, threshold: float, vehicles: int) -> Routes:
    """Paths through the points whose probability passes `threshold` (Θ), by `vehicles` (M)."""
    paths = find_paths(graph, np.ones(len(graph.residues.right), bool), threshold, vehicles)
    return Routes(
        candidates=[point for path in paths for point in path],
        starts=[step == 0 for path in paths for step in range(len(path))],
    )


def find_paths(
    graph: ResidueGraph, free: np.ndarray, threshold: float, vehicles: int
) -> list[np.ndarray]:
    """Routes through the (candidates,) that are `free`, each as its candidates in order."""
    right = np.where(free, graph.residues.right, -np.inf)
    is_point = (absorb(graph.rivals, right) == np.arange(len(right))) & (
        special.expit(right) > threshold
    )
    if not is_point.any():
        return []
    points, costs = np.flatnonzero(is_point), edge_costs(graph)
    usable = is_point[graph.first] & is_point[graph.second] & (costs < JUMP_COST)
    edges = np.searchsorted(points, np.stack([graph.first, graph.second], axis=1)[usable])
    costs = costs[usable]

    leaving, entering = (np.bincount(ends, minlength=len(points))[ends] for ends in edges.T)
    undisputed = (leaving == 1) & (entering == 1)
    stretches = runs(len(points), edges[undisputed])
    stretch_of = np.empty(len(points), int)
    for index, stretch in enumerate(stretches):
        stretch_of[stretch] = index
    inner_cost = np.bincount(stretch_of[edges[undisputed, 0]], costs[undisputed], len(stretches))
    rewards = (SKIP_COST * np.bincount(stretch_of) - inner_cost).astype(int)
    edges, costs = stretch_of[edges[~undisputed]], costs[~undisputed]
    edges, costs = (values[edges[:, 0] != edges[:, 1]] for values in (edges, costs))

    region_of = components(len(stretches), edges)
    regions = groups(region_of)
    paths = []
    for region, inside in zip(regions, groups(region_of[edges[:, 0]], len(regions)), strict=True):
        local = np.searchsorted(region, edges[inside])
        for order in _route_region(rewards[region], local, costs[inside], vehicles):
            paths.append(points[np.concatenate([stretches[stretch] for stretch in region[order]])])
    return paths


def _route_region(
    rewards: np.ndarray, edges: np.ndarray, costs: np.ndarray, vehicles: int
) -> list[np.ndarray]:
    """The stretches of one region in the order that each vehicle visits them."""
    count = len(rewards)
    if count == 1:
        return [np.zeros(1, int)]
    model = cp_model.CpModel()

    def choices(length: int, hint: bool) -> list[cp_model.IntVar]:
        made = [model.new_bool_var("") for _ in range(length)]
        for choice in made:
            model.add_hint(choice, hint)
        return made

    taken, skipped = choices(len(edges), False), choices(count, False)
    begins, ends = choices(count, True), choices(count, True)
    arcs = [(a + 1, b + 1, arc) for (a, b), arc in zip(edges.tolist(), taken, strict=True)]
    for node, (begin, end, skip) in enumerate(zip(begins, ends, skipped, strict=True), 1):
        arcs += [(0, node, begin), (node, 0, end), (node, node, skip)]  # 0 is the depot
    model.add_multiple_circuit(arcs)
    jumps = model.new_int_var(0, count, "")
    model.add(jumps >= sum(begins) - vehicles)
    model.add_hint(jumps, max(count - vehicles, 0))
    model.minimize(
        cp_model.LinearExpr.weighted_sum(
            [*taken, *skipped, jumps], [*costs.tolist(), *rewards.tolist(), JUMP_COST]
        )
    )
    solver = solve(model, SOLVER_WORK)
    paths = runs(count, edges[[solver.boolean_value(arc) for arc in taken]])
    return [path for path in paths if not solver.boolean_value(skipped[path[0]])]
