"""What users are told when the sequences that they gave are not quite the specimen's."""

from statistics import fmean

from topmast_core.results.result import BuildResult, ChainResult

MOST_LISTED = 8  # of chains, or of residues


def sequence_warnings(result: BuildResult) -> list[str]:
    if result.sequence_match == "mismatch":
        return [
            "THE FASTA DOES NOT MATCH THE MAP. The backbone is built as if none were given, with "
            "guessed amino acids; --database can search a proteome for the protein."
        ]
    if result.sequence_match == "unconfirmed":
        return [
            "THE MAP DOES NOT CONFIRM THE SEQUENCES. Either it is too poor to show them, or the "
            "FASTA does not match it."
        ]
    found = []
    for protein in result.molecules:
        if relatives := {chain.name: chain.identity for chain in protein.chains if chain.identity}:
            found.append(
                f"THE SEQUENCE OF CHAIN {_listed(list(relatives))} LOOKS LIKE A RELATIVE'S, with "
                f"an estimated identity of {fmean(relatives.values()):.0%} to the specimen's."
            )
    chains = [chain for protein in result.molecules for chain in protein.chains]
    if changes := [text for chain in chains if not chain.identity for text in _changes(chain)]:
        found.append(f"The density shows other residues than the FASTA: {_listed(changes)}.")
    return found


def _changes(chain: ChainResult) -> list[str]:
    return [f"{chain.name}:{each.given}{each.number}{each.seen}" for each in chain.changed]


def _listed(items: list[str]) -> str:
    more = len(items) - MOST_LISTED
    return ", ".join(items[:MOST_LISTED]) + (f" and {more} more" if more > 0 else "")
