"""What the commands print."""

import re

import pytest
from typer.testing import CliRunner
from workflow.made_up import result_of

from topmast import activities
from topmast.cli import app
from topmast.display import showing_progress
from topmast.summary import summarise
from topmast_core.results.result import ProteinResult
from topmast_core.stage import stages_of
from topmast_orchestrator.events import Event


def test_a_log_says_each_activity_once_in_each_round(capsys):
    tasks = {
        "thread/0.4/10/5": "tracer.thread",
        "walk/0": "tracer.walk",
        "weigh/copies/traced": "assembler.weigh",
        "reread": "detector.reread",
        "walk/1": "tracer.walk",
    }
    with showing_progress() as observe:
        for task, stage in tasks.items():
            observe(Event("started", task, stage))
            observe(Event("finished", task, stage))
    assert capsys.readouterr().err.splitlines() == [
        "Laying the sequences along the density",
        "Comparing the copies",
        "Reading the map again, for a second round",
        "Laying the sequences along the density",
    ]


def test_notices_are_passed_on_without_the_names_of_tasks(capsys):
    with showing_progress() as observe:
        for task in ("route/0.3", "route/0.4"):
            observe(Event("notice", task, "tracer.route", message=f"{task}: taken from before"))
        observe(Event("notice", "survey", "detector.survey", message="A \x1b[2J hand."))
    assert capsys.readouterr().err == "Tracing the backbone: taken from before\nA  [2J hand.\n"


def test_only_real_stages_have_words_and_any_other_gets_some():
    for stage in activities._OF_STAGE:
        service, name = stage.split(".")
        assert name in stages_of(service)
    assert activities.activity("detector.find_nucleotides") == "Building RNA and DNA"
    assert activities.activity("refiner.something_new") == "Building and refining all atoms"
    assert activities.activity("ligands.find_waters") == "Ligands find waters"


def test_the_closing_lines_stay_few_for_500_sequences(built):
    result = result_of(built)
    absent = ProteinResult(name="absent", sequence="MKV", given=True, chains=[])
    result.proteins = [absent] * 470 + result.proteins[:1] * 30
    text = summarise(result, built)
    assert len(text.splitlines()) < 20
    assert "20 more built" in text and "not found in the map: 470 sequences" in text


@pytest.mark.parametrize("command", ["build", "batch", "watch", "relion"])
def test_the_help_shows_no_python_types(command):
    text = CliRunner().invoke(app, [command, "--help"]).stdout
    assert "Usage" in text and not re.search(r"list\[", text)
