"""Searching sequences with what the density says of each residue of a trace."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from pyhmmer import easel, plan7

from topmast_core.chemistry.amino_acids import FREQUENCIES, LETTERS
from topmast_core.execution.threads import map_in_threads
from topmast_core.stage import report_progress

REPORTED_E_VALUE = 1.0
# HMMER calibrates E-values only for a profile that it builds, so it is given an alignment with
# the trace's probabilities. With this many rows, its prior opens a gap once in 100 residues.
CALIBRATION_ROWS = 100
_AMINO = easel.Alphabet.amino()  # its order is that of LETTERS


@dataclass(frozen=True)
class Match:
    trace: int
    protein: int
    rows: slice  # the residues of the trace that are aligned
    span: tuple[int, int]  # the first and last of the protein's, from 1
    bits: float
    e_value: float
    agreement: float  # the bits, over those expected of the true sequence


def search(traces: Sequence[np.ndarray], sequences: Sequence[str]) -> list[list[Match]]:
    """For each trace's (residues, 20) log odds, its matches from the best down."""
    targets = easel.DigitalSequenceBlock(
        _AMINO, (_text(index, letters).digitize(_AMINO) for index, letters in enumerate(sequences))
    )

    def search_with(trace: int) -> list[Match]:
        report_progress(trace / len(traces))
        return sorted(_matches(trace, traces[trace], targets), key=lambda match: -match.bits)

    return map_in_threads(search_with, range(len(traces)))


def _matches(
    trace: int, log_odds: np.ndarray, targets: "easel.DigitalSequenceBlock[easel.AA]"
) -> Iterator[Match]:
    probabilities = np.exp(log_odds) * FREQUENCIES
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    information = (probabilities * np.log2(probabilities / FREQUENCIES)).sum(axis=1)
    pipeline = plan7.Pipeline(_AMINO, E=REPORTED_E_VALUE)
    for hit in pipeline.search_hmm(_profile(probabilities), targets).reported:
        # A hit's own score sums its domains, and would count a trace once for each repeat it fits.
        best = hit.best_domain
        aligned = best.alignment
        rows, span = (
            slice(aligned.hmm_from - 1, aligned.hmm_to),
            (aligned.target_from, aligned.target_to),
        )
        agreement = float(best.score / information[rows].sum())
        if best.i_evalue <= REPORTED_E_VALUE:
            yield Match(trace, int(hit.name), rows, span, best.score, best.i_evalue, agreement)


def _profile(probabilities: np.ndarray) -> plan7.HMM:
    quantiles = (np.arange(CALIBRATION_ROWS) + 0.5) / CALIBRATION_ROWS
    codes = (probabilities.cumsum(axis=1) < quantiles[:, None, None]).sum(axis=2)
    rows = [_text(n, "".join(row)) for n, row in enumerate(np.array(list(LETTERS))[codes])]
    builder = plan7.Builder(
        _AMINO, weighting="none", effective_number="none", prior_scheme="laplace"
    )
    alignment = easel.TextMSA(name="trace", sequences=rows).digitize(_AMINO)
    profile = builder.build_msa(alignment, plan7.Background(_AMINO))[0]
    np.asarray(profile.match_emissions)[1:] = probabilities  # type: ignore[attr-defined]
    profile.set_composition()
    return profile


def _text(index: int, letters: str) -> easel.TextSequence:
    return easel.TextSequence(name=str(index), sequence=letters)
