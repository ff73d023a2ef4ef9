"""`topmast.score`."""

from topmast.running import FilePath, checked_settings, run_job
from topmast_core.results.result import ScoreResult
from topmast_orchestrator.events import Observer


def score(
    map: FilePath,
    model: FilePath,
    *,
    voxel_size: float | None = None,
    threads: int | None = None,
    server: str | None = None,
    observe: Observer | None = None,
) -> ScoreResult:
    """Validate a model that lies in a map. Raises `InputError` for input that cannot be used."""
    output = run_job(
        "score",
        {"map": map, "model": model},
        checked_settings(voxel_size=voxel_size),
        None,
        threads=threads,
        server=server,
        observe=observe,
    )
    return ScoreResult.model_validate_json(output.files[-1].text)
