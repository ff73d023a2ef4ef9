"""How far each stretch of a chain can be trusted, and which are worth a look."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from enum import Enum
from itertools import groupby
from typing import NamedTuple

from topmast_core.chemistry.amino_acids import LETTERS, NAMES
from topmast_core.results.result import BuildResult, ChainResult, NucleicAcidResult, ProteinResult
from topmast_scorer.confidence import KEPT, NAMED

SHORTEST_DOUBT = 3  # residues; a shorter stretch is listed only if it is probably wrong
BRIDGED = 2  # confident residues between two doubtful stretches that are listed as one
GAP_WEIGHT = 0.5  # for each residue of a gap, against 1 for one that is certainly wrong
CHANGE_WEIGHT = 10.0  # of a letter that is not the specimen's: one residue, but a finding
LONGEST_WEIGHED_GAP = 10  # residues; a longer one is more likely disordered than overlooked
RESIDUE_NAMES = {letter: name.capitalize() for letter, name in zip(LETTERS, NAMES, strict=False)}


class Trust(Enum):
    """Each has a colour, which the page and the ChimeraX script share, and a meaning."""

    CONFIDENT = "#2166ac", "confident"
    BACKBONE = "#f0b429", "clear backbone, doubtful or guessed residue"
    DOUBTFUL = "#d6452f", "doubtful backbone"
    MISSING = "#d9dde3", "not built"

    def __init__(self, colour: str, meaning: str) -> None:
        self.key, self.colour, self.meaning = self.name.lower(), colour, meaning


class Stretch(NamedTuple):
    trust: Trust
    first: int
    last: int


@dataclass(frozen=True)
class Place:
    chain: str
    first: int
    last: int
    reason: str
    weight: float  # about how many residues could be put right there

    @property
    def residues(self) -> str:
        return f"{self.first}–{self.last}" if self.last > self.first else str(self.first)


def stretches(protein: ProteinResult, chain: ChainResult) -> list[Stretch]:
    """They cover the protein's sequence, in order."""
    trusts = {
        number: Trust.CONFIDENT if named >= NAMED and protein.given
        else Trust.BACKBONE if backbone >= KEPT
        else Trust.DOUBTFUL
        for number, named, backbone in zip(
            chain.numbers, chain.confidence, chain.backbone_confidence, strict=True
        )
    }  # fmt: skip
    positions = range(1, len(protein.sequence) + 1)
    runs = groupby(positions, lambda number: trusts.get(number, Trust.MISSING))
    numbered = [(trust, list(numbers)) for trust, numbers in runs]
    return [Stretch(trust, numbers[0], numbers[-1]) for trust, numbers in numbered]


def places_to_check(result: BuildResult) -> list[Place]:
    """The most worthwhile first."""
    places = []
    for protein in result.molecules:
        for chain in protein.chains:
            if result.sequenced and not protein.given:
                ends, weight = (chain.numbers[0], chain.numbers[-1]), sum(chain.backbone_confidence)
                places.append(Place(chain.name, *ends, "Matches none of the sequences", weight))
            else:
                own = stretches(protein, chain)
                places += [
                    *_gaps(chain, own),
                    *_doubts(protein, chain, own),
                    *_changes(protein, chain),
                ]
    return sorted(places, key=lambda place: -place.weight)


def _changes(molecule: ProteinResult, chain: ChainResult) -> list[Place]:
    def name(letter: str) -> str:
        is_base = isinstance(molecule, NucleicAcidResult)
        return letter if is_base else RESIDUE_NAMES.get(letter, letter)

    return [
        Place(
            chain.name, each.number, each.number,
            f"The sequence has {name(each.given)}, but the density shows {name(each.seen)}",
            CHANGE_WEIGHT,
        )
        for each in chain.changed
    ]  # fmt: skip


def _gaps(chain: ChainResult, own: list[Stretch]) -> list[Place]:
    """Each is shown by the built residues on either side."""
    gaps = [(s, s.last - s.first + 1) for s in own[1:-1] if s.trust is Trust.MISSING]
    return [
        Place(
            chain.name, gap.first - 1, gap.last + 1, f"Gap of {length} between these",
            GAP_WEIGHT * min(length, LONGEST_WEIGHED_GAP),
        )
        for gap, length in gaps
    ]  # fmt: skip


def _doubts(protein: ProteinResult, chain: ChainResult, own: list[Stretch]) -> list[Place]:
    # Where every amino acid is a guess, only the backbone is worth checking.
    suspect = (Trust.DOUBTFUL, Trust.BACKBONE) if protein.given else (Trust.DOUBTFUL,)
    chances = chain.confidence if protein.given else chain.backbone_confidence
    chance = dict(zip(chain.numbers, chances, strict=True))
    for each in chain.changed:  # listed on their own
        del chance[each.number]
    clusters: list[list[Stretch]] = []
    for stretch in (stretch for stretch in own if stretch.trust in suspect):
        if clusters and stretch.first - clusters[-1][-1].last <= BRIDGED + 1:
            clusters[-1].append(stretch)
        else:
            clusters.append([stretch])
    places = []
    for cluster in clusters:
        first, last = cluster[0].first, cluster[-1].last
        risks = [1 - chance[number] for number in range(first, last + 1) if number in chance]
        if len(risks) >= SHORTEST_DOUBT or max(risks, default=0) > 0.5:
            doubtful = sum(s.last - s.first + 1 for s in cluster if s.trust is Trust.DOUBTFUL)
            built = bisect_right(chain.numbers, last) - bisect_left(chain.numbers, first)
            reason = _reason(protein, chain, doubtful, built)
            places.append(Place(chain.name, first, last, reason, sum(risks)))
    return places


def _reason(protein: ProteinResult, chain: ChainResult, doubtful: int, built: int) -> str:
    """It agrees with the colours: `doubtful` of the `built` residues have a doubtful backbone."""
    if doubtful == built:
        return "Doubtful backbone"
    share = f"backbone at {doubtful} of {built} residues"
    if 2 * doubtful > built or not protein.given:
        return f"Doubtful {share}"
    names = "May differ from the sequence given" if chain.identity else "May be out of register"
    return f"{names}; doubtful {share}" if doubtful else names
