"""`topmast.build`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from topmast_orchestrator.events import Observer

from topmast.running import FilePath, checked_settings, run_job
from topmast_core.result import BuildResult


def build(
    map: FilePath,
    fasta: FilePath | None,
    out: FilePath,
    *,
    predicted: Sequence[FilePath] = (),
    method: Literal["deep", "mainmast"] = "deep",
    contour: float | None = None,
    keep: FilePath | None = None,
    hand: Literal["auto", "keep", "flip"] = "auto",
    symmetry: bool = True,
    refiner: Literal["built-in", "mdff", "rosetta", "none"] = "built-in",
    resolution: float | None = None,
    effort: Literal["fast", "standard", "exhaustive"] = "standard",
    copies: Sequence[int] | None = None,
    voxel_size: float | None = None,
    seed: int = 0,
    overwrite: bool = False,
    threads: int | None = None,
    server: str | None = None,
    observe: Observer | None = None,
) -> BuildResult:
    """Build a model into the folder `out`, and return what its `result.json` says.

    Raises `InputError` for input that cannot be used, and `NothingBuiltError` if the map holds
    no protein that can be built. `observe` is called with each `Event`, from any thread.
    """
    paths = {"map": map} | ({"sequences": fasta} if fasta else {})
    paths |= {f"predicted/{index}": path for index, path in enumerate(predicted)}
    paths |= {"keep": keep} if keep else {}
    settings = checked_settings(
        effort=effort, refiner=refiner, copies=copies, resolution=resolution,
        voxel_size=voxel_size, hand=hand, method=method, contour=contour, symmetry=symmetry, seed=seed,
    )  # fmt: skip
    output = run_job(
        "build",
        paths,
        settings,
        Path(out),
        overwrite=overwrite,
        threads=threads,
        server=server,
        observe=observe,
    )
    return BuildResult.model_validate_json(output.files[-1].content.tobytes())
