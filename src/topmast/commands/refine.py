from typer import Typer

import topmast
from topmast import options

app = Typer()


@app.command()
def refine(
    map: options.Map,
    model: options.ModelFile,
    out: options.Out,
    resolution: options.Resolution = None,
    voxel_size: options.VoxelSize = None,
    overwrite: options.Overwrite = False,
    threads: options.Threads = None,
    server: options.Server = None,
) -> None:
    """Refine a model against its map, keeping its ligands, nucleic acids and numbering."""
    from topmast.display import showing_progress
    from topmast.summary import summarise_refinement

    with showing_progress() as observe:
        result = topmast.refine(
            map, model, out, resolution=resolution, voxel_size=voxel_size, overwrite=overwrite,
            threads=threads, server=server, observe=observe,
        )  # fmt: skip
    print(summarise_refinement(result, out))
