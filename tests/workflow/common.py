"""What the tests of a scientist's workflow share."""

import gemmi
import numpy as np
from scipy.spatial import KDTree
from support import EXAMPLE

import topmast
from topmast_core.files.source_file import SourceFile
from topmast_core.maps.model_density import model_density
from topmast_core.maps.mrc import read_map, write_map
from topmast_core.sequences.entities import read_sequences
from topmast_core.structure.reading import read_protein

CHEAP = {"effort": "fast", "refiner": "none", "threads": 1}
CHEAP_OPTIONS = [word for name, value in CHEAP.items() for word in (f"--{name}", str(value))]
HALF_MAP_B = 120  # Å²


def build(map, fasta, out, **options):
    return topmast.build(map, fasta, out, **CHEAP | options)


def example_map():
    return read_map(SourceFile.at(EXAMPLE / "map.mrc.gz"))


def example_letters():
    return read_sequences(SourceFile.at(EXAMPLE / "sequence.fasta")).entities[0].letters


def cas(path):
    """(residues, 3) Å."""
    sites = gemmi.read_structure(str(path))[0].all()
    return np.array([site.atom.pos.tolist() for site in sites if site.atom.name == "CA"])


def covered(path):
    """The share of the example's Cα that a model has."""
    return (KDTree(cas(path)).query(cas(EXAMPLE / "reference.cif"))[0] < 2).mean()


def write_simulated_halves(folder, noise=0.3):
    """Unsharpened, with independent white noise of `noise` times the signal's deviation."""
    model = read_protein(EXAMPLE / "reference.cif")
    blurred = model.replace(b_factors=np.full_like(model.b_factors, HALF_MAP_B))
    signal, rng = model_density(blurred, example_map()), np.random.default_rng(0)
    paths = [folder / f"run_half{n}_class001_unfil.mrc" for n in (1, 2)]
    for path in paths:
        values = rng.normal(signal.values, noise * signal.values.std())
        write_map(signal.replace(values=values), path)
    return paths
