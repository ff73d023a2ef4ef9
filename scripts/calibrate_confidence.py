"""Fit the coefficients behind a residue's confidence, on builds of simulated maps.

    python scripts/calibrate_confidence.py STRUCTURES [--maps N]

STRUCTURES is as for `topmast train`; only the entries that training holds out are used. Run this
again after changing the weights or the tracer.
"""

import argparse
import json
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from scipy import optimize, special

from topmast_core.chemistry.amino_acids import LETTERS, UNKNOWN
from topmast_core.chemistry.polymer import PROTEIN
from topmast_core.errors import NothingBuiltError
from topmast_core.files.source_file import SourceFile
from topmast_core.settings import Settings
from topmast_core.structure.model import Model
from topmast_core.tracing.readings import Readings
from topmast_detector.training.corpus import read_corpus
from topmast_detector.training.entry import Entry
from topmast_detector.training.whole_maps import model_of, simulate_map, write_case
from topmast_orchestrator.local import run_here
from topmast_scorer.confidence import COEFFICIENTS, evidence_of
from topmast_scorer.evaluation import pair_up
from topmast_scorer.placing import model_in_map

SHARP, POOR = (2.6, 3.8), (3.8, 5.6)  # Å; one map in five is sharp, as those give few mistakes
IDENTITIES = (0.35, 0.9)  # of the relatives whose sequences are given
LARGEST_ENTRY = 300  # residues
PENALTY = 20.0  # on the squared coefficients: neighbouring residues are far from independent
Observations = dict[str, np.ndarray]


def builds(entry: Entry, seed: int) -> Iterator[tuple[Model, Readings]]:
    """From the true sequences, and for two maps in three from shuffled or a relative's too."""
    rng = np.random.default_rng([7, seed])
    resolution = rng.uniform(*(POOR if seed % 5 else SHARP))
    true, identity = [p.letters for p in model_of(entry).entities], rng.uniform(*IDENTITIES)
    others = [
        "".join(x if rng.random() < identity else rng.choice(list(LETTERS)) for x in letters)
        if seed % 3
        else "".join(rng.permutation(list(letters)))
        for letters in true
    ]
    with tempfile.TemporaryDirectory() as scratch, suppress(NothingBuiltError):
        folder = Path(scratch)
        write_case(entry, simulate_map(entry, resolution, seed, moving=seed % 2 == 1), folder)
        for sequences in [true, others][: 1 + (seed % 3 < 2)]:
            (folder / "given.fasta").write_text("".join(f">p\n{s}\n" for s in sequences))
            yield build(folder / "map.mrc", folder / "given.fasta")


def build(map: Path, fasta: Path) -> tuple[Model, Readings]:
    """The last model that still has all the names which the search gave it."""
    records, files = {}, {"map": SourceFile.at(map), "sequences": SourceFile.at(fasta)}
    with suppress(NothingBuiltError):  # a model that is put down to chance teaches the most
        run_here("build", files, Settings(hand="keep"), lambda event: None, records.__setitem__)
    for label in ("mended", "traced"):
        if readings := records.get(f"read/{label}"):
            return model_in_map(records[f"refine/{label}"], records["load_map"]), readings
    raise NothingBuiltError


def observe(model: Model, readings: Readings, truth: Model) -> Observations:
    """For each built residue: its evidence, whether it is named, and whether it is right."""
    ours, theirs = pair_up(model, truth)
    rows, (evidence, check) = np.arange(len(model.codes)), evidence_of(model, readings)
    return evidence | {
        "named": model.codes != UNKNOWN,
        "same_letter": check.same_letter,
        "paired": np.isin(rows, ours),
        "right": np.isin(rows, ours[model.codes[ours] == truth.codes[theirs]]),
    }


def fit(evidence: np.ndarray, outcome: np.ndarray, ceiling: np.ndarray | float = 1.0) -> np.ndarray:
    """Logistic regression on (residues, features), of which the first is the constant.

    The chance of the outcome is the regression's times `ceiling`.
    """
    mean, spread = evidence[:, 1:].mean(axis=0), evidence[:, 1:].std(axis=0)
    standard = np.column_stack([evidence[:, 0], (evidence[:, 1:] - mean) / spread])
    penalty = PENALTY * (np.arange(evidence.shape[1]) > 0)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        own = special.expit(standard @ weights)
        chance = np.clip(own * ceiling, 1e-9, 1 - 1e-9)
        value = penalty @ weights**2 / 2 - np.log(np.where(outcome, chance, 1 - chance)).sum()
        slope = (1 - own) * (chance - outcome) / (1 - chance)
        return value, slope @ standard + penalty * weights

    # Left free, a weight can turn negative to suit the sample, and reward a fault elsewhere.
    bounds = [(None, None)] + [(0, None)] * (len(penalty) - 1)
    weights = optimize.minimize(loss, np.zeros(len(penalty)), jac=True, bounds=bounds).x
    return np.append(weights[0] - (weights[1:] / spread) @ mean, weights[1:] / spread)


def write_coefficients(seen: list[Observations]) -> None:
    columns = {name: np.concatenate([each[name] for each in seen]) for name in seen[0]}
    named, same_letter, paired, right = map(
        columns.pop, ("named", "same_letter", "paired", "right")
    )
    evidence = np.column_stack(list(columns.values()))
    fitted = {
        "in_place": fit(evidence[named], right[named], same_letter[named].astype(float)),
        "backbone": fit(evidence, paired),
    }
    named_weights = {
        what: dict(zip(columns, weights.round(3).tolist(), strict=True))
        for what, weights in fitted.items()
    }
    COEFFICIENTS.write_text(json.dumps({PROTEIN.name: named_weights}, indent=1) + "\n")
    print(f"Fitted on {len(evidence):,} residues of {len(seen)} builds.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("structures", type=Path)
    parser.add_argument("--maps", type=int, default=52)
    arguments = parser.parse_args()
    corpus = read_corpus(arguments.structures)
    entries = [entry for entry in corpus if entry.held_out and len(entry.codes) <= LARGEST_ENTRY]
    seen = []
    for seed in range(arguments.maps):
        entry = entries[seed % len(entries)]
        for model, readings in builds(entry, seed):
            seen.append(observe(model, readings, model_of(entry)))
            print(f"{entry.name}: {seen[-1]['right'].mean():.2f} right", flush=True)
    write_coefficients(seen)


if __name__ == "__main__":
    main()
