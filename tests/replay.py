"""Turning a protocol to its end on made-up facts, without running a stage."""

from topmast_core.settings import Settings
from topmast_orchestrator.machine import InputInfo, Job, Outcome, advance
from topmast_orchestrator.protocols import PROTOCOLS

# Of a small protein in a map that is hard enough for a second round.
USUAL_FACTS = {
    "proteins": 1, "flipped": False, "resolution": 4.0, "copies": [1], "residues": 100,
    "most_copies": 1, "templates": 0, "fragments": 1, "by_chance": False, "expected_right": 50.0,
    "nucleic_cells": 0, "candidates": 100, "in_place": 0.5, "refuted": False, "astray_share": 0.0,
    "label": "traced", "scores": [2.0, 1.0], "energy": 1.0,
}  # fmt: skip


def job_with(kind, *roles, **settings):
    inputs = {role: InputInfo(name=role, sha256=role) for role in roles}
    return Job(kind=kind, inputs=inputs, settings=Settings(**settings))


def replay(job, facts_by_stage=None):
    """The job's tasks by name."""
    tasks, finished = {}, {}
    while not (step := advance(PROTOCOLS[job.kind], job, finished)).result:
        assert step.ready, "the protocol waits for a task that it never planned"
        for task in step.ready:
            facts = USUAL_FACTS | (facts_by_stage or {}).get(task.stage, {})
            tasks[task.name] = task
            finished[task.name] = Outcome(stage=task.stage, seconds=1, facts=facts)
    return tasks
