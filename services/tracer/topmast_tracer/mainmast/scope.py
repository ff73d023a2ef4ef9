"""What MAINMAST can be asked: one chain, in a map that is cut out around it."""

from topmast_core.errors import InputError
from topmast_core.sequences.entities import PolymerEntity, Sequences
from topmast_core.stage import give_notice

LONGEST_SEQUENCE = 5000  # residues; threading holds a score for each at every place on the path
# The residues that a map has room for, over those of the sequence. The estimate is rough.
CROWDED, OVERFULL = 1.5, 2.5


def one_protein(sequences: Sequences, *, other_options: list[str]) -> PolymerEntity:
    """The protein to trace. `other_options` are those given that only the default method has."""
    if other_options:
        raise InputError(
            f"MAINMAST cannot use {' or '.join(other_options)}; the default method can."
        )
    if not sequences.entities:
        raise InputError(
            "MAINMAST needs a FASTA file with a protein; the default method builds without one."
        )
    if len(sequences.entities) > 1:
        raise InputError(
            f"MAINMAST traces one chain, but the FASTA has {len(sequences.entities)} different "
            "proteins; use the default method, or give one and select its region with --mask."
        )
    if len(sequences.entities[0].letters) > LONGEST_SEQUENCE:
        raise InputError(
            f"MAINMAST threads up to {LONGEST_SEQUENCE:,} residues; give the part of the sequence "
            "that is in the map, or use the default method."
        )
    return sequences.entities[0]


def check_room(room: float, protein: PolymerEntity) -> None:
    """Speak up if the map has `room` for many more residues than the protein has."""
    length = len(protein.letters)
    message = (
        f"The map has density for about {round(room, -1):,.0f} residues and the sequence has "
        f"{length:,}, but MAINMAST traces one chain; use the default method, or select the chain "
        "with --mask."
    )
    if room > OVERFULL * length:
        raise InputError(message)
    if room > CROWDED * length:
        give_notice(message)
