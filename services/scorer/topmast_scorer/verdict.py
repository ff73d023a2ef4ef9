"""How far a whole model can be trusted, in a word."""

import numpy as np

from topmast_core.results.result import Completeness, SequenceMatch, Verdict
from topmast_scorer.confidence import is_given
from topmast_scorer.scores import ScoredModel

RELIABLE = 0.9  # the mean confidence of all that is built
UNRELIABLE = 0.5  # that of the names; a margin over 0.4, since it is only an estimate
# A reliable model leaves out little of its map, and less still if much of the sequences is missing.
LEAST_DENSITY, MOST_OF_SEQUENCES, MOST_OF_DENSITY = 0.6, 0.75, 0.8


def sequence_match(scored: ScoredModel) -> SequenceMatch | None:
    """None if no sequence was given, or no network has read the model."""
    model, check = scored.model, scored.sequence
    if not check or not any(entity.given for entity in model.entities):
        return None
    given = is_given(model)
    if (
        not given.any() and (model.codes != model.polymer.unknown).any()
    ):  # guesses, after a refutation
        return "mismatch"
    confirmed = given & check.confirmed
    if not confirmed.any():
        return "unconfirmed"
    return "match" if np.isnan(check.identity[confirmed]).all() else "relative"


def verdict(scored: ScoredModel, share: Completeness) -> Verdict:
    names = scored.confidence[scored.model.codes != scored.model.polymer.unknown]
    if not len(names) or names.mean() < UNRELIABLE:
        return "unreliable"
    much_missing = share.sequences is not None and share.sequences < MOST_OF_SEQUENCES
    whole = share.density >= (MOST_OF_DENSITY if much_missing else LEAST_DENSITY)
    own = sequence_match(scored) in ("match", None)
    return (
        "reliable" if whole and own and scored.confidence.mean() >= RELIABLE else "partly reliable"
    )
