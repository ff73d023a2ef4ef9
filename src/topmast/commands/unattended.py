import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option, Typer

from topmast import options
from topmast.signals import interrupt_on_termination
from topmast.text import printable

app = Typer()

BUILD_OPTIONS = ("database", "effort", "refiner", "overwrite", "threads", "server", "weights")


def _for_each_build(given: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in given.items() if name in BUILD_OPTIONS}


@app.command()
def batch(
    maps: Annotated[list[Path], Argument(metavar="MAP", hidden=True)],  # or its type is printed
    out: options.Out,
    fasta: Annotated[
        Path | None, Option(metavar="FILE", help="For every map. Default: the one beside each.")
    ] = None,
    database: options.Database = None,
    effort: options.Effort = "standard",
    refiner: options.Refiner = "built-in",
    overwrite: options.Overwrite = False,
    threads: options.Threads = None,
    server: options.Server = None,
    weights: options.Weights = None,
) -> None:
    """Build many maps or EMDB ids, each into a folder of its own, and list the results."""
    chosen = _for_each_build(locals())
    from topmast.pipelines.batch import SUMMARY_FILE, build_all, table
    from topmast.pipelines.overview import FAILED, OVERVIEW_FILE

    interrupt_on_termination()
    rows = []
    for row in build_all(maps, fasta, out, chosen):
        rows.append(row)
        print(printable(f"{len(rows)}/{len(maps)} {row.map}: {row.verdict}"), file=sys.stderr)
    print(table(rows))
    print(printable(f"Table: {out / SUMMARY_FILE}"))
    print(printable(f"Page:  {out / OVERVIEW_FILE}"))
    raise Exit(int(any(row.verdict == FAILED for row in rows)))


@app.command()
def watch(
    folder: Annotated[Path, Argument(metavar="FOLDER", help="RELION or cryoSPARC projects.")],
    out: Annotated[
        Path | None, Option("--out", "-o", metavar="DIR", help="Default: FOLDER/topmast.")
    ] = None,
    pattern: Annotated[
        list[str] | None, Option(metavar="GLOB", help="Build maps with such names too.")
    ] = None,
    interval: Annotated[
        float, Option(min=0, metavar="SECONDS", help="Between looks; a map must rest this long.")
    ] = 30,
    once: Annotated[bool, Option("--once", help="Build what is there, then stop.")] = False,
    database: options.Database = None,
    effort: options.Effort = "standard",
    refiner: options.Refiner = "built-in",
    threads: options.Threads = None,
    server: options.Server = None,
    weights: options.Weights = None,
) -> None:
    """Build each finished map that appears in a folder, once."""
    chosen = _for_each_build(locals())
    from topmast.pipelines import watching
    from topmast.pipelines.overview import OVERVIEW_FILE

    interrupt_on_termination()
    out = out or folder / "topmast"
    start = f"Watching {folder}; results go to {out}, and are listed in its {OVERVIEW_FILE}."
    print(printable(start), file=sys.stderr)
    for line in watching.watch(folder, out, pattern or (), chosen, interval, once):
        print(printable(line), flush=True)
