"""Map preparation and Emap2sf, the networks that find residues in density."""

STAGES = {
    "load_map": "topmast_detector.solvent:load_map",
    "prepare": "topmast_detector.preparation:prepare",
    "survey": "topmast_detector.survey:survey",
    "flipped_map": "topmast_detector.flipping:flipped_map",
    "detect": "topmast_detector.detection:detect",
    "find_residues": "topmast_detector.growth:find_residues",
    "reread": "topmast_detector.growth:reread",
    "read_model": "topmast_detector.reading:read_model",
    "read_fragments": "topmast_detector.reading:read_fragments",
}
