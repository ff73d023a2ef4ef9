"""Build very large simulated maps, and tabulate time, memory and accuracy.

    python benchmarks/scale.py [small|assembly|noisy|capsid]... [--threads N]

The proteins are entries that training held out. `assembly` has 20,000 residues of them, `small`
a tenth of that in a tenth of the volume, and `noisy` is `assembly` with twice the noise.
"""

from dataclasses import replace

import numpy as np
from harness import DATA, ROOT, measured, parser_for, print_header, print_row, referee
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from topmast_core.algorithms.grouping import groups
from topmast_core.chemistry.amino_acids import CA
from topmast_core.execution.threads import allowed_cores
from topmast_detector.training.corpus import read_corpus
from topmast_detector.training.entry import Entry
from topmast_detector.training.whole_maps import simulate_map, write_case

RESOLUTION, SEED = 3.2, 2
USUAL, NOISY = 0, 5  # seeds of imaging with noise 0.15 and 0.30 as high as the density at Cα
LARGEST_CAPSID_PROTEIN = 600  # residues
WORD = 12  # chains that share so many residues in a row are one protein
CLEARANCE = 7.0  # Å between the Cα of different molecules
CAPSID_RADIUS = 230.0  # Å


def joined(name: str, parts: list[Entry]) -> Entry:
    offsets = np.cumsum([0, *(int(part.chain.max()) + 1 for part in parts)])
    none = np.zeros(0, np.uint8)
    return Entry(
        name,
        np.concatenate([part.codes for part in parts]),
        np.concatenate([part.chain + offset for part, offset in zip(parts, offsets, strict=False)]),
        np.concatenate([part.atoms for part in parts]),
        np.concatenate([part.b_factors / max(np.median(part.b_factors), 1) * 40 for part in parts]),
        np.zeros((0, 3)), none, none,
    )  # fmt: skip


def centred(entry: Entry) -> np.ndarray:
    return entry.atoms - entry.atoms[:, CA].mean(axis=0)


def different_chains(entries: list[Entry]) -> list[Entry]:
    """Without the chains that repeat an earlier one, be it with other residues unmodelled."""
    seen, kept = set(), []
    for entry in entries:
        chains = []
        for rows in groups(entry.chain):
            letters = entry.codes[rows].tobytes()
            words = {letters[at : at + WORD] for at in range(len(letters) - WORD)}
            chains += [rows] if words and seen.isdisjoint(words) else []
            seen |= words
        if chains:
            rows = np.concatenate(chains)
            own = {name: getattr(entry, name)[rows] for name in ("codes", "atoms", "b_factors")}
            chain = np.unique(entry.chain[rows], return_inverse=True)[1]
            kept.append(replace(entry, chain=chain, **own))
    return kept


def assembly(entries: list[Entry], residues: int) -> Entry:
    """Different proteins, each pushed in from a random side until it touches the rest."""
    rng, parts = np.random.default_rng(SEED), []
    for entry in entries:
        if sum(len(part.codes) for part in [*parts, entry]) > 1.005 * residues:
            continue
        tree = KDTree(np.concatenate([np.zeros((0, 3)), *(part.atoms[:, CA] for part in parts)]))
        places = rng.normal(size=(40, 3))
        places = (
            places / np.linalg.norm(places, axis=1)[:, None] * np.arange(0, 300, 3)[:, None, None]
        ).reshape(-1, 3)
        atoms = centred(entry)
        place = next(
            p
            for p in places
            if tree.query(atoms[:, CA] + p, distance_upper_bound=CLEARANCE)[0].min() >= CLEARANCE
        )
        parts.append(replace(entry, atoms=atoms + place))
    return joined("assembly", parts)


def capsid(entries: list[Entry]) -> Entry:
    """Sixty copies of one large chain, on a sphere as wide as the box allows."""
    single = [e for e in entries if not e.chain.any() and len(e.codes) <= LARGEST_CAPSID_PROTEIN]
    entry = max(single, key=lambda e: len(e.codes))
    atoms = centred(entry) + CAPSID_RADIUS * np.array([0.88, 0.31, 0.36])
    turns = Rotation.create_group("I").as_matrix()
    return joined("capsid", [replace(entry, atoms=atoms @ turn.T) for turn in turns])


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--threads", default=allowed_cores())
    arguments = parser.parse_args()
    entries = different_chains([e for e in read_corpus(DATA / "structures") if e.held_out])
    makers = {
        "small": (lambda: assembly(entries, 2_000), 186, USUAL),
        "assembly": (lambda: assembly(entries, 20_000), 400, USUAL),
        "noisy": (lambda: assembly(entries, 20_000), 400, NOISY),
        "capsid": (lambda: capsid(entries), 600, USUAL),
    }
    print_header("Simulated map", "Box", "Residues", "Chains", "`placed`", "Wall s", "CPU s", "GB")
    for name in arguments.cases or makers:
        make, size, imaging = makers[name]
        entry, folder = make(), ROOT / "out" / "scale" / name
        if not (folder / "reference.cif").exists():
            write_case(entry, simulate_map(entry, RESOLUTION, SEED, size, imaging), folder)
        inputs = folder / "map.mrc", folder / "sequence.fasta"
        options = "-o", folder / "result", "--overwrite", "--threads", arguments.threads
        cost = measured("build", *inputs, *options)
        print_row(
            name, f"{size}³", len(entry.codes), entry.chain.max() + 1,
            referee(folder, folder / "result" / "model.cif")["placed"],
            f"{cost.wall:.0f}", f"{cost.cpu:.0f}", f"{cost.memory:.1f}",
        )  # fmt: skip


if __name__ == "__main__":
    main()
