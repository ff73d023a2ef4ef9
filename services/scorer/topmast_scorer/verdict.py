"""How far a whole model can be trusted, in a word."""

import numpy as np

from topmast_core.results.result import Completeness, SequenceMatch, Verdict
from topmast_scorer.confidence import is_given
from topmast_scorer.scores import ScoredModel

RELIABLE = 0.9  # the mean confidence of all that is built
UNRELIABLE = 0.5  # that of the names; a margin over 0.4, since it is only an estimate
# A reliable model leaves out little of its map, and less still if much of the sequences is missing.
LEAST_DENSITY, MOST_OF_SEQUENCES, MOST_OF_DENSITY = 0.6, 0.75, 0.8


def sequence_match(parts: list[ScoredModel]) -> SequenceMatch | None:
    """Of the first polymer that was given sequences; None if none was, or no network read it."""
    given = (part for part in parts if any(entity.given for entity in part.model.entities))
    if not (scored := next(given, None)) or not (check := scored.sequence):
        return None
    model, named = scored.model, is_given(scored.model)
    guessed = not named.any() and (model.codes != model.polymer.unknown).any()
    if guessed:  # which follows only from a refutation
        return "mismatch"
    if not (confirmed := named & check.confirmed).any():
        return "unconfirmed"
    return "match" if np.isnan(check.identity[confirmed]).all() else "relative"


def verdict(parts: list[ScoredModel], share: Completeness) -> Verdict:
    """`parts` are one for each polymer."""
    confidence = np.concatenate([part.confidence for part in parts])
    named = np.concatenate([part.model.codes != part.model.polymer.unknown for part in parts])
    if not named.any() or confidence[named].mean() < UNRELIABLE:
        return "unreliable"
    much_missing = share.sequences is not None and share.sequences < MOST_OF_SEQUENCES
    whole = share.density >= (MOST_OF_DENSITY if much_missing else LEAST_DENSITY)
    own = sequence_match(parts) in ("match", None)
    return "reliable" if whole and own and confidence.mean() >= RELIABLE else "partly reliable"
