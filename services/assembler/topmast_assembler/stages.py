"""The assembler's stages, as `topmast_core.stage` reads them."""

# ruff: noqa: F401

from topmast_assembler.chains import assign_chains
from topmast_assembler.completion import propose_from_copies
from topmast_assembler.database import load_database
from topmast_assembler.identification import hits_file, no_model, proteins_found, search_database
from topmast_assembler.selection import assemble
from topmast_assembler.symmetry import find_symmetry
from topmast_assembler.weighing import weigh
