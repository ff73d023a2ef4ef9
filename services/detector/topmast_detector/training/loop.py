"""The training loop: seeded, resumable, and the same for every network.

Each batch is a function of the seed and the step alone, so an interrupted run continues exactly
as it would have, and any number of workers can simulate ahead.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from torch.utils.data import DataLoader, Dataset

from topmast_core.errors import InputError
from topmast_core.execution.threads import thread_count
from topmast_core.files.atomic import atomic_path
from topmast_detector.device import fastest_dtype
from topmast_detector.grid_network import GridNetwork
from topmast_detector.nucleotide_network import NucleotideNetwork
from topmast_detector.residue_network import ResidueNetwork
from topmast_detector.training import grid_task, nucleotide_task, residue_task
from topmast_detector.training.entry import Entry
from topmast_detector.training.muon import Muon
from topmast_detector.weights_io import load_weights, save_weights

CHECKPOINT_FORMAT = 1
WARM_UP_STEPS = 100
FALLING_SHARE = 0.45  # of the steps; before them the rate is constant, so a run can be extended
AVERAGE_EVERY = 10  # steps
CHECKPOINT_EVERY = 500  # steps
HELD_OUT_BATCHES = 8
FINE_TUNING_RATES = 0.2, 0.6  # of the recipe's; a longer run has time to settle from a higher one
REAL_SHARE = 0.4  # of the crops, if there are real maps


def _with_protein(corpus: list[Entry]) -> list[Entry]:
    if usable := [entry for entry in corpus if len(entry.codes)]:
        return usable
    raise InputError("No structure has protein in it. For RNA and DNA, use --network nucleotide.")


@dataclass(frozen=True)
class Recipe:
    network: Callable[[], Any]
    make_batch: Callable[[list[Entry], np.random.Generator, int], Any]
    measure: Callable[[Any, Any, torch.dtype], dict[str, Tensor]]
    rate: float
    steps: int  # of the shipped weights
    # The entries that it can learn from, and the file that lists those of a run.
    usable: Callable[[list[Entry]], list[Entry]] = _with_protein
    ids_file: str = "training_ids.txt"
    uses: int = 1  # steps over which a batch is spread; its scenes take turns


RECIPES = {
    "grid": Recipe(GridNetwork, grid_task.make_batch, grid_task.measure, 1.2e-3, 24_000),
    "residue": Recipe(ResidueNetwork, residue_task.make_batch, residue_task.measure, 2e-3, 19_450),
    "nucleotide": Recipe(
        NucleotideNetwork,
        nucleotide_task.make_batch,
        nucleotide_task.measure,
        4e-3,
        4_500,
        nucleotide_task.usable,
        "nucleotide_training_ids.txt",
        nucleotide_task.USES,
    ),
}


@dataclass(frozen=True)
class Run:
    network: str  # a key of RECIPES
    folder: Path
    steps: int
    seed: int = 0
    batch_scale: int = 1  # a GPU needs larger batches to be busy
    workers: int = 0  # processes that simulate ahead
    minutes: float | None = None  # after which the run saves itself and stops
    start: Path | None = None  # a folder of weights to fine-tune
    within: float | None = None  # minutes, over all sittings, by which the run is complete


@dataclass(frozen=True)
class Status:
    step: int
    seconds: float  # of training so far, over all sittings
    held_out: dict[str, float] | None  # at checkpoints


class _Batches(Dataset):
    def __init__(self, run: Run, entries: list[Entry]) -> None:
        self.run, self.entries = run, entries
        self._made: dict[int, Any] = {}

    def __getitem__(self, step: int) -> Any:
        uses = RECIPES[self.run.network].uses
        if uses == 1:
            return self._make(step)
        self._made = {s: self._made.get(s) or self._make(s) for s in range(step, step + uses)}
        return [scene for s, made in self._made.items() for scene in made[s - step :: uses]]

    def _make(self, step: int) -> Any:
        rng = np.random.default_rng([self.run.seed, step])
        return RECIPES[self.run.network].make_batch(self.entries, rng, self.run.batch_scale)


def _as_it_is(batch: Any) -> Any:
    return batch


def _optimisers(network: nn.Module, rate: float, dtype: torch.dtype) -> list[torch.optim.Optimizer]:
    """Muon for the hidden matrices; Adam for the heads and biases, which it does not suit."""
    hidden: list[nn.Parameter] = []
    rest: list[nn.Parameter] = []
    for name, parameter in network.named_parameters():
        (hidden if parameter.ndim == 2 and "head" not in name else rest).append(parameter)
    return [
        Muon(hidden, rate, dtype),
        torch.optim.AdamW(rest, rate, betas=(0.9, 0.98), weight_decay=0),
    ]


def _share_left(run: Run, step: int, seconds: float) -> float:
    """Of the run's steps, or of its time if that is running out sooner."""
    return min(1 - step / run.steps, 1 - seconds / (60 * run.within) if run.within else 1)


def _rate_share(step: int, left: float) -> float:
    return min((step + 1) / WARM_UP_STEPS, 1, max(left, 0) / FALLING_SHARE)


def _mixed(entries: list[Entry]) -> list[Entry]:
    """With the few real maps repeated until they make up their share."""
    real = [entry for entry in entries if entry.density is not None]
    wanted = (len(entries) - len(real)) * REAL_SHARE / (1 - REAL_SHARE)
    return entries + real * int(wanted / max(len(real), 1))


def train(run: Run, corpus: list[Entry], device: torch.device) -> Iterator[Status]:
    """Train one network, leaving its weights and a checkpoint in the run's folder."""
    recipe, dtype = RECIPES[run.network], fastest_dtype(device)
    corpus = recipe.usable(corpus)
    training = [entry for entry in corpus if not entry.held_out]
    held_out = [entry for entry in corpus if entry.held_out]
    if not held_out or not training:  # a handful of files may all fall on one side
        training, held_out = corpus[1:], corpus[:1]
    if not training:
        raise InputError("Training needs at least two structures, since one is held out.")
    torch.set_num_threads(max(thread_count() - run.workers, 1))
    torch.manual_seed(run.seed)
    network, rate = recipe.network(), recipe.rate
    if run.start:
        load_weights(network, run.start / f"{run.network}.safetensors")
        rate *= float(np.clip(run.steps / recipe.steps, *FINE_TUNING_RATES))
    network.to(device, torch.float32)
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.95))
    optimisers = _optimisers(network, rate, dtype)
    stateful: list[Any] = [network, average, *optimisers]

    def measure(which: nn.Module, batch: Any) -> dict[str, Tensor]:
        with torch.autocast(device.type, dtype, dtype != torch.float32):
            return recipe.measure(which, batch, dtype)

    checkpoint = run.folder / f"{run.network}.checkpoint"
    first, seconds = 0, 0.0
    if checkpoint.exists():
        saved = torch.load(checkpoint, device, weights_only=True)
        if (saved["format"], saved["seed"]) != (CHECKPOINT_FORMAT, run.seed):
            raise InputError(f"{checkpoint} belongs to another run, with seed {saved['seed']}.")
        first, seconds = saved["step"], saved["seconds"]
        for part, state in zip(stateful, saved["states"], strict=True):
            part.load_state_dict(state)
    run.folder.mkdir(parents=True, exist_ok=True)
    (run.folder / recipe.ids_file).write_text("".join(f"{e.name}\n" for e in training))

    exams = [
        recipe.make_batch(held_out, np.random.default_rng(i), 1) for i in range(HELD_OUT_BATCHES)
    ]
    steps = range(first, run.steps if _share_left(run, first, seconds) > 0 else first)
    batches = DataLoader(
        _Batches(run, _mixed(training)),
        None,
        sampler=steps,
        num_workers=run.workers,
        collate_fn=_as_it_is,
    )
    started = time.monotonic()
    for step, batch in zip(steps, batches, strict=True):
        measure(network, batch)["loss"].backward()
        nn.utils.clip_grad_norm_(network.parameters(), 3.0)
        left = _share_left(run, step, seconds + time.monotonic() - started)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * _rate_share(step, left)
            optimiser.step()
            optimiser.zero_grad()
        done, sitting = step + 1, time.monotonic() - started
        if step % AVERAGE_EVERY == 0:
            average.update_parameters(network)
        out_of_time = run.minutes is not None and sitting > 60 * run.minutes
        complete = _share_left(run, done, seconds + sitting) <= 0
        if done % CHECKPOINT_EVERY and not (complete or out_of_time):
            yield Status(done, seconds + sitting, None)
            continue

        # The running average stands in for the falling rate until the run is complete.
        best = network if complete else average.module
        with torch.no_grad():
            results = [measure(best, exam) for exam in exams]
        figures = {k: float(torch.stack([r[k] for r in results]).nanmean()) for k in results[0]}
        facts = {"step": done, "seed": run.seed, "seconds": seconds + sitting}
        with atomic_path(checkpoint) as scratch:
            states = [part.state_dict() for part in stateful]
            torch.save({"format": CHECKPOINT_FORMAT, **facts, "states": states}, scratch)
        save_weights(best, run.folder / f"{run.network}.safetensors", facts | figures)
        yield Status(done, seconds + sitting, figures)
        if complete or out_of_time:
            return
