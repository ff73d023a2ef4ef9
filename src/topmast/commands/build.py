from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import topmast
from topmast import options
from topmast.signals import interrupt_on_termination
from topmast_core.choices import Hand, Method

app = Typer()


@app.command()
def build(
    map: Annotated[Path, Argument(metavar="MAP", help="An MRC or CCP4 map, or EMD-1234.")],
    out: options.Out,
    fasta: Annotated[Path | None, Argument(metavar="[FASTA]", help="The map's sequences.")] = None,
    predicted: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE",
            help="A predicted or homologous model, or a UniProt accession for the AlphaFold "
            "database; may be given many times.",
        ),
    ] = None,
    database: options.Database = None,
    mask: Annotated[
        Path | None, Option(metavar="MAP", help="Build only where this mask is not zero.")
    ] = None,
    half_map: Annotated[
        list[Path] | None,
        Option(metavar="MAP", help="Given twice, or once if MAP is the other half."),
    ] = None,
    method: Annotated[Method, Option(help="mainmast traces one chain with no network.")] = "deep",
    contour: Annotated[
        float | None, Option(help="With --method mainmast: overrides the threshold found.")
    ] = None,
    keep: Annotated[
        Path | None, Option(metavar="MODEL", help="A partial model to leave as it is and complete.")
    ] = None,
    hand: Annotated[Hand, Option(help="Overrides the check of the map's hand.")] = "auto",
    symmetry: Annotated[bool, Option(help="Let copies of a protein complete each other.")] = True,
    refiner: options.Refiner = "built-in",
    resolution: options.Resolution = None,
    effort: options.Effort = "standard",
    copies: Annotated[
        list[int] | None,
        Option(
            min=0, metavar="N", help="Copies in the map: once for all proteins, or once for each."
        ),
    ] = None,
    voxel_size: options.VoxelSize = None,
    seed: options.Seed = 0,
    overwrite: options.Overwrite = False,
    threads: options.Threads = None,
    server: options.Server = None,
    weights: options.Weights = None,
) -> None:
    """Build an atomic model from a map and its sequences."""
    from topmast.display import showing_progress
    from topmast.summary import summarise

    interrupt_on_termination()
    with showing_progress() as observe:
        result = topmast.build(
            map, fasta, out, predicted=predicted or (), refiner=refiner, resolution=resolution,
            effort=effort, copies=copies, voxel_size=voxel_size, seed=seed,
            method=method, contour=contour, keep=keep, hand=hand, symmetry=symmetry,
            database=database, mask=mask, half_maps=half_map or (), weights=weights,
            overwrite=overwrite, threads=threads, server=server, observe=observe,
        )  # fmt: skip
    print(summarise(result, out))
