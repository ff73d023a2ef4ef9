"""DAQ, DOT and ranking; comparison of a model with a reference."""

STAGES = {
    "import_model": "topmast_core.imported_model:import_model",
    "score": "topmast_scorer.scores:score",
    "score_by_consensus": "topmast_scorer.scores:score_by_consensus",
    "check_voxel_size": "topmast_scorer.voxel_size:check_voxel_size",
    "readable": "topmast_scorer.validation:readable",
    "validate": "topmast_scorer.validation:validate",
    "nothing_built": "topmast_scorer.publishing:nothing_built",
    "publish": "topmast_scorer.publishing:publish",
    "publish_ranked": "topmast_scorer.publishing:publish_ranked",
}
