"""What a stage does, in a user's words. Stages that are one step to a user share theirs."""

SECOND_ROUND = "Reading the map again, for a second round"

_STAGES = {
    "Reading the sequences": "tracer.load_sequences tracer.no_sequences tracer.one_protein",
    "Reading the map": "detector.load_map detector.prepare scorer.map_in_box",
    "Reading the model": "scorer.import_model scorer.kept_in_box scorer.model_in_map "
    "scorer.readable",
    "Gathering any predicted models": "fitter.gather_templates",
    "Checking that the refiner is installed": "refiner.check_installed",
    "Comparing the half maps and sharpening": "detector.compare_halves detector.sharpen "
    "detector.sharpened_map",
    "Judging the hand and resolution": "detector.survey detector.survey_with_halves "
    "detector.flipped_map",
    "Choosing a contour": "tracer.scale_to_contour",
    "Finding residues in the density": "detector.detect detector.find_residues tracer.dense_points",
    "Searching the database": "assembler.load_database assembler.no_model "
    "assembler.search_database assembler.proteins_found assembler.hits_file",
    "Counting the copies of each molecule": "tracer.take_census",
    "Laying the sequences along the density": "tracer.thread tracer.walk",
    "Settling where chains compete for density": "tracer.bid_for_places",
    "Tracing what matches no sequence": "tracer.add_unsequenced",
    "Reading side chains and bases from the density": "detector.read_model detector.read_fragments",
    "Comparing the copies": "assembler.propose_from_copies assembler.weigh assembler.find_symmetry",
    "Checking the voxel size": "scorer.check_voxel_size",
    "Building RNA and DNA": "detector.find_nucleotides detector.place_nucleotides "
    "detector.with_partners tracer.yield_to_protein scorer.taken_by",
    SECOND_ROUND: "detector.reread",
    "Checking for overfitting": "detector.work_half detector.cross_validate",
    "Writing the result": "scorer.publish scorer.publish_ranked refiner.publish fitter.publish",
}
_OF_STAGE = {stage: words for words, stages in _STAGES.items() for stage in stages.split()}
_OF_SERVICE = {  # for its other stages
    "detector": "Examining the density",
    "tracer": "Tracing the backbone",
    "fitter": "Fitting models into the map",
    "assembler": "Assembling the chains",
    "refiner": "Building and refining all atoms",
    "scorer": "Scoring the model",
}


def activity(stage: str) -> str:
    """For any "service.stage", since a server may be newer than its client."""
    if stage in _OF_STAGE:
        return _OF_STAGE[stage]
    spelt_out = stage.replace(".", " ").replace("_", " ").capitalize()
    return _OF_SERVICE.get(stage.partition(".")[0], spelt_out)
