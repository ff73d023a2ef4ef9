"""Protocols are checked against the stages that they call, and yet import none of them."""

import re
import subprocess
import sys
import tomllib

import pytest
from support import ROOT

from topmast_core.stage import stages_of
from topmast_runtime.catalogue import services

OPENING = """
from topmast_core.structure.model import Model
from topmast_orchestrator.machine import Plan
from topmast_orchestrator.protocols import JobKind
from topmast_orchestrator.references import Ref
from topmast_orchestrator.roles import MAP, MASK, Roles
from topmast_orchestrator.stage_names import assembler, detector, refiner, scorer

def protocol(plan: Plan, model: Ref[Model]) -> None:
    density = plan.run("", detector.load_map, MAP)
    library = plan.run("", assembler.assemble, [], copies=[1])
    files = plan.run("", scorer.nothing_built)
"""
DETECT = 'plan.run("", detector.detect, density)'
REFINE = 'plan.run("", refiner.refine, density, model)'
ASSEMBLE = 'plan.run("", assembler.assemble, [library], copies=[1])'
LOAD = 'plan.run("", detector.load_map, MAP, plan.given(MASK))'
COUNT = 'plan.facts(model)["residues"]'
# Each mistake as a line that mypy accepts, the part to change, and what to change it to.
MISTAKES = {
    "no such stage": (DETECT, ".detect,", ".detekt,"),
    "a stage by string": (DETECT, "detector.detect", '"d.d"'),
    "wrong record": (DETECT, "density", "model"),
    "a file for a record": (DETECT, "density", "MAP"),
    "a task by string": (DETECT, "density", '"prepare"'),
    "a list for a record": (DETECT, "density", "[density]"),
    "records swapped": (REFINE, "density, model", "model, density"),
    "record missing": (REFINE, ", model", ""),
    "record too many": (DETECT, "density", "density, model"),
    "wrong optional record": (REFINE, "model", "model, model"),
    "wrong unpacked record": (REFINE, "model", "model, *[model]"),
    "wrong list": (ASSEMBLE, "library", "model"),
    "mixed list": (ASSEMBLE, "library", "library, files"),
    "a record for a list": (ASSEMBLE, "[library]", "library"),
    "wrong optional list": (LOAD, "plan.given(MASK)", "[model]"),
    "a role that may be absent": (LOAD, "MAP", "MASK"),
    "option of wrong type": (ASSEMBLE, "[1]", "1"),
    "option missing": (ASSEMBLE, ", copies=[1]", ""),
    "no such option": (REFINE, "model", "model, varient=1"),
    "no such fact": (COUNT, "residues", "fragments"),
    "a record without facts": (COUNT, "model", "files"),
    "fact of wrong type": ('plan.facts(model)["residues"] + 1', "1", '"1"'),
    "a reference for its record": (COUNT, COUNT, "model.anchors"),
    "no files delivered": ("JobKind(lambda plan: files, Roles((MAP,)))", "files", "model"),
}


@pytest.fixture(scope="module")
def rejected(tmp_path_factory):
    """The lines that mypy finds fault with. Run as CI runs it, it has the rest in its cache."""
    lines = OPENING.splitlines()
    for right, old, new in MISTAKES.values():
        lines += [f"    {right}", f"    {right.replace(old, new)}"]
    path = tmp_path_factory.mktemp("mypy") / "wrong_protocols.py"
    path.write_text("\n".join(lines))
    sources = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["mypy"]["files"]
    command = [sys.executable, "-m", "mypy", *sources, path]
    report = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    return {lines[int(n) - 1].strip() for n in re.findall(rf"{path.name}:(\d+): error", report)}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_mypy_rejects_a_mistake_and_accepts_its_correction(rejected, mistake):
    right, old, new = MISTAKES[mistake]
    assert right.replace(old, new) in rejected
    assert right not in rejected


@pytest.mark.parametrize(
    "code",
    [
        "import topmast_orchestrator.service.gateway, topmast_orchestrator.service.conductor",
        "from topmast.cli import main; sys.argv[1:] = ['--help']; main()",
    ],
)
def test_whoever_plans_a_job_imports_no_stage(code):
    script = f"import atexit, sys; atexit.register(lambda: print(*sys.modules)); {code}"
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    loaded = set(output.splitlines()[-1].split())
    homes = {place.partition(":")[0] for each in services() for place in stages_of(each).values()}
    assert "topmast_core" in loaded
    assert not loaded & {*homes, "torch", "numba", "ortools"}
