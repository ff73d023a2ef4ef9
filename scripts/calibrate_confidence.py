"""Fit the coefficients behind a residue's confidence, on builds of simulated maps.

    python scripts/calibrate_confidence.py STRUCTURES [--nucleic] [--maps N]

STRUCTURES is as for `topmast train`; only the entries that training holds out are used. Run this
again after changing the weights or the tracer. The shipped fit for nucleotides used 36 maps.
"""

import argparse
import dataclasses
import json
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from scipy import optimize, special

from topmast_core.chemistry.polymer import NUCLEIC_ACID, PROTEIN, Polymer
from topmast_core.errors import NothingBuiltError
from topmast_core.files.source_file import SourceFile
from topmast_core.settings import Settings
from topmast_core.structure.model import Model
from topmast_core.tracing.readings import Readings
from topmast_detector.training.corpus import read_corpus
from topmast_detector.training.entry import Entry
from topmast_detector.training.whole_maps import (
    model_of,
    nucleic_model_of,
    simulate_map,
    write_case,
)
from topmast_orchestrator.local import run_here
from topmast_scorer.confidence import COEFFICIENTS, evidence_of
from topmast_scorer.evaluation import pair_up
from topmast_scorer.placing import model_in_map

SHARP, POOR = (2.6, 3.8), (3.8, 5.6)  # Å; one map in five is sharp, as those give few mistakes
IDENTITIES = (0.35, 0.9)  # of the relatives whose sequences are given
LARGEST_ENTRY = 300  # residues
NUCLEOTIDES = (20, 160)  # in an entry, at least and at most
PENALTY = 20.0  # on the squared coefficients: neighbouring residues are far from independent
Observations = dict[str, np.ndarray]


def builds(entry: Entry, truth: Model, seed: int) -> Iterator[tuple[Model, Readings]]:
    """From the true sequences, and for two maps in three from shuffled or a relative's too."""
    rng = np.random.default_rng([7, seed])
    resolution = rng.uniform(*(POOR if seed % 5 else SHARP))
    true, identity = [p.letters for p in truth.entities], rng.uniform(*IDENTITIES)
    alphabet = list(truth.polymer.letters)
    others = [
        "".join(x if rng.random() < identity else rng.choice(alphabet) for x in letters)
        if seed % 3
        else "".join(rng.permutation(list(letters)))
        for letters in true
    ]
    with tempfile.TemporaryDirectory() as scratch, suppress(NothingBuiltError):
        folder = Path(scratch)
        write_case(entry, simulate_map(entry, resolution, seed, moving=seed % 2 == 1), folder)
        for sequences in [true, others][: 1 + (seed % 3 < 2)]:
            records = (f">{truth.polymer_name}\n{letters}\n" for letters in sequences)
            (folder / "given.fasta").write_text("".join(records))
            yield build(folder / "map.mrc", folder / "given.fasta", truth.polymer)


def build(map: Path, fasta: Path, polymer: Polymer) -> tuple[Model, Readings]:
    """The last model that still has all the names which the search gave it."""
    records, files = {}, {"map": SourceFile.at(map), "sequences": SourceFile.at(fasta)}
    with suppress(NothingBuiltError):  # a model that is put down to chance teaches the most
        run_here("build", files, Settings(hand="keep"), lambda event: None, records.__setitem__)
    branch = "" if polymer is PROTEIN else "nucleic/"
    for label in ("mended", "traced"):
        if readings := records.get(f"{branch}read/{label}"):
            return model_in_map(records[f"{branch}refine/{label}"], records["load_map"]), readings
    raise NothingBuiltError


def observe(model: Model, readings: Readings, truth: Model) -> Observations:
    """For each built residue: its evidence, whether it is named, and whether it is right."""
    ours, theirs = pair_up(model, truth)
    rows, (evidence, check) = np.arange(len(model.codes)), evidence_of(model, readings)
    return evidence | {
        "named": model.codes != model.polymer.unknown,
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


def write_coefficients(seen: list[Observations], polymer: Polymer) -> None:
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
    by_polymer = json.loads(COEFFICIENTS.read_text()) | {polymer.name: named_weights}
    COEFFICIENTS.write_text(json.dumps(by_polymer, indent=1) + "\n")
    print(f"Fitted on {len(evidence):,} residues of {len(seen)} builds.")


def _nucleic_acid_of(entry: Entry) -> Entry:
    """Its protein would only take time."""
    empty = {name: getattr(entry, name)[:0] for name in ("codes", "chain", "atoms", "b_factors")}
    return dataclasses.replace(entry, **empty)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("structures", type=Path)
    parser.add_argument("--nucleic", action="store_true", help="for RNA and DNA, not protein")
    parser.add_argument("--maps", type=int, default=52)
    arguments = parser.parse_args()
    entries = [entry for entry in read_corpus(arguments.structures) if entry.held_out]
    if arguments.nucleic:
        fewest, most = NUCLEOTIDES
        entries = [_nucleic_acid_of(e) for e in entries if fewest <= len(e.nucleotides) <= most]
    entries, seen = [entry for entry in entries if len(entry.codes) <= LARGEST_ENTRY], []
    for seed in range(arguments.maps):
        entry = entries[seed % len(entries)]
        truth = (nucleic_model_of if arguments.nucleic else model_of)(entry)
        for model, readings in builds(entry, truth, seed):
            seen.append(observe(model, readings, truth))
            print(f"{entry.name}: {seen[-1]['right'].mean():.2f} right", flush=True)
    write_coefficients(seen, NUCLEIC_ACID if arguments.nucleic else PROTEIN)


if __name__ == "__main__":
    main()
