"""Predicted models in the map: their fragments, and VESPER."""

STAGES = {
    "gather_templates": "topmast_fitter.gathering:gather_templates",
    "match_fragments": "topmast_fitter.matching:match_fragments",
    "fit_domains": "topmast_fitter.domain_fragments:fit_domains",
    "dock": "topmast_fitter.docking:dock",
    "publish": "topmast_fitter.publishing:publish",
}
