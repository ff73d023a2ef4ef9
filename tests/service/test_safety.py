"""Defaults, TLS and credentials."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest
import urllib3
from grpc import StatusCode
from service.harness import eventually, need, refused, stack_settings, submit_toy, tls_settings
from support import ROOT, run_topmast

from topmast.facility.stack import Stack, free_port
from topmast_api.channel import needs_tls
from topmast_api.client import Client
from topmast_api.v1.events_pb2 import JOB_STATE_SUCCEEDED
from topmast_core.errors import InputError
from topmast_runtime.config import Config, from_environment

CREDENTIALS = {
    f"TOPMAST_{server}_{part}": "hunter2"
    for server in ("NATS", "MINIO")
    for part in ("USER", "PASSWORD")
}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"TOPMAST_NATS_PASSWORD": ""}, "TOPMAST_NATS_PASSWORD: Field required"),
        ({"TOPMAST_MINIO_PASSWORD": ""}, "TOPMAST_MINIO_PASSWORD: Field required"),
        ({"TOPMAST_HOST": "0.0.0.0"}, "needs TOPMAST_TLS_CERT"),
        (
            {"TOPMAST_HOST": "::", "TOPMAST_TLS_CERT": __file__, "TOPMAST_TLS_KEY": __file__},
            "needs TOPMAST_METRICS_TOKEN",
        ),
        ({"TOPMAST_NATS_URL": "tls://a.invalid,nats://b.invalid"}, "must begin with tls://"),
        ({"TOPMAST_MINIO_URL": "http://minio.invalid"}, "must begin with https://"),
    ],
)
def test_an_unsafe_configuration_is_refused(monkeypatch, changes, cause):
    for name, value in (CREDENTIALS | changes).items():
        monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=cause) as caught:
        from_environment(Config)
    assert "hunter2" not in str(caught.value)


def test_a_token_leaves_this_machine_only_under_tls():
    assert not any(
        needs_tls(address, None) for address in ("localhost:1", "127.0.0.1:1", "[::1]:1")
    )
    assert all(
        needs_tls(a, None) for a in ("a.invalid:1", "127.0.0.1.invalid:1", "dns:///a.invalid")
    )


def test_the_local_stack_listens_only_on_loopback(stack):
    addresses = set()
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):  # a worker's helper may end while it is looked at
            listening = [c for c in process.net_connections() if c.status == psutil.CONN_LISTEN]
            addresses |= {connection.laddr.ip for connection in listening}
    assert addresses and addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}


def test_nats_and_minio_want_credentials(stack):
    wrong = os.environ | stack.operator | {"TOPMAST_NATS_PASSWORD": "wrong"}
    assert "Authorization Violation" in run_topmast("tokens", "list", env=wrong).stderr
    assert urllib3.request("GET", f"http://{stack.address('minio')}/topmast/").status == 403


def test_tokens_come_and_go_without_a_restart(stack, owner):
    def tokens(*words):
        return run_topmast("tokens", *words, env=os.environ | stack.operator)

    token = tokens("issue", owner).stdout
    assert owner in tokens("list").stdout
    assert tokens("issue", owner).returncode == tokens("issue", "a.b").returncode == 2
    with Client(stack.address(), token) as client:
        assert list(client.jobs()) == []
        assert tokens("revoke", owner).returncode == 0
        with refused(StatusCode.UNAUTHENTICATED, "revoked"):
            list(client.jobs())


def test_every_link_can_be_under_tls(tmp_path, secrets, monkeypatch):
    """As in the chart and the compose file, with their NATS configuration."""
    need("nats-server", "minio")
    tls = tls_settings(secrets)
    monkeypatch.setenv("SSL_CERT_FILE", tls["TOPMAST_CA"])  # for this process's own calls to NATS
    stack = Stack(tmp_path, stack_settings(tmp_path))
    config = (ROOT / "deploy" / "k8s" / "files" / "nats.conf").read_text()
    for old, new in [
        ("/tls/", f"{secrets}/tls/"),
        (":8222", f":{free_port()}"),
        ("jetstream", "#"),
    ]:
        config = config.replace(old, new)
    (tmp_path / "nats.conf").write_text(config)
    (tmp_path / "minio-certs").mkdir()
    for ours, theirs in [("tls.crt", "public.crt"), ("tls.key", "private.key")]:
        shutil.copy(secrets / "tls" / ours, tmp_path / "minio-certs" / theirs)
    stack.operator["TOPMAST_NATS_URL"] = f"tls://{stack.address('nats')}"
    stack.environment |= stack.operator | tls | {"TOPMAST_METRICS_TOKEN": "for-prometheus"}
    stack.environment["TOPMAST_MINIO_URL"] = f"https://{stack.address('minio')}"
    for service in ("gateway", "orchestrator", "toy"):
        stack.add(service)
    metrics = f"https://127.0.0.1:{stack.members['gateway'].http_port}"
    for member in stack.members.values():
        member.http_port = None  # the stack asks for readiness in plain HTTP

    with stack:
        with Client(stack.address(), stack.token, tls["TOPMAST_CA"]) as client:
            assert client.wait(submit_toy(client).id).state == JOB_STATE_SUCCEEDED
        for name in ("gateway", "toy"):
            with (
                Client(stack.address(name), stack.token) as plain,
                refused(StatusCode.UNAVAILABLE, ""),
            ):
                plain.stages()
        get = urllib3.PoolManager(ca_certs=tls["TOPMAST_CA"]).request
        assert (
            get("GET", f"{metrics}/readyz").status,
            get("GET", f"{metrics}/metrics").status,
        ) == (200, 401)
        page = get("GET", f"{metrics}/metrics", headers={"Authorization": "Bearer for-prometheus"})
        assert b'topmast_queue_depth{service="detector"} 0.0' in page.data  # what KEDA reads


def test_serve_says_how_to_install_what_is_missing(tmp_path):
    run = run_topmast("serve", "--data", tmp_path, env=os.environ | {"PATH": str(tmp_path)})
    assert run.returncode == 1
    assert "apt install nats-server" in run.stderr and "minio-server" in run.stderr


def test_serve_runs_a_stack_mends_it_and_leaves_nothing_behind(tmp_path):
    need("nats-server", "minio")
    port = free_port()
    arguments = ["serve", "--data", str(tmp_path), "--port", str(port), "--threads", "1"]
    with subprocess.Popen(
        [sys.executable, "-m", "topmast", *arguments], stdout=subprocess.PIPE
    ) as serve:
        try:
            assert f"serving at 127.0.0.1:{port}".encode() in serve.stdout.readline()
            assert "Another stack" in run_topmast(*arguments).stderr
            for secret in ("token", "operator.env"):
                assert (tmp_path / secret).stat().st_mode & 0o077 == 0
            with Client(f"127.0.0.1:{port}", (tmp_path / "token").read_text()) as client:
                assert list(client.jobs()) == []
                family = psutil.Process(serve.pid).children(recursive=True)
                next(process for process in family if process.cmdline()[-1] == "gateway").kill()
                assert list(client.jobs()) == []
        finally:
            serve.send_signal(signal.SIGTERM)
            serve.communicate()
    assert serve.returncode == 0
    eventually(lambda: not any(process.is_running() for process in family))
