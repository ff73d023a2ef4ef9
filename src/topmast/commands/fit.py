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

    with showing_progress() as observe:
        result = topmast.fit(
            map, model, out, voxel_size=voxel_size, overwrite=overwrite, threads=threads,
            server=server, observe=observe,
        )  # fmt: skip
    for chain in result.chains:
        scores = ", ".join(f"{part.significance:.1f}" for part in chain.parts)
        print(f"Chain {chain.name}, from chain {chain.source}: significance by part {scores}")
    best = result.poses[0]
    print(f"Model:       {out / 'model.cif'}")
    print(f"As one body: {out / best.file} (significance {best.significance:.1f})")
    print(f"Details:     {out / 'result.json'}")
