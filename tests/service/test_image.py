import os
import shutil

import pytest
from service.harness import need, run
from support import EXAMPLE, ROOT

from topmast.facility.stack import free_port

pytestmark = pytest.mark.slow

BUILD = "topmast build /example/map.mrc.gz /example/sequence.fasta -o /tmp/out --threads 1"
THROUGH_TRITON = f"""
topmast serve triton --threads 1 2>/tmp/log & server=$!
trap 'kill $server; wait' EXIT
until grep -q "Started GRPC" /tmp/log; do
    kill -0 $server || {{ cat /tmp/log >&2; exit 1; }}
    sleep 1
done
TOPMAST_TRITON=127.0.0.1:$TOPMAST_PORT {BUILD} --effort fast --refiner none
"""


@pytest.fixture(scope="module")
def buildah(tmp_path_factory):
    """With a base image of its own, since a registry may be out of reach."""
    need("buildah", "debootstrap")
    if os.geteuid():
        pytest.skip("debootstrap needs root")
    folder = tmp_path_factory.mktemp("images")

    def buildah(*words):
        storage = ("--storage-driver=vfs", f"--root={folder}/store", f"--runroot={folder}/run")
        environment = os.environ | {"BUILDAH_ISOLATION": "chroot"}
        return run("buildah", *storage, *words, env=environment).stdout.strip()

    tree, trust = folder / "tree", "/etc/ssl/certs/ca-certificates.crt"
    run("debootstrap", "--variant=minbase", "--include=ca-certificates", "bookworm", tree)
    shutil.copy(trust, tree / trust[1:])  # it trusts the authorities that this machine does
    base = buildah("from", "scratch")
    buildah("add", base, tree, "/")
    buildah("config", f"--env=PIP_CERT={trust}", "--env=PATH=/usr/sbin:/usr/bin:/sbin:/bin", base)
    buildah("commit", "--rm", base, "base")
    yield buildah
    shutil.rmtree(folder)  # several gigabytes


@pytest.mark.parametrize(
    ("target", "script", "where"),
    [("topmast", BUILD, "CPU"), ("triton", THROUGH_TRITON, "Triton")],
    ids=["topmast", "triton"],
)
def test_the_image_builds_the_example_without_root(buildah, target, script, where):
    options = ["--pull-never", "--build-arg=BASE=localhost/base", f"--target={target}"]
    if wheels := os.environ.get("PIP_FIND_LINKS"):
        options += [f"--volume={wheels}:/wheels:ro", "--build-arg=PIP_FIND_LINKS=/wheels"]
    buildah("bud", *options, "-t", target, ROOT)
    container = buildah("from", "--pull-never", f"localhost/{target}")
    ports = [f"--env=TOPMAST_PORT={free_port()}", f"--env=TOPMAST_METRICS_PORT={free_port()}"]
    inside = ("run", f"--volume={EXAMPLE}:/example:ro", *ports, container, "--")
    assert buildah(*inside, "id", "-u") == "10001"
    buildah(*inside, "sh", "-ec", script)
    assert "_atom_site.Cartn_x" in buildah(*inside, "cat", "/tmp/out/model.cif")
    assert f"networks run on {where}" in buildah(*inside, "cat", "/tmp/out/result.json")
