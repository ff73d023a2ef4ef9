"""DAQ, DOT and ranking; comparison of a model with a reference."""

STAGES = {
    "import_model": "topmast_core.imported_model:import_model",
    "score": "topmast_scorer.scores:score",
    "promise": "topmast_scorer.scores:promise",
    "disown": "topmast_scorer.disowning:disown",
    "score_by_consensus": "topmast_scorer.scores:score_by_consensus",
    "check_voxel_size": "topmast_scorer.voxel_size:check_voxel_size",
    "map_in_box": "topmast_scorer.placing:map_in_box",
    "kept_in_box": "topmast_scorer.placing:kept_in_box",
    "model_in_map": "topmast_scorer.placing:model_in_map",
    "readable": "topmast_scorer.validation:readable",
    "validate": "topmast_scorer.validation:validate",
    "find_winner": "topmast_scorer.winner:find_winner",
    "nothing_built": "topmast_scorer.publishing:nothing_built",
    "publish": "topmast_scorer.publishing:publish",
    "publish_ranked": "topmast_scorer.publishing:publish_ranked",
}
