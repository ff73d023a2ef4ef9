"""A polymer as data: all that tracing, assembling and refining need to know of a kind of chain.

A residue is located by its anchor atom, and turned by the frame atoms on either side of that.
A fourth atom is traced with those three, and the side chain or base grows from a fifth, the stem.
These five fill the same slots in every polymer. Chains run N to C, or 5′ to 3′.
"""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from topmast_core.algorithms.geometry import CA_STEP, IDEAL_BACKBONE, IDEAL_CB
from topmast_core.chemistry import amino_acids
from topmast_core.record import Record

FRAME, ANCHOR, FOURTH, TRACED, STEM = slice(0, 3), 1, 3, slice(0, 4), 4  # slots

PolymerName = Literal["protein", "nucleic acid"]


@dataclass(frozen=True)
class Spacing:
    """Distances between anchors, in Å."""

    step: float  # from one residue to the next, as a rule
    step_spread: float  # by which real steps differ from that
    step_tolerance: float  # by which a step may, between residues that were placed separately
    longest_link: float  # between candidates of which one may yet follow the other
    clash: float  # two that are closer cannot both be real
    clearance: float  # from what is built, for a further residue to be looked for
    atom_clearance: float  # likewise, from any atom of a model that is kept
    reach: float  # for each step, which no chain exceeds however roughly it is traced
    extended_step: float  # for each step of a stretched chain
    gap_reach: float  # for each step across a short gap, and for one more
    coil: float  # a folded chain strays this far, times about the root of its steps
    extent: float  # between two residues of a molecule that nothing else relates
    contact: float  # within which a residue has some 15 others


@dataclass(frozen=True)
class Weights:
    """How evidence is weighed. Rewards and costs are log odds."""

    residue_reward: float  # for a residue whose frame is certain, before its letter is considered
    letter_temper: float  # on real maps the network is surer of a letter than it should be
    letter_doubt: float  # the chance that a residue looks like any other, as modified ones do
    break_cost: float  # for starting a fragment: about the log of the registers to pick from
    molecule_cost: float  # for believing in one more molecule
    bending: float  # the share of what frames and links lose that counts against a sequence
    shortest_fragment: int  # residues whose letters can suggest a register
    register_reach: int  # residues on each side whose letters vouch for a register


@dataclass(frozen=True, eq=False)
class Polymer:
    """Tables are by code: a letter's place in `letters`, with one more row for the unknown."""

    name: PolymerName
    letters: str
    unknown_letter: str
    synonyms: dict[str, str]  # letters that are read as others
    frequencies: np.ndarray  # (letters,) in nature
    flexible: str  # letters whose side chain is often absent from the density
    components: tuple[str, ...]  # names in the chemical component dictionary
    deoxy_components: tuple[str, ...]  # the same, in an entity that is `deoxy`
    atom_names: tuple[tuple[str, ...], ...]  # by slot; empty where the component lacks the atom
    link_atoms: tuple[str, str]  # of a residue and of the next, which are bonded
    ideal_frame: np.ndarray  # (3, 3) Å, the frame atoms in their own frame
    ideal_stem: np.ndarray  # (3,) Å, in that frame
    fourth_tether: tuple[int, float]  # a slot, and the Å from it at which the fourth atom lies
    spacing: Spacing
    weights: Weights

    @property
    def unknown(self) -> int:
        """The code of `unknown_letter`, and of every other rare letter."""
        return len(self.letters)

    @property
    def slots(self) -> int:
        return max(map(len, self.atom_names))

    def encode(self, letters: str) -> np.ndarray:
        """(length,) uint8 codes of an upper-case sequence."""
        code_of = {letter: code for code, letter in enumerate(self.letters)}
        code_of |= {synonym: code_of[letter] for synonym, letter in self.synonyms.items()}
        unknown = self.unknown
        return np.array([code_of.get(letter, unknown) for letter in letters], np.uint8)

    def spell(self, codes: np.ndarray) -> str:
        """The letters of (length,) codes."""
        alphabet = self.letters + self.unknown_letter
        return "".join(alphabet[code] for code in codes)


PROTEIN = Polymer(
    name="protein",
    letters=amino_acids.LETTERS,
    unknown_letter="X",
    synonyms={},
    frequencies=amino_acids.FREQUENCIES,
    flexible="DEKMNQR",
    components=amino_acids.NAMES,
    deoxy_components=(),
    atom_names=amino_acids.ATOM_NAMES,
    link_atoms=("C", "N"),
    ideal_frame=IDEAL_BACKBONE,
    ideal_stem=IDEAL_CB,
    fourth_tether=(amino_acids.C, 1.23),
    spacing=Spacing(
        step=CA_STEP,
        step_spread=0.4,
        step_tolerance=1.0,
        longest_link=5.5,
        clash=2.5,  # the paper's first conflict
        clearance=3.2,
        atom_clearance=2.2,  # the next Cα is 2.4 Å from the C of the last one
        reach=5.0,  # the paper's third conflict
        extended_step=3.3,
        gap_reach=3.0,
        coil=4.5,
        extent=40.0,
        contact=10.0,
    ),
    weights=Weights(
        residue_reward=0.6,
        letter_temper=0.75,
        letter_doubt=0.03,
        break_cost=9.0,
        molecule_cost=30.0,
        bending=1.0,
        shortest_fragment=5,
        register_reach=12,
    ),
)

_SUGAR_PHOSPHATE = "C3' C4' O4' P C1' C2' O3' C5' O5' OP1 OP2 O2'"
_BASES = (
    "N9 C8 N7 C5 C6 N6 N1 C2 N3 C4",
    "N1 C2 O2 N3 C4 N4 C5 C6",
    "N9 C8 N7 C5 C6 O6 N1 C2 N2 N3 C4",
    "N1 C2 O2 N3 C4 O4 C5 C6 C7",  # C7 is thymine's
    "",
)

# RNA and DNA alike. Lengths are from 30,000 nucleotides of the Protein Data Bank.
NUCLEIC_ACID = Polymer(
    name="nucleic acid",
    letters="ACGU",
    unknown_letter="N",
    synonyms={"T": "U"},
    frequencies=np.array([0.22, 0.26, 0.32, 0.20]),
    flexible="",
    components=("A", "C", "G", "U", "N"),
    deoxy_components=("DA", "DC", "DG", "DT", "DN"),
    atom_names=tuple(tuple(f"{_SUGAR_PHOSPHATE} {base}".split()) for base in _BASES),
    link_atoms=("O3'", "P"),
    ideal_frame=np.array([[-0.372, 1.473, 0.0], [0.0, 0.0, 0.0], [1.451, 0.0, 0.0]], np.float32),
    ideal_stem=np.array([1.928, 1.242, 0.478], np.float32),
    fourth_tether=(ANCHOR, 3.9),
    spacing=Spacing(
        step=6.1,
        step_spread=0.8,  # six torsions turn in a step: nine in ten are from 5.3 to 6.7 Å
        step_tolerance=1.7,  # one in a hundred is under 4.45 Å
        longest_link=8.5,  # one in a thousand is over 7.2 Å
        clash=3.2,  # packed sugars come within 3.5 Å, which is less than a step
        clearance=4.0,
        atom_clearance=2.7,  # a C4′ is 2.9 Å or more from the next P
        reach=7.5,
        extended_step=5.5,
        gap_reach=4.8,
        coil=9.0,
        extent=80.0,
        contact=16.0,  # which takes in the partner of a base pair
    ),
    # A base often shows only as purine or pyrimidine, which is worth 0.7 at best, where a side
    # chain is worth up to 4, so a register takes about twice the residues. Links are less sure
    # than protein's, and the reward makes up for what they lose.
    weights=Weights(
        residue_reward=1.3,
        letter_temper=1.0,
        letter_doubt=0.05,
        break_cost=6.0,
        molecule_cost=10.0,  # a primer or a guide has some 20 nucleotides
        bending=0.4,
        shortest_fragment=8,
        register_reach=24,
    ),
)

POLYMERS = {polymer.name: polymer for polymer in (PROTEIN, NUCLEIC_ACID)}


class OfPolymer(Record):
    """A record whose residues are all of one polymer."""

    polymer_name: PolymerName = "protein"

    @property
    def polymer(self) -> Polymer:
        return POLYMERS[self.polymer_name]

    def join(self, axis: str, *others: Self) -> Self:
        if any(other.polymer_name != self.polymer_name for other in others):
            raise ValueError("residues of different polymers cannot be joined")
        return super().join(axis, *others)
