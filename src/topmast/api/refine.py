"""`topmast.refine`."""

from pathlib import Path

from topmast.running import FilePath, checked_settings, run_job
from topmast_core.results.refinement import RefineResult
from topmast_orchestrator.events import Observer


def refine(
    map: FilePath,
    model: FilePath,
    out: FilePath,
    *,
    resolution: float | None = None,
    voxel_size: float | None = None,
    overwrite: bool = False,
    threads: int | None = None,
    server: str | None = None,
    observe: Observer | None = None,
) -> RefineResult:
    """Refine a model that lies in its map into the folder `out`, and return its `result.json`.

    Ligands, nucleic acids, chain names and numbering are kept. Raises `InputError` for input that
    cannot be used.
    """
    settings = checked_settings(resolution=resolution, voxel_size=voxel_size)
    output = run_job(
        "refine", {"map": map, "model": model}, settings, Path(out),
        overwrite=overwrite, threads=threads, server=server, observe=observe,
    )  # fmt: skip
    return RefineResult.model_validate_json(output.files[-1].text)
