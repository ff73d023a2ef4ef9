"""The detector's stages, as `topmast_core.stage` reads them."""

# ruff: noqa: F401

from topmast_detector.cross_validation import cross_validate, work_half
from topmast_detector.detection import detect
from topmast_detector.flipping import flipped_map
from topmast_detector.growth import find_residues, reread
from topmast_detector.half_maps import compare_halves, sharpen, sharpened_map, survey_with_halves
from topmast_detector.model_reading import read_fragments, read_model
from topmast_detector.nucleotide_atoms import place_nucleotides
from topmast_detector.nucleotide_search import find_nucleotides
from topmast_detector.pairing import with_partners
from topmast_detector.preparation import prepare
from topmast_detector.solvent import load_map
from topmast_detector.survey import survey
