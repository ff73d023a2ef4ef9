import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gemmi
import numpy as np
import pytest
from service.harness import TRITON_ENV, submit_example, tls_settings
from support import run_topmast

from topmast_detector.networks import TorchNetworks
from topmast_detector.patches import PATCH_WIDTH
from topmast_detector.tiles import HALO, LARGEST_CORE
from topmast_detector.triton_client import MODELS, TritonError, TritonNetworks


@pytest.fixture(scope="module")
def settings(stack, secrets):
    """Of a client of a Triton that has TLS and a token."""
    if not TRITON_ENV.is_dir():
        pytest.skip("Triton is not installed; .ci/install-tools does that")
    tls, token = tls_settings(secrets), {"TOPMAST_TRITON_TOKEN": os.urandom(16).hex()}
    stack.start(stack.add("triton", TOPMAST_TRITON_ENV=str(TRITON_ENV), **tls, **token))
    yield {"TOPMAST_TRITON": stack.address("triton"), "TOPMAST_CA": tls["TOPMAST_CA"], **token}
    stack.stop(["triton"])
    assert stack.members.pop("triton").process.returncode == 0


@pytest.fixture(scope="module")
def local(weights):
    return TorchNetworks(Path(weights))


@pytest.fixture
def connect(settings, local, monkeypatch):
    def connect(version=local.version, **changes):
        for name, value in (settings | changes).items():
            monkeypatch.setenv(name, value)
        return TritonNetworks(settings["TOPMAST_TRITON"], version)

    return connect


def noise(*shape, seed=0):
    return np.random.default_rng(seed).random(shape, np.float32)


def assert_close(ours, theirs):
    """bfloat16 rounds differently in batches of different sizes."""
    np.testing.assert_allclose(ours, theirs, atol=0.03 * np.abs(theirs).max(initial=1))


def test_it_computes_what_torch_does(connect, local):
    triton, tile = connect(), noise(24, 16, 32)
    assert_close(triton.grid(tile), local.grid(tile))
    assert_close(triton.grid(tile, 8), local.grid(tile, 8))
    for count in (0, 5, 4100):
        patches = noise(count, PATCH_WIDTH)
        assert_close(triton.residue(patches), local.residue(patches))


def test_the_largest_tile_gets_through(connect):
    side = LARGEST_CORE + 2 * HALO
    assert connect().grid(noise(side, side, side)).nbytes > 4 << 20  # gRPC's default limit


def test_requests_are_batched_and_each_gets_its_own_answer(connect, local):
    triton = connect()

    def executions():
        statistics = triton._client.get_inference_statistics(
            MODELS["grid"], headers=triton._headers
        )
        return statistics.model_stats[0].execution_count

    calls = [(noise(32, 32, 32, seed=n), 8 + n) for n in range(16)]
    before = executions()
    with ThreadPoolExecutor(len(calls)) as pool:
        answers = list(pool.map(lambda call: triton.grid(*call), calls))
    assert executions() - before < len(calls)
    for call, answer in zip(calls, answers, strict=True):
        assert_close(answer, local.grid(*call))


def test_wrong_weights_shapes_and_tokens_are_refused(connect):
    tile = noise(16, 16, 16)
    with pytest.raises(TritonError, match="serves the weights"):
        connect("0" * 16).grid(tile)
    with pytest.raises(TritonError, match=r"returned .*, not"):
        connect().grid(tile, 10_000)
    with pytest.raises(TritonError, match="restricted"):
        connect(TOPMAST_TRITON_TOKEN="wrong").grid(tile)


def cas(cif):
    structure = gemmi.make_structure_from_block(gemmi.cif.read_string(cif.decode())[0])
    return {(c.name, r.seqid.num): r.get_ca().pos for c in structure[0] for r in c}


def test_the_detector_service_builds_the_same_model_through_it(
    stack, settings, client, example, model
):
    stack.stop(["detector"])
    name = stack.add("detector", **settings)
    try:
        stack.start(name)
        job = client.wait(submit_example(client, example).id)
    finally:
        stack.stop([name])
        del stack.members[name]
    assert any("run on Triton" in notice for notice in job.notices), job
    ours, theirs = cas(client.fetch(job, "model.cif")), cas(model)
    agreeing = sum(ours[key].dist(theirs[key]) < 1 for key in ours.keys() & theirs.keys())
    assert agreeing >= 0.98 * len(ours | theirs)


def test_the_command_writes_a_repository_and_spares_an_earlier_one(tmp_path):
    assert run_topmast("triton", "-o", tmp_path, "--precision", "float32").returncode == 0
    for model in MODELS.values():
        assert "dynamic_batching" in (tmp_path / model / "config.pbtxt").read_text()
        assert {file.name for file in (tmp_path / model / "1").iterdir()} == {
            "model.py",
            "network.pt",
        }
    assert run_topmast("triton", "-o", tmp_path).returncode == 2
