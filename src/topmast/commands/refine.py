from typer import Typer

import topmast
from topmast import options

app = Typer()

FIGURES = {  # field: title and format
    "correlation": ("Map-model correlation", ".3f"),
    "bond_rmsd": ("Bond RMSD, Å", ".3f"),
    "angle_rmsd": ("Angle RMSD, degrees", ".2f"),
    "ramachandran_favoured": ("Ramachandran favoured", ".1%"),
    "ramachandran_outliers": ("Ramachandran outliers", ".1%"),
    "rotamer_outliers": ("Rotamer outliers", ".1%"),
    "clashes": ("Clashes per 1,000 atoms", ".1f"),
}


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

    with showing_progress() as observe:
        result = topmast.refine(
            map, model, out, resolution=resolution, voxel_size=voxel_size, overwrite=overwrite,
            threads=threads, server=server, observe=observe,
        )  # fmt: skip
    print(f"{f'Refined at {result.resolution:.1f} Å':<24}{'before':>8}{'after':>8}")
    for field, (title, style) in FIGURES.items():
        values = (getattr(quality, field) for quality in (result.before, result.after))
        cells = ("-" if value is None else format(value, style) for value in values)
        print(f"{title:<24}" + "".join(f"{cell:>8}" for cell in cells))
    print(f"Model:   {out / 'model.cif'}")
    print(f"Details: {out / 'result.json'}")
