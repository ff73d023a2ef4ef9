from typer import Typer

import topmast
from topmast import options

app = Typer()


@app.command()
def score(
    map: options.Map,
    model: options.ModelFile,
    json: options.Json = False,
    voxel_size: options.VoxelSize = None,
    threads: options.Threads = None,
    server: options.Server = None,
) -> None:
    """Validate any model against its map: DAQ, DOT, FSC, geometry and register."""
    from topmast.display import showing_progress
    from topmast.summary import summarise_scores

    with showing_progress() as observe:
        result = topmast.score(
            map, model, voxel_size=voxel_size, threads=threads, server=server, observe=observe
        )
    print(result.model_dump_json() if json else summarise_scores(result))
