"""Map preparation and Emap2sf, the networks that find residues in density."""

STAGES = {
    "load_map": "topmast_detector.solvent:load_map",
    "compare_halves": "topmast_detector.half_maps:compare_halves",
    "sharpen": "topmast_detector.half_maps:sharpen",
    "sharpened_map": "topmast_detector.half_maps:sharpened_map",
    "survey_with_halves": "topmast_detector.half_maps:survey_with_halves",
    "work_half": "topmast_detector.cross_validation:work_half",
    "cross_validate": "topmast_detector.cross_validation:cross_validate",
    "prepare": "topmast_detector.preparation:prepare",
    "survey": "topmast_detector.survey:survey",
    "flipped_map": "topmast_detector.flipping:flipped_map",
    "detect": "topmast_detector.detection:detect",
    "find_residues": "topmast_detector.growth:find_residues",
    "reread": "topmast_detector.growth:reread",
    "read_model": "topmast_detector.reading:read_model",
    "read_fragments": "topmast_detector.reading:read_fragments",
}
