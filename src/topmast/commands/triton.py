from typing import Annotated, Literal

from typer import Option, Typer

from topmast import options

app = Typer()


@app.command()
def triton(
    out: options.Out,
    precision: Annotated[
        Literal["float32", "bfloat16"] | None, Option(help="Default: the fastest on this machine.")
    ] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Write a Triton model repository for both networks."""
    from topmast.result_folder import check_destination
    from topmast_detector.networks import weights_folder
    from topmast_detector.triton_client import MODELS
    from topmast_detector.triton_repository import write_repository

    check_destination(out, overwrite, list(MODELS.values()))
    for model in write_repository(out, weights_folder(), precision):
        print(f"Wrote {model}")
