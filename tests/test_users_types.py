"""What a user's mypy, run outside this repository, knows of the installed package."""

import re
import subprocess
import sys
import tomllib

from support import ROOT

# Reading these would take a minute, and no user is handed one of their types.
SKIPPED = "torch numba numpy scipy ortools openmm pyhmmer biotite gemmi grpc google rich jinja2"
CONFIG = f"""
[mypy]
strict = True
[mypy-{",".join(f"{package}.*" for package in SKIPPED.split())}]
follow_imports = skip
follow_imports_for_stubs = True
"""
PROGRAM = """
from typing import assert_type
import topmast
from topmast import InputError, build

built = build("map.mrc", None, "out", effort="fast", refiner="none", hand="keep", method="deep")
assert_type(built.proteins[0].chains[0].confidence, list[float])
assert_type(built.quality.correlation, float)
assert_type(topmast.fit("map.mrc", "a.cif", "out").poses[0].shift, list[float])
assert_type(topmast.refine("map.mrc", "a.cif", "out").after.correlation, float)
assert_type(topmast.score("map.mrc", "a.cif").daq, float)
assert_type(topmast.evaluate("a.cif", "b.cif").placed, float)
assert_type(InputError().exit_status, int)
build("map.mrc", None, "out", observe=lambda event: print(event.message))
build("map.mrc", None, "out", observe=lambda event: print(event.text))  # wrong
build("map.mrc", None, "out", effort="quick")  # wrong
built.verdicts  # wrong
topmast.built  # wrong
"""


def test_mypy_knows_the_results_and_finds_just_the_mistakes(tmp_path):
    (tmp_path / "mypy.ini").write_text(CONFIG)
    (tmp_path / "program.py").write_text(PROGRAM)
    command = [sys.executable, "-m", "mypy", "program.py"]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    found = {int(line) for line in re.findall(r"^program.py:(\d+): error", report, re.MULTILINE)}
    wrong = {number for number, line in enumerate(PROGRAM.split("\n"), 1) if "# wrong" in line}
    assert found == wrong, report


def test_every_package_says_that_it_is_typed():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    packages = project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    assert not [package for package in packages if not (ROOT / package / "py.typed").exists()]
