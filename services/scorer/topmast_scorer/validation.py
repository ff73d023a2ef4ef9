"""What `topmast score` says about anyone's model."""

from typing import Any

import numpy as np
from scipy import ndimage

from topmast_core.algorithms.geometry import backbones_from_cas
from topmast_core.algorithms.grouping import groups
from topmast_core.errors import InputError
from topmast_core.files.source_file import OutputFiles
from topmast_core.maps.density import DensityMap
from topmast_core.results.result import ChainScores, ScoreResult, SuspectStretch
from topmast_core.structure.model import Model
from topmast_core.structure.structure import Structure
from topmast_core.structure.views import View, protein_of
from topmast_core.tracing.evidence import letter_evidence
from topmast_core.tracing.readings import BACKBONE, Readings
from topmast_scorer.assessment import assess, rounded
from topmast_scorer.daq import amino_acid_daq, ca_daq, window_mean
from topmast_scorer.dot import dot_score
from topmast_scorer.register import IN_REGISTER, LOST, SHIFTS, register_posterior

SUSPECT = 0.5  # the probability of being out of register from which a residue is flagged
SHORTEST_SUSPECT = 4  # residues
LEAST_IN_MAP = 0.1  # of a model's Cα


def readable(density: DensityMap, structure: Structure) -> Model:
    """A file's model with a frame for every residue, guessed from the Cα if need be."""
    model = protein_of(structure).model
    if (density.at(model.anchors) != 0).mean() < LEAST_IN_MAP:
        raise InputError(f"{structure.name} lies outside the map's density; fit it first.")
    atoms = model.atoms.copy()
    lacking = np.isnan(atoms[:, BACKBONE]).any(axis=(1, 2))
    atoms[lacking, BACKBONE] = backbones_from_cas(model.anchors)[lacking]
    return model.replace(atoms=atoms)


def validate(
    density: DensityMap,
    prepared: DensityMap,
    structure: Structure,
    readings: Readings,
    *,
    provenance: dict[str, Any],
) -> OutputFiles:
    protein = protein_of(structure)
    model, labels = protein.model, protein.labels
    daq, daq_ca = amino_acid_daq(model, readings), ca_daq(readings)
    columns = {"daq": daq, "daq_ca": daq_ca}
    columns |= {f"{name}_window": window_mean(model, values) for name, values in columns.items()}
    result = ScoreResult(
        **provenance,
        files=[],
        daq=round(float(daq.mean()), 3),
        daq_ca=round(float(daq_ca.mean()), 3),
        dot=round(dot_score(prepared, model), 3),
        quality=assess(density, [model], structure),
        out_of_register=suspect_stretches(protein, readings),
        chains=[
            ChainScores(
                name=name,
                residues=[labels[row] for row in rows],
                **{column: rounded(values[rows]) for column, values in columns.items()},
            )
            for name, rows in zip(protein.chain_names, groups(model.chain), strict=True)
        ],
    )
    return OutputFiles(files=(result.as_file(),))


def suspect_stretches(protein: View, readings: Readings) -> list[SuspectStretch]:
    model, labels = protein.model, protein.labels
    posterior = register_posterior(model, letter_evidence(readings))
    doubt = 1 - posterior[:, IN_REGISTER]
    posterior[:, IN_REGISTER] = 0
    stretches = []
    for name, rows in zip(protein.chain_names, groups(model.chain), strict=True):
        for (span,) in ndimage.find_objects(ndimage.label(doubt[rows] > SUSPECT)[0]):
            if len(flagged := rows[span]) >= SHORTEST_SUSPECT:
                state = posterior[flagged].sum(axis=0).argmax()
                stretches.append(
                    SuspectStretch(
                        chain=name,
                        first=labels[flagged[0]],
                        last=labels[flagged[-1]],
                        shift=None if state == LOST else int(SHIFTS[state]),
                        probability=round(float(doubt[flagged].mean()), 2),
                    )
                )
    return stretches
