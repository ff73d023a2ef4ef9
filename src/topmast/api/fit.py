"""`topmast.fit`."""

from pathlib import Path

from topmast.running import FilePath, checked_settings, run_job
from topmast_core.results.fit import FitResult
from topmast_orchestrator.events import Observer


def fit(
    map: FilePath,
    model: FilePath,
    out: FilePath,
    *,
    voxel_size: float | None = None,
    overwrite: bool = False,
    threads: int | None = None,
    server: str | None = None,
    observe: Observer | None = None,
) -> FitResult:
    """Fit a model into the folder `out`, and return what its `result.json` says.

    `model.cif` has every copy of each chain, fitted domain by domain; `poses/` has the whole
    model as one body. Raises `InputError` for input that cannot be used.
    """
    output = run_job(
        "fit", {"map": map, "model": model}, checked_settings(voxel_size=voxel_size), Path(out),
        overwrite=overwrite, threads=threads, server=server, observe=observe,
    )  # fmt: skip
    return FitResult.model_validate_json(output.files[-1].text)
