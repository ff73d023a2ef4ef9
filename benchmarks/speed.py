"""Time the build under harder conditions, and the networks against the processor's limit.

python benchmarks/speed.py [--only conditions|networks]
"""

import argparse
import tempfile
import time
from pathlib import Path

import torch
from harness import Cost, cases, measured, print_header, print_row
from torch.utils.flop_counter import FlopCounterMode

import topmast
from topmast_core.execution.threads import limit_threads
from topmast_detector.device import fastest_dtype
from topmast_detector.frame_reading import CHUNK
from topmast_detector.grid_network import GridNetwork
from topmast_detector.outputs import TRACING_CHANNELS
from topmast_detector.patches import PATCH_WIDTH
from topmast_detector.residue_network import ResidueNetwork

WITHOUT_AVX512 = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "",
}


def cells(cost: Cost) -> list[str]:
    return [f"{cost.wall:.1f}", f"{cost.cpu:.1f}", f"{cost.memory:.1f}"]


def conditions(scratch: Path) -> None:
    vp6, hcn4 = cases(["6272_vp6", "0093_hcn4"])
    print_header("Run", "Wall s", "CPU s", "GB")
    print_row("`--help`", f"{min(measured('--help').wall for _ in range(3)):.2f}", "", "")
    uncompiled = {"NUMBA_CACHE_DIR": str(scratch / "numba")}
    uncachable = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator", "NUMBA_CACHE_DIR": ""}
    older = WITHOUT_AVX512 | {"NUMBA_CACHE_DIR": str(scratch / "older")}
    measured("build", vp6.map, vp6.fasta, "-o", scratch / "warm-up", environment=older)
    runs = [
        ("default", vp6, [], {}),
        ("first run, nothing compiled", vp6, [], uncompiled),
        ("with nowhere to keep compiled code", vp6, [], uncachable),
        ("without AVX-512 or bfloat16", vp6, [], older),
        ("`--effort fast`", vp6, ["--effort", "fast"], {}),
        ("`--effort exhaustive`", vp6, ["--effort", "exhaustive"], {}),
        ("`--threads 1`", vp6, ["--threads", 1], {}),
        ("default", hcn4, [], {}),
        ("`--threads 1`", hcn4, ["--threads", 1], {}),
    ]
    for index, (title, case, options, environment) in enumerate(runs):
        out = scratch / str(index)
        cost = measured("build", case.map, case.fasta, "-o", out, *options, environment=environment)
        placed = topmast.evaluate(out / "model.cif", case.reference).placed
        print_row(f"{case.name}, {title} (`placed` {placed:.3f})", *cells(cost))


@torch.inference_mode()
def gigaflops(work) -> float:
    with FlopCounterMode(display=False) as counter:
        work()
    times = []
    for _ in range(10):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return counter.get_total_flops() / min(times) / 1e9


def networks(_: Path) -> None:
    """On one core, against the product of two large matrices."""
    torch.set_num_threads(1)
    dtype = fastest_dtype(torch.device("cpu"))
    grid, residue = (
        network().to(dtype).requires_grad_(False) for network in (GridNetwork, ResidueNetwork)
    )
    matrix, tile, patches = (
        torch.randn(shape, dtype=dtype)
        for shape in [(2048, 2048), (1, 96, 96, 96), (CHUNK, PATCH_WIDTH)]
    )
    rates = {
        "Matrix product": gigaflops(lambda: matrix @ matrix),
        "Grid network": gigaflops(lambda: grid(tile, TRACING_CHANNELS)),
        "Residue network": gigaflops(lambda: residue(patches)),
    }
    print_header(str(dtype), "GFLOP/s", "Share")
    for name, rate in rates.items():
        print_row(name, round(rate), f"{rate / rates['Matrix product']:.0%}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (conditions, networks)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    only = parser.parse_args().only
    limit_threads(None)
    for part in [parts[only]] if only else parts.values():
        with tempfile.TemporaryDirectory() as folder:
            part(Path(folder))
