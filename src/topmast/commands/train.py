from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from topmast import options

app = Typer()


@app.command()
def train(
    structures: Annotated[
        Path, Argument(metavar="STRUCTURES", help="A folder of PDB or mmCIF files, or of shards.")
    ],
    out: Annotated[
        Path, Option("--out", "-o", metavar="DIR", help="For weights; a run found here resumes.")
    ],
    network: Annotated[Literal["both", "grid", "residue"], Option(help="What to train.")] = "both",
    steps: Annotated[int | None, Option(min=1, help="Default: as for the shipped weights.")] = None,
    minutes: Annotated[
        float | None, Option(min=0, help="Save and stop after this long on each network.")
    ] = None,
    batch_scale: Annotated[int, Option(min=1, help="Multiplies the batch, to fill a GPU.")] = 1,
    seed: Annotated[int, Option(min=0, help="The same input and seed give the same weights.")] = 0,
    threads: options.Threads = None,
) -> None:
    """Train the detector's networks on maps simulated from known structures."""
    from topmast_core.threads import limit_threads, thread_count

    limit_threads(threads)
    from topmast_detector.device import choose_device, describe
    from topmast_detector.training.corpus import read_corpus
    from topmast_detector.training.loop import RECIPES, Run, train
    from topmast_orchestrator.events import Event

    from topmast.display import showing_progress

    device, corpus = choose_device(), read_corpus(structures)
    workers = thread_count() - 1 if device.type == "cuda" else 0
    print(f"Training on {describe(device)}, from {len(corpus):,} structures.")
    with showing_progress() as observe:
        for name in RECIPES if network == "both" else [network]:
            total = steps or RECIPES[name].steps
            for status in train(
                Run(name, out, total, seed, batch_scale, workers, minutes), corpus, device
            ):
                observe(Event("progress", name, f"train.{name}", fraction=status.step / total))
                if status.held_out:
                    figures = ", ".join(f"{k} {v:.3f}" for k, v in status.held_out.items())
                    print(f"{name}, step {status.step} of {total}, held out: {figures}", flush=True)
    print(f"Weights: {out}")
