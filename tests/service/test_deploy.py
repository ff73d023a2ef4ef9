"""The chart on a real Kubernetes API server, where no pod runs, and the compose file."""

import json
import os
import secrets as random
import subprocess
from contextlib import ExitStack

import pytest
import yaml
from service.harness import eventually, need, run
from support import ROOT

from topmast.facility.stack import free_port
from topmast_runtime.catalogue import services
from topmast_runtime.config import Config

CHART = ROOT / "deploy" / "k8s"
SECRETS = {"secrets": {"credentials": "credentials", "tls": "tls"}}
EVERYTHING = SECRETS | {
    "triton": {"enabled": True},
    "keda": {"enabled": True},
    "weights": {"persistentVolumeClaim": {"claimName": "weights"}},
    "env": {"TOPMAST_MAX_UPLOAD": 10_000_000_000},
}
EXTERNAL = SECRETS | {
    "nats": {"url": "tls://nats.example.org:4222", "streamReplicas": 3},
    "minio": {"url": "https://s3.example.org"},
    "networkPolicy": {"egress": [{"ports": [{"port": 443}, {"port": 4222}]}]},
}


def render(values, check=True):
    need("helm")
    return run("helm", "template", "t", CHART, "--values", "-", stdin=values, check=check)


def stand_in_for_keda(kind):
    """Its definitions are not ours to ship, so these accept any fields."""
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    version = {"name": "v1alpha1", "served": True, "storage": True}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{kind.lower()}s.keda.sh"},
        "spec": {
            "group": "keda.sh",
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": f"{kind.lower()}s"},
            "versions": [version | {"schema": {"openAPIV3Schema": schema}}],
        },
    }


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, secrets):
    """Runs kubectl or helm against an API server of its own."""
    need("etcd", "kube-apiserver", "kubectl", "helm")
    folder, tls, token = tmp_path_factory.mktemp("cluster"), secrets / "tls", random.token_hex()
    etcd, peer, port = (
        f"http://127.0.0.1:{free_port()}",
        f"http://127.0.0.1:{free_port()}",
        free_port(),
    )
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    servers = [
        [
            "etcd", f"--data-dir={folder / 'etcd'}", f"--listen-client-urls={etcd}",
            f"--advertise-client-urls={etcd}", f"--listen-peer-urls={peer}",
        ],
        [
            "kube-apiserver", f"--etcd-servers={etcd}", f"--secure-port={port}",
            "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/16",
            f"--tls-cert-file={tls / 'tls.crt'}", f"--tls-private-key-file={tls / 'tls.key'}",
            f"--service-account-key-file={tls / 'tls.crt'}",
            f"--service-account-signing-key-file={tls / 'tls.key'}",
            f"--service-account-issuer=https://127.0.0.1:{port}",
            f"--token-auth-file={folder / 'tokens.csv'}", "--authorization-mode=RBAC",
        ],
    ]  # fmt: skip
    environment = os.environ | {"KUBECONFIG": str(folder / "config"), "HOME": str(folder)}

    def call(*command, **options):
        return run(*command, env=environment, **options)

    authority = f"--certificate-authority={tls / 'ca.crt'}"
    call("kubectl", "config", "set-cluster", "c", f"--server=https://127.0.0.1:{port}", authority)
    call("kubectl", "config", "set-credentials", "u", f"--token={token}")
    call("kubectl", "config", "set-context", "x", "--cluster=c", "--user=u")
    call("kubectl", "config", "use-context", "x")
    with ExitStack() as running:
        log = running.enter_context((folder / "log").open("w"))
        for command in servers:
            running.callback(
                running.enter_context(subprocess.Popen(command, stdout=log, stderr=log)).kill
            )
        eventually(lambda: not call("kubectl", "get", "--raw=/readyz", check=False).returncode)
        for kind in ("ScaledObject", "TriggerAuthentication"):
            call("kubectl", "create", "-f", "-", stdin=stand_in_for_keda(kind))
        call("kubectl", "wait", "crd", "--all", "--for=condition=Established", "--timeout=180s")
        yield call


@pytest.mark.parametrize(
    ("name", "values", "workloads"), [("everything", EVERYTHING, 11), ("external", EXTERNAL, 8)]
)
def test_the_chart_installs_under_the_restricted_level(cluster, secrets, name, values, workloads):
    def kubectl(*words, **options):
        return cluster("kubectl", "--namespace", name, *words, **options)

    kubectl("create", "namespace", name)
    kubectl("label", "namespace", name, "pod-security.kubernetes.io/enforce=restricted")
    kubectl("create", "serviceaccount", "default")
    secret = ("create", "secret", "generic", "-o", "json")
    made = kubectl(*secret, "credentials", "--from-env-file", secrets / "credentials.env")
    kubectl(*secret, "tls", "--from-file", secrets / "tls")
    install = cluster("helm", "install", "t", CHART, "-n", name, "--values", "-", stdin=values)
    assert not install.stderr  # where unknown fields and violations are warned of

    # The level is enforced on pods alone, and there is no controller here to make any.
    found = json.loads(kubectl("get", "deployments,statefulsets", "-o", "json").stdout)["items"]
    pods = []
    for workload in found:
        spec = workload["spec"]["template"]["spec"]
        sources = [v["valueFrom"] for v in spec["containers"][0]["env"] if "valueFrom" in v]
        assert {s["secretKeyRef"]["key"] for s in sources} <= json.loads(made.stdout)["data"].keys()
        if workload["kind"] == "StatefulSet":
            spec["volumes"].append({"name": "data", "persistentVolumeClaim": {"claimName": "c"}})
        metadata = {"name": workload["metadata"]["name"]}
        pods.append({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
    admit = ("create", "--dry-run=server", "-f", "-")
    admitted = kubectl(*admit, stdin={"apiVersion": "v1", "kind": "List", "items": pods})
    assert admitted.stdout.count("created") == workloads
    del pods[0]["spec"]["securityContext"]
    assert "violates PodSecurity" in kubectl(*admit, stdin=pods[0], check=False).stderr


def test_the_chart_has_no_default_password_or_open_door():
    assert "secrets." in render({"drainSeconds": 1}, check=False).stderr
    objects = list(filter(None, yaml.safe_load_all(render(EVERYTHING).stdout)))
    assert "Secret" not in {item["kind"] for item in objects}
    policies = [item["spec"] for item in objects if item["kind"] == "NetworkPolicy"]
    assert all(rule["from"] for policy in policies for rule in policy.get("ingress") or ())
    scaled = {item["metadata"]["name"] for item in objects if item["kind"] == "ScaledObject"}
    assert scaled == {f"t-{service}" for service in services()}


def test_a_pod_outlives_its_drain_and_scaling_down_spares_a_long_task():
    own = {"services": {"tracer": {"env": {"TOPMAST_DRAIN_SECONDS": "900"}}}}
    drains = {}
    for item in filter(None, yaml.safe_load_all(render(EVERYTHING | own).stdout)):
        if item["kind"] == "Deployment":
            pod = item["spec"]["template"]["spec"]
            variables = {v["name"]: v.get("value") for v in pod["containers"][0]["env"]}
            drain = drains[item["metadata"]["name"]] = int(variables["TOPMAST_DRAIN_SECONDS"])
            assert pod["terminationGracePeriodSeconds"] == drain + 30
    longest_task = Config.model_fields["task_hours"].default * 3600
    assert [drains[f"t-{n}"] for n in ("gateway", "tracer", "refiner")] == [300, 900, longest_task]


def assert_is_understood(environment, secrets):
    """The variables make a valid configuration, and none is misspelt."""
    own = {
        name.removeprefix("TOPMAST_").lower(): value.replace("/tls/", f"{secrets}/tls/")
        for name, value in environment.items()
        if value and not name.startswith(("TOPMAST_TRITON", "TOPMAST_WEIGHTS"))
    }
    assert Config(**own).host == "0.0.0.0"


def test_the_charts_settings_are_understood(secrets):
    for item in filter(None, yaml.safe_load_all(render(EVERYTHING).stdout)):
        if item["kind"] == "Deployment" and item["metadata"]["name"] != "t-triton":
            variables = item["spec"]["template"]["spec"]["containers"][0]["env"]
            assert_is_understood({v["name"]: v.get("value", "secret") for v in variables}, secrets)


def test_the_compose_file_needs_secrets_and_publishes_only_on_loopback(secrets):
    need("docker-compose")
    compose = ("docker-compose", "-f", ROOT / "deploy" / "compose" / "compose.yaml")
    assert "required variable" in run(*compose, "config", check=False).stderr
    config = run(*compose, "--env-file", secrets / "credentials.env", "config", "--format", "json")
    found = json.loads(config.stdout)["services"]
    assert set(found) == {"gateway", "orchestrator", "nats", "minio", *services()}
    assert [port["host_ip"] for s in found.values() for port in s.get("ports", ())] == ["127.0.0.1"]
    assert_is_understood(found["gateway"]["environment"], secrets)
