from typer import Typer

from topmast import options

app = Typer()


@app.command()
def detect(
    map: options.Map,
    out: options.Out,
    voxel_size: options.VoxelSize = None,
    overwrite: options.Overwrite = False,
    threads: options.Threads = None,
) -> None:
    """Write the detector's 6 atom-class and 20 amino-acid probability maps as MRC."""
    from topmast_core.execution.threads import limit_threads

    limit_threads(threads)
    from topmast.result_folder import check_destination
    from topmast_core.files.source_file import SourceFile
    from topmast_core.maps.mrc import on_whole_voxels, write_map
    from topmast_detector.solvent import load_map

    density = load_map(SourceFile.at(map), voxel_size=voxel_size)
    from topmast_detector.networks import networks
    from topmast_detector.preparation import prepare
    from topmast_detector.probability_maps import MAP_NAMES, probability_maps

    check_destination(out, overwrite, [f"{name}.mrc" for name in MAP_NAMES], [map])
    print(f"The networks run on {networks().description}.")
    for name, probabilities in probability_maps(on_whole_voxels(prepare(density))):
        write_map(probabilities, out / f"{name}.mrc")
    print(f"Wrote {len(MAP_NAMES)} maps to {out}")
