import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from topmast_detector.training import loop
from topmast_detector.training.corpus import read_corpus
from topmast_detector.training.entry import ION
from topmast_detector.weights_io import load_weights

NETWORKS = ["grid", "residue"]
CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def one_exam(monkeypatch):
    monkeypatch.setattr(loop, "HELD_OUT_BATCHES", 1)


@pytest.fixture(scope="module")
def training(unpack):
    return unpack("training")


def test_a_shard_gives_its_entries(training, truth):
    entries = read_corpus(training / "shards")
    assert [entry.name for entry in entries] == ["first", "second"]
    for entry in entries:
        assert np.array_equal(entry.codes, truth.codes)
        assert np.allclose(entry.atoms, truth.atoms, atol=0.01, equal_nan=True)
        assert (entry.other_elements.tolist(), entry.other_kinds.tolist()) == ([30], [ION])


@pytest.mark.parametrize("name", NETWORKS)
def test_weights_load_whole(training, name):
    network, path = loop.RECIPES[name].network(), training / "weights" / f"{name}.safetensors"
    load_weights(network, path)
    loaded, stored = network.state_dict(), load_file(path)
    assert any(tensor.any() for tensor in stored.values())
    assert all(torch.equal(loaded[key].half(), tensor) for key, tensor in stored.items())


@pytest.mark.parametrize("name", NETWORKS)
def test_a_checkpoint_loads_with_the_step_that_it_had_taken(training, name):
    run = loop.Run(name, training / "weights", steps=1)
    assert list(loop.train(run, read_corpus(training / "shards"), CPU)) == []


def test_a_run_resumes_from_its_checkpoint(unpack):
    training = unpack("training")
    run = loop.Run("grid", training / "weights", steps=2)
    (status,) = loop.train(run, read_corpus(training / "shards"), CPU)
    assert status.step == 2 and np.isfinite(status.held_out["loss"])
    weights = load_file(run.folder / "grid.safetensors").values()
    largest = max(weights, key=torch.numel)
    assert largest.abs().median() < 1e-3  # it went on from the zeroed tensors
