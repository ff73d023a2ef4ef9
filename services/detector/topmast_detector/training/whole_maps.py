"""Simulated maps of whole structures, for examples, tests, calibration and benchmarks."""

from pathlib import Path

import numpy as np

from topmast_core.algorithms.grouping import groups
from topmast_core.chemistry.amino_acids import LETTERS, SLOTS
from topmast_core.chemistry.polymer import NUCLEIC_ACID
from topmast_core.maps.density import DensityMap
from topmast_core.maps.mrc import write_map
from topmast_core.sequences.entities import PolymerEntity
from topmast_core.structure.from_model import as_structure
from topmast_core.structure.model import Model
from topmast_core.structure.writing import to_mmcif
from topmast_core.tracing.nucleotide_readings import in_slots
from topmast_detector.training.entry import Entry
from topmast_detector.training.simulator import image, lay_atoms, mobility_of

MARGIN = 8  # Å of solvent on each side


def simulate_map(
    entry: Entry,
    resolution: float,
    seed: int,
    size: int | None = None,
    imaging: int | None = None,
    *,
    moving: bool = False,
) -> DensityMap:
    """A cube of `size` 1 Å voxels, or just enough of them, with the structure where it lies.

    Maps with the same `imaging` seed have the same noise level, contrast and sharpening.
    """
    rng = np.random.default_rng(seed)
    points = np.concatenate(
        [entry.atoms.reshape(-1, 3), entry.other_atoms, entry.nucleotides.points]
    )
    low, high = np.nanmin(points, axis=0), np.nanmax(points, axis=0)
    size = size or 2 * (int((high - low).max() / 2) + MARGIN)
    origin = np.rint((low + high - size) / 2)
    signal = lay_atoms(
        entry.atoms - origin, entry.codes, mobility_of(entry), entry.other_atoms - origin,
        entry.other_elements, size, resolution, rng,
        entry.nucleotides.moved(slice(None), lambda points: points - origin),
    )  # fmt: skip
    rng = rng if imaging is None else np.random.default_rng(imaging)
    values = image(signal, resolution, rng, moving=moving)
    return DensityMap(values=values, origin=origin, voxel_size=np.ones(3))


def entry_of(model: Model) -> Entry:
    none = np.zeros(0, np.uint8)
    b_factors = model.b_factors[:, :4].mean(axis=1)
    return Entry(
        "model", model.codes, model.chain, model.atoms, b_factors, np.zeros((0, 3)), none, none
    )


def model_of(entry: Entry) -> Model:
    """The truth about a simulated map. A chain's sequence is that of its modelled residues."""
    chains = [rows for rows in groups(entry.chain) if len(rows)]
    letters = ["".join(LETTERS[code] for code in entry.codes[rows]) for rows in chains]
    distinct = list(dict.fromkeys(letters))
    return Model(
        entities=[
            PolymerEntity(name=f"{entry.name}_{n}", letters=own)
            for n, own in enumerate(distinct, 1)
        ],
        chain_entity=[distinct.index(own) for own in letters],
        chain=np.repeat(np.arange(len(chains)), [len(rows) for rows in chains]),
        number=np.concatenate([np.arange(len(rows)) + 1 for rows in chains]),
        codes=entry.codes,
        atoms=entry.atoms,
        b_factors=np.repeat(entry.b_factors[:, None], SLOTS, axis=1),
        predicted=np.zeros(len(entry.codes)),
    )


def nucleic_model_of(entry: Entry) -> Model:
    """The same for its nucleotides, of which each unbroken strand counts as a molecule."""
    nucleotides = entry.nucleotides
    chain = np.cumsum(np.isnan(nucleotides.neighbours[:, 0, 0, 0])) - 1
    strands = [
        PolymerEntity(
            name=f"{'DNA' if deoxy else 'RNA'} of {entry.name}",
            letters=NUCLEIC_ACID.spell(nucleotides.codes[rows]).replace("U", "UT"[deoxy]),
            polymer_name=NUCLEIC_ACID.name,
            deoxy=deoxy,
        )
        for rows in groups(chain)
        for deoxy in [bool(nucleotides.dna[rows].mean() > 0.5)]
    ]
    distinct, atoms = list(dict.fromkeys(strands)), in_slots(nucleotides.atoms, nucleotides.codes)
    return Model(
        polymer_name=NUCLEIC_ACID.name,
        entities=distinct,
        chain_entity=[distinct.index(strand) for strand in strands],
        chain=chain,
        number=np.arange(len(chain)) - np.searchsorted(chain, chain) + 1,
        codes=nucleotides.codes,
        atoms=atoms,
        b_factors=np.broadcast_to(nucleotides.b_factors[:, None], atoms.shape[:2]),
        predicted=np.zeros(len(chain)),
    )


def write_case(entry: Entry, density: DensityMap, folder: Path) -> None:
    """map.mrc, sequence.fasta and reference.cif, laid out like a benchmark case."""
    models = [model_of(entry)] if len(entry.codes) else []
    models += [nucleic_model_of(entry)] if len(entry.nucleotides) else []
    folder.mkdir(parents=True, exist_ok=True)
    write_map(density, folder / "map.mrc")
    (folder / "sequence.fasta").write_text(
        "".join(f">{each.name}\n{each.letters}\n" for model in models for each in model.entities)
    )
    reference = as_structure(models[0])
    for model in models[1:]:
        reference = as_structure(model, beside=reference)
    (folder / "reference.cif").write_text(to_mmcif(reference))
