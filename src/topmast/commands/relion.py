from pathlib import Path
from typing import Annotated

from typer import Context, Exit, Option, Typer

from topmast.signals import interrupt_on_termination

app = Typer()


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def relion(
    context: Context,
    out: Annotated[Path, Option("--o", metavar="DIR", help="The job's folder.")],
    map: Annotated[Path | None, Option("--in_3dref", metavar="MAP")] = None,
    mask: Annotated[Path | None, Option("--in_mask", metavar="MAP")] = None,
    fasta: Annotated[
        Path | None, Option(metavar="FILE", help="Default: the nearest, up to the project.")
    ] = None,
    threads: Annotated[str | None, Option("--j", metavar="N", help="Threads.")] = None,
    control: Annotated[Path | None, Option("--pipeline_control", metavar="DIR")] = None,
) -> None:
    """Run as a RELION External job. Any other option is passed to `topmast build`."""
    from topmast.pipelines.relion import run_external

    renamed = {"--mask": mask, "--threads": threads}
    words = [str(word) for pair in renamed.items() if pair[1] for word in pair]
    interrupt_on_termination()
    raise Exit(run_external(out, control, map, fasta, [*words, *context.args]))
