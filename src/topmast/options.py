"""The arguments that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from topmast_core import choices

Map = Annotated[Path, Argument(metavar="MAP", help="An MRC or CCP4 map, gzipped or not.")]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A PDB or mmCIF file.")]
Out = Annotated[Path, Option("--out", "-o", metavar="DIR", help="The folder for the result.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace an earlier result in the folder.")]
Effort = Annotated[choices.Effort, Option(help="How much of the sweep to run.")]
Refiner = Annotated[choices.Refiner, Option(help="What makes the all-atom model.")]
Seed = Annotated[int, Option(help="The same input and seed give the same result.")]
VoxelSize = Annotated[float | None, Option(metavar="Å", help="Overrides the map's header.")]
Resolution = Annotated[float | None, Option(metavar="Å", help="Overrides the estimate.")]
Threads = Annotated[
    int | None, Option(min=1, help="Default: all the cores that this process may use.")
]
Server = Annotated[
    str | None, Option(metavar="HOST:PORT", help="Run on a Topmast gateway, not on this machine.")
]
Database = Annotated[
    Path | None, Option(metavar="FASTA", help="A proteome in which to find the map's proteins.")
]
Weights = Annotated[
    Path | None, Option(metavar="DIR", help="The networks' weights, in place of the shipped ones.")
]
Json = Annotated[bool, Option("--json", help="Print JSON, not a table.")]
