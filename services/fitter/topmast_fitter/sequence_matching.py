"""Matching a file's chains to the job's sequences with phmmer, whatever their numbering."""

import numpy as np
from pyhmmer import easel, plan7

from topmast_core.algorithms.geometry import superpose
from topmast_core.algorithms.grouping import groups
from topmast_core.chemistry.amino_acids import CB, UNKNOWN
from topmast_core.errors import InputError
from topmast_core.sequences.entities import PolymerEntity, Sequences
from topmast_core.structure.structure import Structure
from topmast_core.structure.views import protein_of
from topmast_fitter.plddt import residue_trust
from topmast_fitter.templates import Template

MOST_E_VALUE = 1e-4  # for one pair of sequences
SHORTEST_TEMPLATE = 9  # residues
MOST_TEMPLATES = 2  # for one position; further ones cost time and add little
IDENTITY_MARGIN = 0.15  # a template this much less alike than another is not wanted beside it
SAME_SHAPE = 1.0  # Å of RMSD, within which two templates are one


def align_chains(structure: Structure, sequences: Sequences, source: int) -> list[Template]:
    """A template for each pair of a chain and a protein that are related."""
    view = protein_of(structure)
    model, trust = view.model, residue_trust(structure)
    whole = np.isfinite(model.atoms[:, :CB]).all(axis=(1, 2))
    if not whole.any():
        raise InputError(f"{structure.name} has no residue with all of N, Cα, C and O.")
    alignments = [_align(own, sequences.entities) for own in model.entities]
    templates = []
    for chain, rows in enumerate(groups(model.chain)):
        for protein, position_of in alignments[model.chain_entity[chain]].items():
            positions = position_of[model.number[rows] - 1]
            kept = whole[rows] & (positions >= 0)
            if kept.sum() >= SHORTEST_TEMPLATE:
                same = sequences.entities[protein].codes[positions] == model.codes[rows]
                template = Template(
                    name=f"chain {view.chain_names[chain]} of {structure.name}",
                    source=source, entity=protein, identity=same[kept].mean(),
                    position=positions[kept], atoms=model.atoms[rows[kept], :CB],
                    trust=trust[rows[kept]],
                )  # fmt: skip
                templates.append(template)
    return templates


def _align(chain: PolymerEntity, proteins: tuple[PolymerEntity, ...]) -> dict[int, np.ndarray]:
    """By related protein: (chain's length,) the position in it of each residue, or -1."""
    alphabet: easel.Alphabet = easel.Alphabet.amino()
    query, *targets = (
        easel.TextSequence(name=str(index), sequence=protein.letters).digitize(alphabet)
        for index, protein in enumerate([chain, *proteins], -1)
    )
    pipeline = plan7.Pipeline(alphabet, Z=1, domZ=1, E=MOST_E_VALUE, bias_filter=False)
    found = {}
    for hit in pipeline.search_seq(query, easel.DigitalSequenceBlock(alphabet, targets)).reported:
        position_of = np.full(len(chain.letters), -1)
        for domain in sorted(hit.domains.included, key=lambda domain: -domain.score):
            _add_stretch(position_of, domain.alignment)
        _extend_ends(position_of, chain.codes, proteins[int(hit.name)].codes)
        found[int(hit.name)] = position_of
    for index, protein in enumerate(proteins):  # a peptide is too short to be significant
        if (start := protein.letters.find(chain.letters)) >= 0:
            found[index] = start + np.arange(len(chain.letters))
    return found


def _add_stretch(position_of: np.ndarray, alignment: plan7.Alignment) -> None:
    """Add the aligned pairs that keep the order of those already there."""
    in_chain = np.array(list(alignment.hmm_sequence)) != "."
    in_protein = np.array(list(alignment.target_sequence)) != "-"
    own = (alignment.hmm_from - 2 + np.cumsum(in_chain))[in_chain & in_protein]
    other = (alignment.target_from - 2 + np.cumsum(in_protein))[in_chain & in_protein]
    before = np.maximum.accumulate(position_of)
    after = np.minimum.accumulate(np.where(position_of < 0, np.inf, position_of)[::-1])[::-1]
    in_order = (before[own] < other) & (other < after[own])
    position_of[own[in_order]] = other[in_order]


def _extend_ends(position_of: np.ndarray, chain: np.ndarray, protein: np.ndarray) -> None:
    """A local alignment may stop a few residues short of where the sequences stop agreeing."""
    aligned = np.flatnonzero(position_of >= 0)
    for own, step in zip([*aligned[:1], *aligned[-1:]], (-1, 1), strict=False):
        while 0 <= own + step < len(chain) and 0 <= position_of[own] + step < len(protein):
            own, other = own + step, position_of[own] + step
            if protein[other] not in (chain[own], UNKNOWN):
                break
            position_of[own] = other


def best_templates(templates: list[Template]) -> tuple[Template, ...]:
    """Without the copies of a chain, and without those whose positions are better served."""
    kept: list[Template] = []
    for template in sorted(templates, key=lambda t: (-round(t.identity, 1), -t.trust.sum())):
        served = np.zeros(len(template.position))
        for better in (other for other in kept if other.entity == template.entity):
            _, own, other = np.intersect1d(template.position, better.position, return_indices=True)
            if len(own):
                rotation, shift = superpose(template.anchors[own], better.anchors[other])
                misses = template.anchors[own] @ rotation + shift - better.anchors[other]
                needless = np.square(misses).sum(axis=1).mean() < SAME_SHAPE**2
                needless |= better.identity > template.identity + IDENTITY_MARGIN
                served[own] += MOST_TEMPLATES if needless else 1
        if (served < MOST_TEMPLATES).sum() >= SHORTEST_TEMPLATE:
            kept.append(template)
    return tuple(kept)
