"""What `topmast score` says about anyone's model."""

from typing import Any

import numpy as np
from scipy import ndimage

from topmast_core.density import DensityMap
from topmast_core.detection import BACKBONE, Readings
from topmast_core.errors import InputError
from topmast_core.evidence import amino_evidence
from topmast_core.geometry import backbones_from_cas
from topmast_core.grouping import groups
from topmast_core.imported_model import ImportedModel
from topmast_core.model import Model
from topmast_core.result import ChainScores, ScoreResult, SuspectStretch
from topmast_core.source_file import OutputFiles
from topmast_scorer.assessment import assess, rounded
from topmast_scorer.daq import amino_acid_daq, ca_daq, window_mean
from topmast_scorer.dot import dot_score
from topmast_scorer.register import IN_REGISTER, LOST, SHIFTS, register_posterior

SUSPECT = 0.5  # the probability of being out of register from which a residue is flagged
SHORTEST_SUSPECT = 4  # residues
LEAST_IN_MAP = 0.1  # of a model's Cα


def readable(density: DensityMap, imported: ImportedModel) -> Model:
    """A file's model with a frame for every residue, guessed from the Cα if need be."""
    model = imported.model
    if (density.at(model.cas) != 0).mean() < LEAST_IN_MAP:
        raise InputError(f"{imported.name} lies outside the map's density; fit it first.")
    atoms = model.atoms.copy()
    lacking = np.isnan(atoms[:, BACKBONE]).any(axis=(1, 2))
    atoms[lacking, BACKBONE] = backbones_from_cas(model.cas)[lacking]
    return model.replace(atoms=atoms)


def validate(
    density: DensityMap,
    prepared: DensityMap,
    imported: ImportedModel,
    readings: Readings,
    *,
    provenance: dict[str, Any],
) -> OutputFiles:
    model = imported.model
    daq, daq_ca = amino_acid_daq(model, readings), ca_daq(readings)
    columns = {"daq": daq, "daq_ca": daq_ca}
    columns |= {f"{name}_window": window_mean(model, values) for name, values in columns.items()}
    result = ScoreResult(
        **provenance,
        files=[],
        daq=round(float(daq.mean()), 3),
        daq_ca=round(float(daq_ca.mean()), 3),
        dot=round(dot_score(prepared, model), 3),
        quality=assess(density, model, imported.whole()),
        out_of_register=suspect_stretches(imported, readings),
        chains=[
            ChainScores(
                name=name,
                residues=[imported.labels[row] for row in rows],
                **{column: rounded(values[rows]) for column, values in columns.items()},
            )
            for name, rows in zip(imported.chain_names, groups(model.chain), strict=True)
        ],
    )
    return OutputFiles(files=(result.as_file(),))


def suspect_stretches(imported: ImportedModel, readings: Readings) -> list[SuspectStretch]:
    model = imported.model
    posterior = register_posterior(model, amino_evidence(readings))
    doubt = 1 - posterior[:, IN_REGISTER]
    posterior[:, IN_REGISTER] = 0
    stretches = []
    for name, rows in zip(imported.chain_names, groups(model.chain), strict=True):
        for (span,) in ndimage.find_objects(ndimage.label(doubt[rows] > SUSPECT)[0]):
            if len(flagged := rows[span]) >= SHORTEST_SUSPECT:
                state = posterior[flagged].sum(axis=0).argmax()
                stretches.append(
                    SuspectStretch(
                        chain=name,
                        first=imported.labels[flagged[0]],
                        last=imported.labels[flagged[-1]],
                        shift=None if state == LOST else int(SHIFTS[state]),
                        probability=round(float(doubt[flagged].mean()), 2),
                    )
                )
    return stretches
