"""A step is reused only by the code that made it, so this folder is a cache to be passed over."""

import numpy as np
from pydantic import BaseModel

import topmast
from topmast_core.encoding import MAX_BYTES, decode, encode
from topmast_core.storage import format_1
from topmast_orchestrator.checkpoints import Checkpoint


def arrays_in(value):
    if isinstance(value, np.ndarray):
        yield value
    elif isinstance(value, BaseModel | tuple):
        for part in dict(value).values() if isinstance(value, BaseModel) else value:
            yield from arrays_in(part)


def test_every_record_decodes_with_all_its_arrays(unpack):
    """If this fails, a record has changed without a step in `migrations.MIGRATIONS`."""
    services = set()
    for path in (unpack("resume") / ".topmast-resume").iterdir():
        checkpoint = decode(path.read_bytes())
        assert isinstance(checkpoint, Checkpoint)
        kept = {array.tobytes() for array in arrays_in(checkpoint)}
        _, stored = format_1.read(path.read_bytes(), MAX_BYTES)
        assert {array.tobytes() for array in stored.values()} <= kept, checkpoint.outcome.stage
        assert encode(decode(encode(checkpoint))) == encode(checkpoint)
        services.add(checkpoint.outcome.stage.partition(".")[0])
    assert services == {"detector", "tracer", "fitter", "assembler", "refiner", "scorer"}


def test_the_build_starts_afresh_and_clears_it_away(unpack, example_result, monkeypatch):
    folder, events = unpack("resume"), []
    monkeypatch.chdir(folder.parent)
    topmast.build("inputs/map.mrc.gz", "inputs/sequence.fasta", folder, observe=events.append)
    assert not [event for event in events if "interrupted" in event.message]
    assert (folder / "model.pdb").read_text() == (example_result / "model.pdb").read_text()
    assert not list(folder.glob(".*"))
