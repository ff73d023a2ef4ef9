"""Fit the coefficients behind a residue's confidence, on builds of simulated maps.

    python scripts/calibrate_confidence.py STRUCTURES [--maps N]

STRUCTURES is as for `topmast train`; only the entries that training holds out are used. Run this
again after changing the weights or the tracer.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
from scipy import optimize, special

from topmast_core.amino_acids import UNKNOWN
from topmast_core.errors import NothingBuiltError
from topmast_core.settings import Settings
from topmast_core.source_file import SourceFile
from topmast_detector.training.corpus import Entry, read_corpus
from topmast_detector.training.whole_maps import model_of, simulate_map, write_case
from topmast_orchestrator.local import run_here
from topmast_scorer.confidence import COEFFICIENTS, evidence_of
from topmast_scorer.evaluation import pair_up
from topmast_scorer.placing import model_in_map

RESOLUTIONS = (3.6, 5.4)  # Å; sharper maps give too few mistakes to learn from
LARGEST_ENTRY = 330  # residues
PENALTY = 20.0  # on the squared coefficients: neighbouring residues are far from independent


def observe(entry: Entry, resolution: float, seed: int) -> dict[str, np.ndarray]:
    """For each built residue: its evidence, whether it is named, and whether it is right."""
    records = {}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_case(entry, simulate_map(entry, resolution, seed, moving=seed % 2 == 1), folder)
        files = {"map": folder / "map.mrc", "sequences": folder / "sequence.fasta"}
        files = {role: SourceFile.at(path) for role, path in files.items()}
        settings = Settings(effort="fast", hand="keep")
        run_here("build", files, settings, lambda event: None, keep=records.__setitem__)
    model, truth = model_in_map(records["refine/traced"], records["load_map"]), model_of(entry)
    ours, theirs = pair_up(model, truth)
    rows = np.arange(len(model.codes))
    return evidence_of(model, records["read/traced"]) | {
        "named": model.codes != UNKNOWN,
        "backbone": np.isin(rows, ours),
        "residue": np.isin(rows, ours[model.codes[ours] == truth.codes[theirs]]),
    }


def fit(evidence: np.ndarray, outcome: np.ndarray) -> np.ndarray:
    """Logistic regression on (residues, features), of which the first is the constant."""
    mean, spread = evidence[:, 1:].mean(axis=0), evidence[:, 1:].std(axis=0)
    standard = np.column_stack([evidence[:, 0], (evidence[:, 1:] - mean) / spread])
    penalty = PENALTY * (np.arange(evidence.shape[1]) > 0)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = standard @ weights
        value = (np.logaddexp(0, logits) - outcome * logits).sum() + penalty @ weights**2 / 2
        return value, (special.expit(logits) - outcome) @ standard + penalty * weights

    # Left free, a weight can turn negative to suit the sample, and reward a fault elsewhere.
    bounds = [(None, None)] + [(0, None)] * (len(penalty) - 1)
    weights = optimize.minimize(loss, np.zeros(len(penalty)), jac=True, bounds=bounds).x
    return np.append(weights[0] - (weights[1:] / spread) @ mean, weights[1:] / spread)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("structures", type=Path)
    parser.add_argument("--maps", type=int, default=80)
    arguments = parser.parse_args()
    corpus = read_corpus(arguments.structures)
    entries = [entry for entry in corpus if entry.held_out and len(entry.codes) <= LARGEST_ENTRY]
    seen = []
    for seed, resolution in enumerate(
        np.random.default_rng(0).uniform(*RESOLUTIONS, arguments.maps)
    ):
        entry = entries[seed % len(entries)]
        try:
            seen.append(observe(entry, resolution, seed))
        except NothingBuiltError:
            continue
        print(
            f"{entry.name} at {resolution:.1f} Å: {seen[-1]['residue'].mean():.2f} right",
            flush=True,
        )

    columns = {name: np.concatenate([each[name] for each in seen]) for name in seen[0]}
    named = columns.pop("named")
    outcomes = {
        "residue": (columns.pop("residue"), named),
        "backbone": (columns.pop("backbone"), ...),
    }
    evidence = np.column_stack(list(columns.values()))
    fitted = {
        what: dict(zip(columns, fit(evidence[rows], outcome[rows]).round(3).tolist(), strict=True))
        for what, (outcome, rows) in outcomes.items()
    }
    COEFFICIENTS.write_text(json.dumps(fitted, indent=1) + "\n")
    print(f"Fitted on {len(evidence):,} residues of {len(seen)} maps.")


if __name__ == "__main__":
    main()
