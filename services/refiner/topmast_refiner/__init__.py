"""All atoms, gap closing and refinement."""

STAGES = {
    "refine": "topmast_refiner.refining:refine",
    "assess": "topmast_refiner.assessment:assess",
}
