from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from topmast import options

app = Typer()


@app.command()
def serve(
    service: Annotated[
        str | None,
        Argument(
            metavar="[SERVICE]",
            help="gateway, orchestrator, triton, detector, tracer... Default: a whole local stack.",
        ),
    ] = None,
    data: Annotated[
        Path, Option(metavar="DIR", help="For the local stack's jobs, logs and secrets.")
    ] = Path("topmast-data"),
    port: Annotated[int, Option(min=1, max=65535, help="Of the local stack's gateway.")] = 7400,
    workers: Annotated[int, Option(min=1, help="For each of the local stack's services.")] = 1,
    threads: options.Threads = None,
) -> None:
    """Run one service, set up by TOPMAST_* variables, or all of them with NATS and MinIO."""
    import os

    if threads:
        os.environ["TOPMAST_THREADS"] = str(threads)
    if service:
        from topmast.facility.single import serve_one

        serve_one(service)
    else:
        from topmast.facility.supervision import supervise

        supervise(data, port, workers)
