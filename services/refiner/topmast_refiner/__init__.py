"""All atoms, gap closing and refinement."""

STAGES = {
    "refine": "topmast_refiner.refining:refine",
    "obstacles": "topmast_refiner.obstacles:obstacles_from",
    "check_installed": "topmast_refiner.installed:check_installed",
    "mdff": "topmast_refiner.mdff:mdff",
    "rosetta": "topmast_refiner.rosetta:rosetta",
    "assess": "topmast_refiner.assessment:assess",
    "refine_file": "topmast_refiner.refining_file:refine_file",
    "publish": "topmast_refiner.refining_file:publish",
}
