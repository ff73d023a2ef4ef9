import shutil
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from topmast import options

app = Typer()

FINE_TUNING_STEPS = 1000


@app.command()
def train(
    structures: Annotated[
        Path, Argument(metavar="STRUCTURES", help="A folder of PDB or mmCIF files, or of shards.")
    ],
    out: Annotated[
        Path, Option("--out", "-o", metavar="DIR", help="For weights; a run found here resumes.")
    ],
    pairs: Annotated[
        Path | None,
        Option(metavar="DIR", help="Real maps to mix in: a subfolder for each map and its model."),
    ] = None,
    fine_tune: Annotated[
        bool | None,
        Option(
            "--fine-tune/--from-scratch",
            help="Default: the shipped weights are fine-tuned if there are --pairs.",
        ),
    ] = None,
    network: Annotated[
        Literal["both", "grid", "residue", "nucleotide"],
        Option(help="What to train; both means the two for protein."),
    ] = "both",
    steps: Annotated[
        int | None, Option(min=1, help="Default: 1,000 to fine-tune, else as shipped.")
    ] = None,
    minutes: Annotated[
        float | None, Option(min=0, help="Save and stop after this long on each network.")
    ] = None,
    within: Annotated[
        float | None,
        Option(min=0.01, metavar="MINUTES", help="Take fewer steps if need be, to finish in time."),
    ] = None,
    batch_scale: Annotated[int, Option(min=1, help="Multiplies the batch, to fill a GPU.")] = 1,
    seed: Annotated[int, Option(min=0, help="The same input and seed give the same weights.")] = 0,
    threads: options.Threads = None,
) -> None:
    """Train the detector's networks on maps simulated from known structures, and on real ones."""
    from topmast_core.execution.threads import limit_threads, thread_count

    limit_threads(threads)
    from topmast.display import showing_progress
    from topmast_detector.device import choose_device, describe
    from topmast_detector.training.corpus import read_corpus
    from topmast_detector.training.loop import RECIPES, Run, train
    from topmast_detector.weights_io import SHIPPED
    from topmast_orchestrator.events import Event

    device, corpus = choose_device(), read_corpus(structures)
    if pairs:
        from topmast_detector.training.real_maps import read_pairs  # only this needs mrcfile

        corpus += read_pairs(pairs)
    start = SHIPPED if (bool(pairs) if fine_tune is None else fine_tune) else None
    workers = thread_count() - 1 if device.type == "cuda" else 0
    print(f"Training on {describe(device)}, from {len(corpus):,} structures.")
    with showing_progress() as observe:
        for name in ["grid", "residue"] if network == "both" else [network]:
            total = steps or (FINE_TUNING_STEPS if start else RECIPES[name].steps)
            run = Run(name, out, total, seed, batch_scale, workers, minutes, start, within)
            for status in train(run, corpus, device):
                observe(Event("progress", name, f"train.{name}", fraction=status.step / total))
                if status.held_out:
                    figures = ", ".join(f"{k} {v:.3f}" for k, v in status.held_out.items())
                    print(f"{name}, step {status.step} of {total}, held out: {figures}", flush=True)
    for shipped in SHIPPED.glob("*.safetensors"):  # a build needs all, even if one was trained
        if not (out / shipped.name).exists():
            shutil.copyfile(shipped, out / shipped.name)
    print(f"Weights: {out}")
