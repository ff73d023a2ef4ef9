"""`topmast.build`."""

from collections.abc import Sequence
from pathlib import Path

from topmast.running import FilePath, checked_settings, run_job
from topmast.sources import emdb_number
from topmast_core.choices import Effort, Hand, Method, Refiner
from topmast_core.errors import InputError
from topmast_core.results.result import BuildResult
from topmast_orchestrator.events import Observer


def build(
    map: FilePath,
    fasta: FilePath | None,
    out: FilePath,
    *,
    predicted: Sequence[FilePath] = (),
    database: FilePath | None = None,
    mask: FilePath | None = None,
    half_maps: Sequence[FilePath] = (),
    method: Method = "deep",
    contour: float | None = None,
    keep: FilePath | None = None,
    hand: Hand = "auto",
    symmetry: bool = True,
    refiner: Refiner = "built-in",
    resolution: float | None = None,
    effort: Effort = "standard",
    copies: Sequence[int] | None = None,
    voxel_size: float | None = None,
    seed: int = 0,
    overwrite: bool = False,
    threads: int | None = None,
    server: str | None = None,
    weights: FilePath | None = None,
    observe: Observer | None = None,
) -> BuildResult:
    """Build a model into the folder `out`, and return what its `result.json` says.

    `map` and `fasta` may be an EMDB id, and each of `predicted` a UniProt accession.
    `half_maps` are both halves, or the other one if `map` is a half.

    Raises `InputError` for input that cannot be used, and `NothingBuiltError` if the map holds
    no protein that can be built. `observe` is called with each `Event`, from any thread.
    """
    if len(half_maps) > 2:
        raise InputError(f"A map has two halves, but --half-map is given {len(half_maps)} times.")
    if not fasta and emdb_number(Path(map)):
        fasta = map
    optional = {"sequences": fasta, "database": database, "mask": mask, "keep": keep}
    paths = {"map": map} | {role: path for role, path in optional.items() if path}
    if half_maps:
        paths["half/1"], paths["half/2"] = [map, *half_maps][-2:]
    paths |= {f"predicted/{index}": path for index, path in enumerate(predicted)}
    settings = checked_settings(
        effort=effort, refiner=refiner, copies=copies, resolution=resolution,
        voxel_size=voxel_size, hand=hand, method=method, contour=contour, symmetry=symmetry,
        seed=seed,
    )  # fmt: skip
    output = run_job(
        "build",
        paths,
        settings,
        Path(out),
        overwrite=overwrite,
        threads=threads,
        server=server,
        weights=weights,
        observe=observe,
    )
    return BuildResult.model_validate_json(output.files[-1].text)
