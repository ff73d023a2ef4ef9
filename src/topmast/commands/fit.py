from typer import Typer

import topmast
from topmast import options

app = Typer()


@app.command()
def fit(
    map: options.Map,
    model: options.ModelFile,
    out: options.Out,
    voxel_size: options.VoxelSize = None,
    overwrite: options.Overwrite = False,
    threads: options.Threads = None,
    server: options.Server = None,
) -> None:
    """Fit every copy of a model into a map, whole and domain by domain."""
    from topmast.display import showing_progress
    from topmast.summary import summarise_fit

    with showing_progress() as observe:
        result = topmast.fit(
            map, model, out, voxel_size=voxel_size, overwrite=overwrite, threads=threads,
            server=server, observe=observe,
        )  # fmt: skip
    print(summarise_fit(result, out))
