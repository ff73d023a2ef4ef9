"""Step 4: fragments from a predicted model, where it matches what was traced."""

from collections.abc import Iterator

import numpy as np

from topmast_core.algorithms.geometry import superpose
from topmast_core.stage import report_progress
from topmast_core.tracing.fragments import Fragments
from topmast_fitter.pins import MATCH_DISTANCE, NONE, Traced, bend
from topmast_fitter.proposals import beyond, propose
from topmast_fitter.templates import Template, Templates

WINDOW = 9  # residues
WINDOW_RMSD = 1.5  # Å
WINDOW_STRIDE = 3
FITTING_ROUNDS = 10
LONGEST_BRIDGE = 29  # unmatched residues
LONGEST_EXTENSION = 10
SURE_MATCH = 60  # matched residues that leave no doubt of a placement


def match_fragments(
    templates: Templates, traced: list[Fragments], *, least_matched: int
) -> Fragments:
    """Stretches of the templates wherever `least_matched` (Λ) residues agree with the libraries.

    A template too short for that needs half of its residues matched.
    """
    library, proposals = Fragments.empty().join("rows", *traced), Fragments.empty()
    for done, template in enumerate(templates.templates):
        report_progress(done / len(templates.templates))
        own, half = Traced.of(library, template.entity), len(template.position) / 2
        for atoms, pins in _matches(template, own, min(least_matched, half)):
            matched = template.position[pins != NONE]
            support = min(len(matched) / min(SURE_MATCH, half), 1)
            proposal = propose(template, atoms, _bridged(template.position, matched), support, own)
            earlier = Traced.of(proposals, template.entity)
            proposals = proposals.join("rows", beyond(earlier, proposal))
    return proposals


def _matches(
    template: Template, traced: Traced, least: float
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each distinct match, as the template's (residues, 4, 3) atoms and (residues,) pins."""
    rows = traced.rows
    explained = np.zeros(len(rows.score), bool)
    for middle, rotation, shift in _seeds(template, rows):
        if explained[middle]:
            continue
        atoms, pins = _fit(template, traced, rotation, shift)
        if (pins != NONE).sum() >= least / 2:
            atoms, pins = bend(template, atoms, traced)
        held = pins != NONE
        if held.sum() >= least:
            yield atoms, pins
        explained[traced.repeats(pins[held])] = True


def _seeds(template: Template, rows: Fragments) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Middle row, rotation and shift of each window that superposes, best-scoring first."""
    windows = np.arange(len(rows.score) - WINDOW + 1)[:, None] + np.arange(WINDOW)
    windows = windows[~rows.starts[windows[:, 1:]].any(axis=1)]
    windows = windows[np.isin(rows.position[windows], template.position).all(axis=1)]
    windows = windows[rows.position[windows[:, 0]] % WINDOW_STRIDE == 0]
    middles = windows[:, WINDOW // 2]
    keys = np.column_stack([rows.position[middles], rows.anchors[middles].round()])
    windows = windows[np.unique(keys, axis=0, return_index=True)[1]]
    windows = windows[np.argsort(-rows.score[windows].sum(axis=1), kind="stable")]
    own = template.anchors[np.searchsorted(template.position, rows.position[windows])]
    rotations, shifts = superpose(own, rows.anchors[windows])
    misses = own @ rotations + shifts[:, None] - rows.anchors[windows]
    close = np.square(misses).sum(axis=2).mean(axis=1) < WINDOW_RMSD**2
    return zip(windows[close, WINDOW // 2], rotations[close], shifts[close], strict=True)


def _fit(
    template: Template, traced: Traced, rotation: np.ndarray, shift: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Collect the pairs and fit to them again, for as long as that finds more."""
    pins = np.full(len(template.position), NONE)
    for _ in range(FITTING_ROUNDS):
        found = traced.pins(template.position, template.anchors @ rotation + shift, MATCH_DISTANCE)
        held = found != NONE
        if held.sum() <= (pins != NONE).sum():
            break
        pins = found
        rotation, shift = superpose(template.anchors[held], traced.rows.anchors[found[held]])
    return template.atoms @ rotation + shift, pins


def _bridged(position: np.ndarray, matched: np.ndarray) -> np.ndarray:
    """(residues,) whether each position is matched, in a short gap, or just past a match's end."""
    bounds = np.concatenate([[-np.inf], matched, [np.inf]])
    after = np.searchsorted(bounds, position)
    behind, ahead = position - bounds[after - 1], bounds[after] - position
    return (behind + ahead <= LONGEST_BRIDGE + 1) | (np.minimum(behind, ahead) <= LONGEST_EXTENSION)
