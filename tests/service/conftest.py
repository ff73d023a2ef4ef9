import shutil
import subprocess
import uuid

import pytest
from service.harness import CHEAP_OPTIONS, need, stack_settings
from support import ROOT, run_topmast

from topmast.facility.stack import Stack
from topmast_api.client import Client


@pytest.fixture(scope="session")
def weights(tmp_path_factory):
    """A copy, named by TOPMAST_WEIGHTS as an operator's own would be."""
    shipped = ROOT / "services" / "detector" / "topmast_detector" / "weights"
    return str(shutil.copytree(shipped, tmp_path_factory.mktemp("weights") / "own"))


@pytest.fixture(scope="session")
def stack(tmp_path_factory, weights):
    """Every service, with two orchestrators and two workers of the toy service."""
    need("nats-server", "minio")
    folder = tmp_path_factory.mktemp("stack")
    stack = Stack(folder, stack_settings(folder) | {"TOPMAST_WEIGHTS": weights}).add_all()
    for service in ("orchestrator", "toy", "toy"):
        stack.add(service)
    with stack:
        yield stack


@pytest.fixture
def owner():
    """New for each test, which therefore starts with no jobs and nothing cached."""
    return f"lab-{uuid.uuid4().hex[:8]}"


@pytest.fixture
def token(stack, owner):
    stack.start(*stack.dead())  # after a test that failed half-way
    return stack.issue_token(owner)


@pytest.fixture
def client(stack, token):
    with Client(stack.address(), token, patience=180) as client:
        yield client


@pytest.fixture(scope="session")
def embedded(tmp_path_factory, example, weights):
    """The folder and the finished process of a build without any service."""
    folder = tmp_path_factory.mktemp("embedded")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOPMAST_WEIGHTS", weights)
        run = run_topmast("build", *example, "-o", folder, *CHEAP_OPTIONS, "--threads", 1)
    assert run.returncode == 0, run.stderr
    return folder, run


@pytest.fixture(scope="session")
def model(embedded):
    return (embedded[0] / "model.cif").read_bytes()


@pytest.fixture(scope="session")
def secrets(tmp_path_factory):
    need("openssl")
    folder = tmp_path_factory.mktemp("deploy") / "secrets"
    subprocess.run([ROOT / "deploy" / "make-secrets", folder, "localhost"], check=True)
    return folder
