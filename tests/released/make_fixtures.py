"""Make what users of 0.1.0 have stored. It imports that release, so run it in a checkout of
commit fc99ad1: ./run exec python PATH/make_fixtures.py [NAME]...

Every map is the simulated example, or made from it. Paths are relative, so none is recorded.
"""

import asyncio
import base64
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from importlib import resources
from pathlib import Path

import mrcfile
import numpy as np
import torch
from google.protobuf.json_format import MessageToDict
from scipy import ndimage

import topmast
from topmast.facility.stack import Stack
from topmast_api.client import Client
from topmast_detector.training import corpus, loop, packing
from topmast_runtime.bus import Bus

HERE, EXAMPLE = Path(__file__).resolve().parent, Path("examples/simulated").resolve()
MAP, FASTA, MODEL = "inputs/map.mrc.gz", "inputs/sequence.fasta", "inputs/reference.cif"
CHEAP = {"effort": "fast", "refiner": "none"}
KEPT_VALUES = 4  # of each tensor; the others are zeroed, and so compress to nothing


def run(*words):
    command = [sys.executable, "-m", "topmast", *words, "--threads", "1"]
    return subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout


def write_halves():
    """Blurred, with independent noise, and on coarser voxels to keep the result small."""
    rng = np.random.default_rng(0)
    with mrcfile.open(MAP) as example:
        signal, origin = ndimage.gaussian_filter(example.data, 0.7), example.header.origin.copy()
    coarse = ndimage.zoom(signal, 0.76)
    for number in (1, 2):
        with mrcfile.new(f"half{number}.mrc") as half:
            half.set_data(rng.normal(coarse, 0.25 * coarse.std()).astype(np.float32))
            half.voxel_size, half.header.origin = (len(signal) - 1) / (len(coarse) - 1), origin


def write_database():
    rng = np.random.default_rng(0)
    decoys = ("".join(rng.choice(list("ACDEFGHIKLMNPQRSTVWY"), 100)) for _ in range(20))
    records = "".join(f">decoy {number}\n{letters}\n" for number, letters in enumerate(decoys))
    Path("database.fasta").write_text(records + Path(FASTA).read_text())


def make_results():
    write_halves()
    write_database()
    halves = "half1.mrc", "--half-map", "half2.mrc"
    run("build", *halves, "--database", "database.fasta", "-o", "results/build")
    run("build", MAP, FASTA, "--method", "mainmast", "--effort", "fast", "-o", "results/mainmast")
    run("fit", MAP, MODEL, "-o", "results/fit")
    run("refine", MAP, MODEL, "-o", "results/refine")
    Path("results/score.json").write_bytes(run("score", MAP, MODEL, "--json"))
    cheap = "--effort", "fast", "--refiner", "none"
    run("batch", MAP, "--fasta", FASTA, *cheap, "-o", "results/batch")
    viewer = resources.files("topmast.report") / "molstar" / "molstar.js.gz"
    for report in Path("results").rglob("report.html"):  # the viewer alone is over a megabyte
        report.write_bytes(report.read_bytes().replace(base64.b64encode(viewer.read_bytes()), b""))


def make_resume():
    def interrupt(event):
        if event.task == "publish":
            raise KeyboardInterrupt

    try:
        topmast.build(MAP, FASTA, "resume", threads=1, observe=interrupt)
    except KeyboardInterrupt:
        assert Path("resume/.topmast-resume").is_dir()


def write_shard(entry, path):
    """Two copies of an entry, as docs/training.md lays a shard out, each with one zinc ion."""
    ca, there = entry.atoms[:, 1], ~np.isnan(entry.atoms[..., 0])
    offsets = np.nan_to_num(np.rint(100 * (entry.atoms - ca[:, None]))).astype(np.int16)
    one = {
        "aa": entry.codes, "chain": entry.chain, "bfactor": entry.b_factors, "ca": ca,
        "atom14": offsets, "mask": there, "other_xyz": ca[:1] + 4,
        "other_z": np.uint8([30]), "other_kind": np.uint8([2]),
    }  # fmt: skip
    np.savez(
        path, ids=["first", "second"], res_start=np.arange(3) * len(ca), other_start=np.arange(3),
        **{name: np.concatenate([array, array]) for name, array in one.items()},
    )  # fmt: skip


def thin_out(state):
    if isinstance(state, torch.Tensor):
        state.view(-1)[KEPT_VALUES:] = 0
    elif isinstance(state, dict | list):
        for part in state.values() if isinstance(state, dict) else state:
            thin_out(part)


def make_training():
    """The first of two steps for each network."""
    Path("training/shards").mkdir(parents=True)
    write_shard(packing.read_entry(Path(MODEL)), "training/shards/example.npz")
    entries, folder = corpus.read_corpus(Path("training/shards")), Path("training/weights")
    save, save_weights, loop.HELD_OUT_BATCHES = torch.save, loop.save_weights, 1
    torch.save = lambda saved, path: (thin_out(saved), save(saved, path))
    loop.save_weights = lambda net, *rest: (thin_out(net.state_dict()), save_weights(net, *rest))
    for network in loop.RECIPES:
        list(loop.train(loop.Run(network, folder, 2, minutes=0), entries, torch.device("cpu")))


def keep_events_for_ever(stack):
    """As an operator may; or the fixture would lose them in 30 days."""

    async def tune():
        bus = await Bus.connect(stack.config())
        config = (await bus.jetstream.stream_info("topmast-events")).config
        await bus.jetstream.update_stream(config, max_age=0)
        await bus.close()

    asyncio.run(tune())


def make_facility():
    """Jobs in every state. `seen.json` is what that release's client was told of the ended ones."""
    stack = Stack(Path("facility"), {"TOPMAST_THREADS": "1"}).add_all()
    with stack, Client(stack.address(), stack.token) as client:
        keep_events_for_ever(stack)
        inputs = {"map": MAP, "sequences": FASTA}
        client.wait(client.submit(inputs, CHEAP, idempotency_key="first").id)
        client.wait(client.submit({"map": MAP, "model": MODEL}, kind="score").id)
        client.wait(client.submit({"map": FASTA}).id)
        stack.stop(["scorer"])  # which a build needs once it has loaded its inputs
        client.cancel(client.submit(inputs, CHEAP | {"seed": 1}).id)
        ended = list(client.jobs())
        running = client.submit(inputs, CHEAP | {"seed": 2})
        while client.get(running.id).tasks_finished < 2:
            time.sleep(0.2)
        stack.stop(["orchestrator"])
        queued = client.submit(inputs, CHEAP | {"seed": 3})
        seen = {
            "ended": list(map(MessageToDict, ended)),
            "events": {job.id: list(map(MessageToDict, client.watch(job.id))) for job in ended},
            "unfinished": [queued.id, running.id],
        }
    Path("facility/seen.json").write_text(json.dumps(seen))
    for job in ended:  # as the janitor does after a day
        shutil.rmtree(f"facility/minio/topmast/v1/work/local/{job.id}")
    for name in ("logs", "minio/.minio.sys/tmp", "minio/.minio.sys/pool.bin"):  # these hold paths
        shutil.rmtree(f"facility/{name}")
    Path("facility/operator.env").unlink()


def pack(name):
    def anonymous(member):
        return member.replace(uid=0, gid=0, uname="", gname="", deep=False)

    with tarfile.open(HERE / f"{name}.tar.xz", "w:xz", preset=9) as archive:
        archive.add(name, filter=anonymous)


MAKERS = {
    "results": make_results,
    "resume": make_resume,
    "training": make_training,
    "facility": make_facility,
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        shutil.copytree(EXAMPLE, "inputs")
        for name in sys.argv[1:] or MAKERS:
            MAKERS[name]()
            pack(name)
