"""The refiner's stages, as `topmast_core.stage` reads them."""

# ruff: noqa: F401

from topmast_refiner.installed import check_installed
from topmast_refiner.mdff import mdff
from topmast_refiner.ranking_energy import assess
from topmast_refiner.refining import refine
from topmast_refiner.refining_file import publish, refine_file
from topmast_refiner.rosetta import rosetta
