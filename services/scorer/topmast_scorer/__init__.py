"""DAQ, DOT and ranking; comparison of a model with a reference."""

STAGES = {
    "import_model": "topmast_core.imported_model:import_model",
    "score": "topmast_scorer.scores:score",
    "publish": "topmast_scorer.publishing:publish",
}
