import math

import pytest

from topmast_core.settings import Settings
from topmast_orchestrator.machine import InputInfo, Job, Outcome, advance
from topmast_orchestrator.sweep import sweep_for

JOB = Job(kind="toy", inputs={"map": InputInfo(name="a.mrc", sha256="0")}, settings=Settings())


def toy(plan):
    count = plan.facts(plan.run("count", "toy.count", "map"))["parts"]
    return plan.run(
        "join", "toy.join", [plan.run(f"part/{n}", "toy.part", "map") for n in range(count)]
    )


def step_after(*names):
    return advance(
        toy, JOB, {n: Outcome(stage="toy", seconds=1, facts={"parts": 2}) for n in names}
    )


def ready_after(*names):
    return [task.name for task in step_after(*names).ready]


def test_tasks_become_ready_as_their_inputs_and_facts_arrive():
    assert ready_after() == ["count"]
    assert ready_after("count") == ["part/0", "part/1"]
    assert ready_after("count", "part/1") == ["part/0"]
    assert ready_after("count", "part/1", "part/0") == ["join"]
    assert step_after("count", "part/1", "part/0").result is None
    assert step_after("count", "part/1", "part/0", "join").result == "join"


def test_branches_that_wait_do_not_hold_each_other_back():
    def both(plan):
        plan.side_by_side(lambda name: plan.facts(plan.run(name, "toy.part", "map")), "ab")
        return plan.run("last", "toy.join")

    assert [task.name for task in advance(both, JOB, {}).ready] == ["a", "b"]


def test_one_name_cannot_mean_two_tasks():
    with pytest.raises(ValueError, match="two different things"):
        advance(lambda plan: [plan.run("a", "toy.part", n=n) for n in (1, 2)], JOB, {})


@pytest.mark.parametrize(("several", "models"), [(False, 18), (True, 36)])
def test_exhaustive_effort_is_the_papers_sweep(several, models):
    sweep = sweep_for(Settings(effort="exhaustive").effort, 3.0)
    assert math.prod(map(len, sweep.for_several if several else sweep.for_one_protein)) == models
