"""Simulate the example from a model: python examples/make_example.py MODEL"""

import gzip
import sys
from dataclasses import replace
from pathlib import Path

from topmast_core.imported_model import import_model
from topmast_core.source_file import SourceFile
from topmast_detector.training.whole_maps import entry_of, simulate_map, write_case

RESOLUTION, SEED = 3.0, 2
FOLDER = Path(__file__).parent / "simulated"

entry = replace(entry_of(import_model(SourceFile.at(Path(sys.argv[1]))).model), name="simulated")
density = simulate_map(entry, RESOLUTION, SEED)
# Two decimals of the peak lose nothing that matters, and let the file compress well.
rounded = (density.values / density.values.max()).round(2)
write_case(entry, density.replace(values=rounded), FOLDER)
plain = FOLDER / "map.mrc"
(FOLDER / "map.mrc.gz").write_bytes(gzip.compress(plain.read_bytes(), mtime=0))
plain.unlink()
