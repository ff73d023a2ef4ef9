"""Derive a polymer's tables in `topmast_core/data`.

    python scripts/derive_stereochemistry.py protein STRUCTURES
    python scripts/derive_stereochemistry.py "nucleic acid" COMPLEXES

The chemical component dictionary says which atoms are bonded, and which bonds are aromatic. Its
own coordinates are those of free amino acids (Cα-C is 1.505 Å, every sp3 angle 109.5°), so the
ideal values are medians over the well-ordered residues of the corpus, less its held-out entries.
Nucleic acid has bonds, angles and rigid torsions only, which RNA and DNA share.

KIND_slots, KIND_values    by residue code, padded with NaN values: "bond", "angle", "rigid" (planes
                           and chiral centres) and "chi" (two torsions, and their table's index)
torsion_energy             (tables, 72, 72) -log odds: six Ramachandran plots, then for each amino
                           acid χ1 alone, and each further χ given the one before
ramachandran_limits        (6, 2) energies above which a residue is not favoured, and an outlier
rotamer_limits             (21,) summed energy above which a side chain is an outlier
conformers                 (conformers, 14, 3) Å in the residue's frame: rotamers and their variants
conformer_starts           (22,) each amino acid's first conformer
conformer_energy           (conformers, 12, 12) -log probability, given φ and ψ
"""

import sys
from itertools import combinations, product
from pathlib import Path

import numpy as np
from scipy import ndimage
from scipy.cluster.vq import kmeans2, vq

from topmast_core.algorithms.geometry import to_residue_frame
from topmast_core.chemistry.amino_acids import ATOM_NAMES, CB, LETTERS, SLOTS, UNKNOWN
from topmast_core.chemistry.components import standard_components
from topmast_core.chemistry.polymer import NUCLEIC_ACID, POLYMERS, PROTEIN, Polymer
from topmast_core.structure import stereochemistry as stereo
from topmast_core.structure.bonds import slots_of
from topmast_core.structure.model import Model
from topmast_core.structure.torsions import (
    OMEGA,
    PHI,
    PSI,
    bond_angles,
    chi_slots,
    dihedrals,
    find_atoms,
)
from topmast_core.structure.torsions import residue_torsions as torsions_of
from topmast_detector.training.corpus import read_corpus

ORDERED_B = (2.0, 35.0)  # Å²
SAMPLES = 20_000  # residues of each amino acid
BINS, BACKBONE_BINS = 72, 12
# Widths in bins, and shares. The wide kernels give empty regions a slope towards full ones.
KERNELS = {1.0: 1.0, 3.0: 0.01, 8.0: 0.001}
RAMACHANDRAN_SHARES, ROTAMER_SHARE = (0.975, 0.998), 0.99
CONFORMERS = {"AG": 1, "P": 4, "CSTV": 12, "IL": 30, "DN": 48, "FY": 60, "HWM": 90, "EQ": 120}
CONFORMERS |= {"K": 150, "R": 240}
TWOFOLD = "DEFY"  # their last torsion is the same after half a turn
ARGININE_PLANE = (6, 7, 8, 9)


def load(folder: Path) -> tuple[Model, np.ndarray]:
    """The corpus as one chain with gaps, and (residues,) which are well ordered and complete."""
    entries = [entry for entry in read_corpus(folder) if not entry.held_out]
    entries = [
        e for e in entries if e.b_factors.std() > 0 and np.median(e.b_factors) < ORDERED_B[1]
    ]
    codes, atoms, b = (
        np.concatenate([getattr(entry, name) for entry in entries])
        for name in ("codes", "atoms", "b_factors")
    )
    steps = np.concatenate([np.append(2, 2 - entry.bonded) for entry in entries])
    zeros = np.zeros(len(codes))
    model = Model(
        entities=(), chain_entity=[0], chain=zeros, number=np.cumsum(steps), codes=codes,
        atoms=atoms, b_factors=np.zeros(atoms.shape[:2]), predicted=zeros,
    )  # fmt: skip
    complete = (np.isfinite(atoms[..., 0]) == stereo.HAS_SLOT[codes]).all(axis=1)
    return model, complete & (b > ORDERED_B[0]) & (b < ORDERED_B[1])


def load_nucleotides(folder: Path) -> tuple[Model, np.ndarray]:
    """The same of the standard nucleotides in the corpus of complexes."""
    polymer, parts = NUCLEIC_ACID, []
    for shard in sorted(folder.glob("shard_*.npz")):
        data = dict(np.load(shard))
        names, starts = data["residue_name"], data["atom_start"]
        owner = np.repeat(np.arange(len(names)), np.diff(starts))
        codes = np.maximum(
            *(slots_of(names, c) for c in (polymer.components, polymer.deoxy_components))
        )
        rows = np.flatnonzero(codes >= 0)
        atoms = np.full((len(rows), polymer.slots, 3), np.nan, np.float32)
        for code, slots in enumerate(polymer.atom_names):
            slot = slots_of(data["atom_names"], slots)[data["atom_name"]]
            own = np.flatnonzero((codes[owner] == code) & (slot >= 0))
            xyz = data["anchor"][owner[own]] + 0.01 * data["offset"][own]
            atoms[np.searchsorted(rows, owner[own]), slot[own]] = xyz
        parts.append((codes[rows], atoms, data["b"][starts[rows]]))
    codes, atoms, b = map(np.concatenate, zip(*parts, strict=True))
    last, first = map(polymer.atom_names[0].index, polymer.link_atoms)
    bonded = np.linalg.norm(atoms[:-1, last] - atoms[1:, first], axis=1) < 2
    zeros = np.zeros(len(codes))
    model = Model(
        polymer_name=polymer.name, entities=(), chain_entity=[0], chain=zeros,
        number=np.cumsum(np.append(2, 2 - bonded)), codes=codes, atoms=atoms,
        b_factors=np.zeros(atoms.shape[:2]), predicted=zeros,
    )  # fmt: skip
    return model, (b > ORDERED_B[0]) & (b < ORDERED_B[1])


def slot_bonds(polymer: Polymer, code: int) -> dict[tuple[int, int], bool]:
    """A residue's own bonds, and whether each is in a flat ring."""
    names, bonds = polymer.atom_names[code], {}
    for name in (own[code] for own in (polymer.components, polymer.deoxy_components) if own):
        found = standard_components()[name]
        # The dictionary does not call every ring of a base aromatic, but all are flat.
        flat = [
            aromatic or (polymer is NUCLEIC_ACID and atom not in polymer.atom_names[-1])
            for atom, aromatic in zip(found.atoms, found.aromatic, strict=True)
        ]
        for a, b in found.bonds:
            if found.atoms[a] in names and found.atoms[b] in names:
                bonds[names.index(found.atoms[a]), names.index(found.atoms[b])] = (
                    flat[a] and flat[b]
                )
    return {
        bond: flat for bond, flat in bonds.items() if bond[0] < bond[1] or bond[::-1] not in bonds
    }


def bonded_groups(polymer: Polymer, code: int) -> dict[str, list[tuple[int, ...]]]:
    """A residue's bonds, angles and rigid torsions, with those of the link before it."""
    own = slot_bonds(polymer, code)
    last, first = map(polymer.atom_names[code].index, polymer.link_atoms)
    before = sorted(sum(bond) - last - polymer.slots for bond in own if last in bond)
    bonds = [*own, (last - polymer.slots, first)]
    around: dict[int, list[int]] = {last - polymer.slots: before}
    for a, b in [*bonds, *(bond[::-1] for bond in bonds)]:
        around.setdefault(a, []).append(b)
    angles = [(a, m, b) for m, near in around.items() for a, b in combinations(near, 2)]
    angles = [angle for angle in angles if max(angle) >= 0]  # not the previous residue's own
    rigid = [OMEGA] if polymer is PROTEIN else []
    rigid += [(m, *near) for m, near in around.items() if len(near) == 3]
    for b, c in (bond for bond, flat in own.items() if flat):
        rigid += [(a, b, c, d) for a, d in product(around[b], around[c]) if a != c and d != b]
    if polymer.components[code] == "ARG":
        rigid.append(ARGININE_PLANE)
    return {"bond": bonds, "angle": angles, "rigid": rigid}


def measure(model: Model, rows: np.ndarray, slots: tuple[int, ...]) -> np.ndarray:
    """The length, angle or torsion between some slots, in each residue that has them."""
    atoms, there = find_atoms(model, rows, np.array([slots]))
    points = model.atoms.reshape(-1, 3)[atoms[there]]
    if len(slots) == 2:
        return np.linalg.norm(points[:, 0] - points[:, 1], axis=1)
    return bond_angles(points) if len(slots) == 3 else dihedrals(points)


def ideal(values: np.ndarray, atoms: int, polymer: Polymer) -> float:
    """The median. In protein, whose peptides may be cis, a flat torsion is given as 0 and stands
    for 180° as well. Elsewhere it is 180° or 360°.
    """
    if atoms < 4 or np.median(np.abs(np.sin(values))) >= 0.2:
        return np.median(values)
    return 0.0 if polymer is PROTEIN else np.pi * (1 + (np.median(np.cos(values)) > 0))


def padded(kind: str, groups: list[dict[tuple[int, ...], float]]) -> dict[str, np.ndarray]:
    groups = [*groups, groups[0]]  # an unknown residue has some of the atoms of A
    longest = max(groups, key=len)
    slots = np.zeros((len(groups), len(longest), len(next(iter(longest)))), np.int8)
    values = np.full(slots.shape[:2], np.nan, np.float32)
    for code, group in enumerate(groups):
        for column, (own, value) in enumerate(group.items()):
            slots[code, column], values[code, column] = own, value
    return {f"{kind}_slots": slots, f"{kind}_values": values}


def histogram(angles: np.ndarray, bins: int) -> np.ndarray:
    """(bins, bins) counts of (2, n) angles; bin 0 is centred on -180°."""
    counts = np.zeros((bins, bins))
    np.add.at(counts, tuple(np.rint((angles / (2 * np.pi) + 0.5) * bins).astype(int) % bins), 1)
    return counts


def smooth(angles: np.ndarray) -> np.ndarray:
    counts = histogram(angles, BINS)
    blurred = (
        share * ndimage.gaussian_filter(counts, width, mode="wrap", truncate=8)
        for width, share in KERNELS.items()
    )
    return sum(blurred) / counts.sum() + 1e-12


def chi_energies(model: Model, rows: np.ndarray, code: int) -> dict[tuple[int, ...], np.ndarray]:
    slots, found = chi_slots(code), {}
    for k, own in enumerate(slots):
        before = slots[max(k - 1, 0)]
        odds = smooth(np.array([measure(model, rows, before), measure(model, rows, own)]))
        if k == len(slots) - 1 and LETTERS[code] in TWOFOLD:
            odds += np.roll(odds, BINS // 2, axis=1)
        marginal = odds.sum(axis=1, keepdims=True)
        odds = odds / marginal if k else np.tile(marginal, BINS)
        found[before + own] = -np.log(odds / odds.max())
    return found


def conformers(
    model: Model, rows: np.ndarray, code: int, backbone: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The real side chains nearest to k-means centres, and how likely each is given φ and ψ."""
    count = next(count for letters, count in CONFORMERS.items() if LETTERS[code] in letters)
    local = to_residue_frame(model.atoms[rows], model.atoms[rows, :3])
    if count == 1:
        return np.median(local, axis=0)[None], np.zeros((1, BACKBONE_BINS, BACKBONE_BINS))
    features = local[:, CB : len(ATOM_NAMES[code])].reshape(len(rows), -1)
    starts = features[np.random.default_rng(0).choice(len(rows), count, replace=False)]
    centres, labels = kmeans2(features, starts, iter=15, minit="matrix")
    chosen = vq(centres, features)[0]
    # The backbone acts on χ1, so the conformers that share its well pool their counts.
    wells = (measure(model, rows, chi_slots(code)[0]) // (2 * np.pi / 3) % 3).astype(int)
    counts = np.array([histogram(backbone[:, rows[wells == w]], BACKBONE_BINS) for w in range(3)])
    overall = counts.sum(axis=(1, 2), keepdims=True) / len(rows) + 1e-6
    given = (counts + 10 * overall) / (counts.sum(axis=0) + 10)
    share = (np.bincount(labels, minlength=count) + 1) / len(rows)
    return local[chosen], -np.log(share[:, None, None] * (given / overall)[wells[chosen]])


def sampled(model: Model, ordered: np.ndarray) -> list[np.ndarray]:
    """Rows, for each letter."""
    print(f"{ordered.sum():,} well-ordered residues")
    rng = np.random.default_rng(0)
    return [
        rng.permutation(np.flatnonzero(ordered & (model.codes == code)))[:SAMPLES]
        for code in range(model.polymer.unknown)
    ]


def covalent_tables(model: Model, samples: list[np.ndarray]) -> dict[str, np.ndarray]:
    tables = {}
    for kind in ("bond", "angle", "rigid"):
        ideals = [
            {
                slots: ideal(measure(model, rows, slots), len(slots), model.polymer)
                for slots in bonded_groups(model.polymer, code)[kind]
            }
            for code, rows in enumerate(samples)
        ]
        tables |= padded(kind, ideals)
    return tables


def derive_nucleic(folder: Path) -> dict[str, np.ndarray]:
    model, ordered = load_nucleotides(folder)
    return covalent_tables(model, sampled(model, ordered))


def derive_protein(folder: Path) -> dict[str, np.ndarray]:
    model, ordered = load(folder)
    backbone = np.array([torsions_of(model, PHI), torsions_of(model, PSI)])
    ordered &= np.isfinite(backbone).all(axis=0)
    samples = sampled(model, ordered)
    tables = covalent_tables(model, samples)

    plots = stereo.ramachandran_terms(model)
    in_plot = [ordered[plots.residues] & (plots.values == kind) for kind in range(6)]
    odds = [smooth(backbone[:, plots.residues[chosen]]) for chosen in in_plot]
    energy, chis = [-np.log(plot / plot.max()) for plot in odds], []
    for code, rows in enumerate(samples):
        found = chi_energies(model, rows, code)
        chis.append({slots: len(energy) + k for k, slots in enumerate(found)})
        energy += found.values()
    tables |= padded("chi", chis)
    tables["torsion_energy"] = np.round(np.array(energy, np.float32) * 64) / 64  # compresses well
    seen = stereo.torsion_energies(model, plots, tables["torsion_energy"])
    tables["ramachandran_limits"] = np.array(
        [np.quantile(seen[chosen], RAMACHANDRAN_SHARES) for chosen in in_plot]
    )

    limits, libraries = np.zeros(UNKNOWN + 1), []
    for code, rows in enumerate(samples):
        seen = np.zeros(len(rows))
        for slots, table in chis[code].items():
            pairs = stereo.Terms(rows, rows[:, None] * SLOTS + slots, np.full(len(rows), table))
            seen += stereo.torsion_energies(model, pairs, tables["torsion_energy"])
        limits[code] = np.quantile(seen, ROTAMER_SHARE)
        libraries.append(conformers(model, rows[seen <= limits[code]], code, backbone))
    shapes, priors = zip(*libraries, libraries[LETTERS.index("A")], strict=True)
    return tables | {
        "rotamer_limits": limits,
        "conformers": np.concatenate(shapes).astype(np.float32),
        "conformer_starts": np.cumsum([0, *map(len, shapes)]),
        "conformer_energy": np.concatenate(priors).astype(np.float16),
    }


if __name__ == "__main__":
    chosen = POLYMERS[sys.argv[1]]
    derive = derive_protein if chosen is PROTEIN else derive_nucleic
    np.savez_compressed(stereo.TABLE_FILES[chosen], **derive(Path(sys.argv[2])))
