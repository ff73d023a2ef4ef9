"""Copy the standard components out of the chemical component dictionary that biotite ships.

python scripts/derive_components.py
"""

import json
from dataclasses import astuple

from topmast_core.chemistry.amino_acids import NAMES
from topmast_core.chemistry.components import STANDARD_FILE, from_dictionary

NUCLEOTIDES = ("A", "C", "G", "U", "N", "DA", "DC", "DG", "DT", "DN")

if __name__ == "__main__":
    entries = (astuple(from_dictionary(name)) for name in (*NAMES, "MSE", *NUCLEOTIDES, "HOH"))
    lines = (json.dumps(entry, separators=(",", ":")) for entry in entries)
    STANDARD_FILE.write_text("[\n" + ",\n".join(lines) + "\n]\n")
