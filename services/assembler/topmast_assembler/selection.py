"""Step 5: choosing the fragments that make the best model, with CP-SAT.

The paper's three conflicts are: two residues in one place; one residue in more places than its
entity has copies; and residues further apart than the chain between them could reach.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from ortools.sat.python import cp_model

from topmast_assembler.pruning import prune
from topmast_assembler.segments import Segments, cut_into_segments
from topmast_core.algorithms.grouping import components, groups, runs
from topmast_core.algorithms.solver import UNITS, solve
from topmast_core.execution.threads import map_in_threads
from topmast_core.tracing.copy_count import count_copies
from topmast_core.tracing.fragments import Fragments

ENTITY_COST = 0.5  # of a molecule's cost, which one must gain over others taking its place
SOLVER_WORK = 2.0  # deterministic seconds for each thousand segments of an independent part


@dataclass(frozen=True)
class _Limit:
    segments: np.ndarray
    most: int  # of them that can be chosen


def assemble(libraries: list[Fragments], *, copies: list[int], fixed: bool = False) -> Fragments:
    """Pieces that share no place in the map. They are not yet sorted into chains.

    Unless `copies` is `fixed`, fragments from a prediction can show that there are more.
    """
    library, counts = Fragments.pooled(libraries), np.array(copies)
    library = prune(library, counts if fixed or not library.predicted.any() else None)
    if not len(library.score):
        return library
    segments = cut_into_segments(library)
    if library.predicted.any() and not fixed:
        predicted = cut_into_segments(library.rows_where(library.predicted))
        apart = _greedy(predicted, _either_or(predicted.clashes))
        counts = np.maximum(counts, count_copies(_pieces(predicted, *apart), len(counts)))
    limits = _either_or(segments.clashes) + _position_limits(segments, counts)
    too_far = _too_far(segments, counts)
    start = _greedy(segments, limits + _either_or(too_far))
    # Most conflicts are of the third kind, and few bind. Those of the greedy choice are heeded,
    # and others as they are broken.
    heeded = start[0][too_far].any(axis=1)
    while True:
        chosen, joined = _optimise(segments, limits + _either_or(too_far[heeded]), *start)
        if not len(broken := too_far[chosen[too_far].all(axis=1)]):
            return _pieces(segments, chosen, joined)
        heeded |= np.isin(too_far, broken).any(axis=1)


def _either_or(pairs: np.ndarray) -> list[_Limit]:
    return [_Limit(pair, 1) for pair in pairs]


def _position_limits(segments: Segments, copies: np.ndarray) -> list[_Limit]:
    rows = segments.library
    _, example, place = np.unique(rows.place, return_index=True, return_inverse=True)
    fragment = rows.fragment
    users = {
        tuple(fragment[sharing]): copies[entity]
        for sharing, entity in zip(groups(place), rows.entity[example], strict=True)
        if len(sharing) > copies[entity]
    }
    return [_Limit(np.array(sharing), int(most)) for sharing, most in users.items()]


def _too_far(segments: Segments, copies: np.ndarray) -> np.ndarray:
    """(pairs, 2) segments. Where there are several copies, this is left to chain assignment."""
    rows = segments.library
    heads, tails, entities = rows.heads, rows.tails, segments.entities
    pairs = [np.zeros((0, 2), int)]
    for entity in np.flatnonzero(copies == 1):
        own = np.flatnonzero(entities == entity)
        steps = rows.position[heads[own]] - rows.position[tails[own], None]
        apart = np.linalg.norm(rows.anchors[heads[own]] - rows.anchors[tails[own], None], axis=-1)
        too_far = (steps > 0) & (apart > rows.polymer.spacing.reach * steps + 1)
        pairs.append(own[np.argwhere(too_far)])
    return np.concatenate(pairs)


def _greedy(segments: Segments, limits: list[_Limit]) -> tuple[np.ndarray, np.ndarray]:
    """Which segments and joins to take, going through the fragments best first."""
    room = [limit.most for limit in limits]
    limits_on: list[list[int]] = [[] for _ in segments.scores]
    for index, limit in enumerate(limits):
        for segment in limit.segments:
            limits_on[segment].append(index)
    chosen = np.zeros(len(segments.scores), bool)
    for segment in dict.fromkeys(np.concatenate(segments.sources).tolist()):
        if all(room[index] for index in limits_on[segment]):
            chosen[segment] = True
            for index in limits_on[segment]:
                room[index] -= 1

    joined = np.zeros(len(segments.joins), bool)
    open_ends = np.stack([chosen, chosen])
    for join in np.argsort(-segments.join_scores, kind="stable"):
        if open_ends[(0, 1), segments.joins[join]].all():
            joined[join], open_ends[(0, 1), segments.joins[join]] = True, False
    gains = segments.scores.copy()
    gains[segments.joins[joined, 1]] += segments.join_scores[joined]
    for piece in runs(len(chosen), segments.joins[joined]):
        chosen[piece] &= gains[piece].sum() > segments.library.polymer.weights.break_cost
    return chosen, joined & chosen[segments.joins[:, 0]]


def _optimise(
    segments: Segments, limits: list[_Limit], chosen: np.ndarray, joined: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The best segments and joins, given some that keep to the limits."""
    chosen, joined = chosen.copy(), joined.copy()
    ties = [(limit.segments[0], other) for limit in limits for other in limit.segments[1:]]
    ties += [pair for own in groups(segments.entities) for pair in pairwise(own)]
    part_of = components(len(chosen), np.array([*ties, *segments.joins], int).reshape(-1, 2))
    parts = groups(part_of)
    limits_by_part = groups(part_of[[limit.segments[0] for limit in limits]], len(parts))
    joins_by_part = groups(part_of[segments.joins[:, 0]], len(parts))

    def improve(index: int) -> None:
        own_limits = [limits[i] for i in limits_by_part[index]]
        _improve(segments, parts[index], own_limits, joins_by_part[index], chosen, joined)

    map_in_threads(improve, [index for index, part in enumerate(parts) if len(part) > 1])
    return chosen, joined


def _improve(
    segments: Segments,
    part: np.ndarray,
    limits: list[_Limit],
    joins: np.ndarray,
    chosen: np.ndarray,
    joined: np.ndarray,
) -> None:
    """Replace the choices within one independent part by the solver's."""
    model = cp_model.CpModel()
    take = {segment: model.new_bool_var("") for segment in part.tolist()}
    join = [model.new_bool_var("") for _ in joins]
    variables = [*take.values(), *join]
    for variable, hint in zip(variables, [*chosen[part], *joined[joins]], strict=True):
        model.add_hint(variable, bool(hint))
    for limit in limits:
        members = [take[segment] for segment in limit.segments.tolist()]
        if limit.most == 1:
            model.add_at_most_one(members)
        else:
            model.add(sum(members) <= limit.most)
    for ends in segments.joins[joins].T:
        for segment, own in zip(part, groups(np.searchsorted(part, ends), len(part)), strict=True):
            if len(own):
                model.add_at_most_one([~take[segment], *(join[index] for index in own)])
    # Every segment pays for a break, and every join refunds one.
    weights = segments.library.polymer.weights
    gains = np.append(
        segments.scores[part] - weights.break_cost, segments.join_scores[joins] + weights.break_cost
    )
    entities = segments.entities[part]
    for entity in np.unique(entities):
        own = part[entities == entity]
        variables.append(present := model.new_bool_var(""))
        gains = np.append(gains, -ENTITY_COST * weights.molecule_cost)
        model.add_hint(present, bool(chosen[own].any()))
        for segment in own.tolist():
            model.add_implication(take[segment], present)
    model.maximize(cp_model.LinearExpr.weighted_sum(variables, (UNITS * gains).astype(int)))
    solver = solve(model, SOLVER_WORK * max(len(part) / 1000, 1), nearly_linear=True)
    chosen[part] = [solver.boolean_value(variable) for variable in take.values()]
    joined[joins] = [solver.boolean_value(variable) for variable in join]


def _pieces(segments: Segments, chosen: np.ndarray, joined: np.ndarray) -> Fragments:
    rows = segments.library
    rows_of = groups(rows.fragment)
    before, after = rows.tails[segments.joins[:, 0]], rows.heads[segments.joins[:, 1]]
    joined = joined & (rows.position[after] == rows.position[before] + 1)  # a gap stays a gap
    continuing = after[joined]
    starts, link_score = rows.starts.copy(), rows.link_score.copy()
    starts[continuing], link_score[continuing] = False, segments.join_scores[joined]
    order = np.concatenate(runs(len(chosen), segments.joins[joined]))
    kept = [row for segment in order[chosen[order]] for row in rows_of[segment]]
    return rows.replace(starts=starts, link_score=link_score).select("rows", np.array(kept, int))
