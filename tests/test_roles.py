import pytest
from replay import job_with, replay

from topmast_core.errors import InputError
from topmast_core.files.source_file import SourceFile
from topmast_core.settings import Settings
from topmast_orchestrator.local import run_here

FOR_ANY_MAP = ["map", "mask", "half/1", "half/2"]


@pytest.mark.parametrize(
    ("kind", "roles"),
    [
        ("build", ["sequences", "database", "keep", "predicted/0", "predicted/12"]),
        ("fit", ["model"]),
        ("score", ["model"]),
        ("refine", ["model"]),
    ],
)
def test_every_input_that_is_accepted_is_read(kind, roles):
    job = job_with(kind, *FOR_ANY_MAP, *roles)
    assert job.inputs.keys() <= {name for task in replay(job).values() for name in task.needs}


@pytest.mark.parametrize(
    ("kind", "roles", "cause"),
    [
        ("build", ["map", "sequence"], "'sequence' is not .* map, sequences, .*predicted/0"),
        ("build", ["map", "model"], "'model' is not"),
        ("build", ["map", "predicted"], "'predicted' is not"),
        ("build", ["map", "predicted/first"], "'predicted/first' is not"),
        ("build", ["map", "half/0", "half/1"], "'half/0' is not.* needs inputs: half/2"),
        ("build", ["map", "half/2"], "needs inputs: half/1"),
        ("build", ["sequences"], "needs inputs: map"),
        ("fit", ["map", "model", "sequences"], "'sequences' is not"),
        ("refine", [], "needs inputs: map, model"),
    ],
)
def test_inputs_that_do_not_suit_the_kind_are_refused_before_any_task(kind, roles, cause, example):
    files, events = dict.fromkeys(roles, SourceFile.at(example[1])), []
    with pytest.raises(InputError, match=cause):
        run_here(kind, files, Settings(), events.append)
    assert not events
