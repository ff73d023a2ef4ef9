"""Simulate the example from a model: python examples/make_example.py MODEL"""

import gzip
import sys
from dataclasses import replace
from pathlib import Path

from topmast_core.structure.reading import read_protein
from topmast_detector.training.whole_maps import entry_of, simulate_map, write_case

RESOLUTION, SEED = 3.0, 2
FOLDER = Path(__file__).parent / "simulated"

entry = replace(entry_of(read_protein(Path(sys.argv[1]))), name="simulated")
density = simulate_map(entry, RESOLUTION, SEED)
# Two decimals of the peak lose nothing that matters, and let the file compress well.
rounded = (density.values / density.values.max()).round(2)
write_case(entry, density.replace(values=rounded), FOLDER)
plain = FOLDER / "map.mrc"
(FOLDER / "map.mrc.gz").write_bytes(gzip.compress(plain.read_bytes(), mtime=0))
plain.unlink()
