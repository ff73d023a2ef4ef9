"""Deciding which of a database's proteins are in the map."""

from collections import defaultdict

import numpy as np

from topmast_assembler.database import Database
from topmast_assembler.profile_search import Match, search
from topmast_core.algorithms.grouping import groups
from topmast_core.chemistry.amino_acids import UNKNOWN
from topmast_core.files.source_file import OutputFile, OutputFiles
from topmast_core.record import Record
from topmast_core.results.hits import HITS_FILE, Hit, Hits
from topmast_core.sequences.entities import PolymerEntity, Sequences
from topmast_core.stage import give_notice
from topmast_core.structure.model import Model
from topmast_core.tracing.evidence import letter_evidence
from topmast_core.tracing.readings import Readings

SHORTEST_TRACE = 12  # residues; fewer cannot be significant
ACCEPTED_E_VALUE = 1e-3  # over all of a map's traces together
LEAST_AGREEMENT = 0.3  # a distant relative can be significant, but agrees less
LEAST_GAIN = 12.0  # bits over the proteins accepted before, so that isoforms are not all taken
LISTED = 5  # hits for each trace


class Search(Record):
    sequences: Sequences  # those that were given, then those that were found
    hits: Hits


def no_model() -> Model:
    return Model.empty()


def search_database(
    database: Database, given: Sequences, traced: Model, readings: Readings
) -> Search:
    """`traced` has chains that were traced blind, and `readings` are of its residues."""
    names = dict(zip(database.sequences, database.names, strict=True))
    own = {protein.letters: protein.name for protein in given.entities}
    letters, names = list(own | names), names | own
    evidence = letter_evidence(readings)[:, :UNKNOWN]
    traces = [evidence[rows] for rows in groups(traced.chain) if len(rows) >= SHORTEST_TRACE]
    matches = search(traces, letters)
    found = _choose(matches, [len(trace) for trace in traces], len(own))
    for protein, best in found.items():
        give_notice(f"Found in the database, E = {best.e_value:.1g}: {names[letters[protein]]}")
    if not found:
        give_notice(f"No {'further ' if own else ''}protein of the database is clearly in the map.")
    hits = [
        Hit(
            trace=match.trace + 1,
            trace_residues=len(traces[match.trace]),
            rank=rank,
            name=names[letters[match.protein]],
            first=match.span[0],
            last=match.span[1],
            bits=round(match.bits, 1),
            e_value=float(f"{match.e_value:.2g}"),
            agreement=round(match.agreement, 2),
            accepted=match.protein in found or match.protein < len(own),
        )
        for ranked in matches
        for rank, match in enumerate(ranked, 1)
        if rank <= LISTED or match.protein in found
    ]
    added = (PolymerEntity(name=names[letters[index]], letters=letters[index]) for index in found)
    return Search(
        sequences=Sequences(entities=(*given.entities, *added)),
        hits=Hits(proteins_searched=len(letters), traces=len(traces), hits=hits),
    )


def _choose(matches: list[list[Match]], lengths: list[int], given: int) -> dict[int, Match]:
    """The further proteins that explain the traces, each with its best match.

    They are taken greedily, after the first `given`. A trace may run from one protein into
    another, so what is explained is kept by residue.
    """
    credible: dict[int, list[Match]] = defaultdict(list)
    for match in (match for ranked in matches for match in ranked):
        if match.e_value * len(lengths) <= ACCEPTED_E_VALUE and match.agreement >= LEAST_AGREEMENT:
            credible[match.protein].append(match)
    explained = [np.zeros(length) for length in lengths]  # bits

    def gains(protein: int) -> list[float]:
        return [max(m.bits - explained[m.trace][m.rows].sum(), 0) for m in credible[protein]]

    found = {}
    while useful := [p for p in credible if p < given or max(gains(p)) >= LEAST_GAIN]:
        best = max(useful, key=lambda protein: (protein < given, sum(gains(protein)), -protein))
        taken = credible.pop(best)
        for match in taken:
            bits = explained[match.trace][match.rows]
            np.maximum(bits, match.bits / len(bits), out=bits)
        if best >= given:
            found[best] = min(taken, key=lambda match: match.e_value)
    return found


def proteins_found(search: Search) -> Sequences:
    return search.sequences


def hits_file(search: Search) -> OutputFiles:
    return OutputFiles(files=(OutputFile.of_text(HITS_FILE, search.hits.model_dump_json() + "\n"),))
