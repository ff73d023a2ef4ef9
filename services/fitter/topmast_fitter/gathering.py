"""Collecting a job's templates, from the user's files and from the site's predictor."""

from topmast_core.sequences.entities import Sequences
from topmast_core.stage import give_notice
from topmast_core.structure.structure import Structure
from topmast_fitter.predictor import site_predictor
from topmast_fitter.templates import Template, Templates


def gather_templates(sequences: Sequences, files: list[Structure]) -> Templates:
    """The predictor, if the operator named one, is asked for the proteins that no file matches."""
    predictor = site_predictor()
    if not files and not predictor:
        return Templates(templates=())
    # Imported late, since every build runs this stage and most have nothing to align.
    from topmast_fitter.sequence_matching import align_chains, best_templates

    found: list[Template] = []
    for source, file in enumerate(files):
        own = align_chains(file, sequences, source)
        if not own:
            give_notice(f"{file.name} has no chain like any of the sequences, and is set aside.")
        found += own
    covered = {template.entity for template in found}
    for index, entity in enumerate(sequences.entities):
        if predictor and index not in covered and (predicted := predictor.predict(entity)):
            found += align_chains(predicted, sequences, len(files) + index)
    return Templates(templates=best_templates(found))
