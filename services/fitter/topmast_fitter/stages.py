"""The fitter's stages, as `topmast_core.stage` reads them."""

# ruff: noqa: F401

from topmast_fitter.docking import dock
from topmast_fitter.domain_fragments import fit_domains
from topmast_fitter.gathering import gather_templates
from topmast_fitter.matching import match_fragments
from topmast_fitter.publishing import publish
