"""The files that `topmast fit` delivers: the user's own file, moved."""

from typing import Any

import numpy as np

from topmast_core.files.source_file import OutputFile, OutputFiles
from topmast_core.results.fit import FitResult, FittedChain, FittedPart, RigidPose
from topmast_core.results.result import MODEL_FILE
from topmast_core.structure.header import without_frame
from topmast_core.structure.structure import Structure
from topmast_core.structure.views import View, protein_of
from topmast_core.structure.writing import to_mmcif
from topmast_fitter.copying import docked_structure
from topmast_fitter.docking import DockedChain, Docking


def publish(structure: Structure, docking: Docking, *, provenance: dict[str, Any]) -> OutputFiles:
    structure, protein = without_frame(structure), protein_of(structure)
    fitted, names = docked_structure(structure, protein, docking)
    files, poses = [_file(MODEL_FILE, fitted)], []
    for index, score in enumerate(docking.poses.score):
        rotation, shift = docking.poses.rotation[index], docking.poses.shift[index]
        files.append(_file(f"poses/pose_{index + 1:02}.cif", structure.moved(rotation, shift)))
        poses.append(
            RigidPose(
                file=files[-1].name, significance=round(score, 1),
                rotation=rotation.T.tolist(), shift=shift.tolist(),
            )
        )  # fmt: skip
    chains = [_summary(protein, *own) for own in zip(docking.chains, names, strict=True)]
    result = FitResult(**provenance, files=[f.name for f in files], chains=chains, poses=poses)
    return OutputFiles(files=(*files, result.as_file()))


def _file(name: str, structure: Structure) -> OutputFile:
    rounded = structure.atoms.replace(xyz=structure.atoms.xyz.round(3))
    return OutputFile.of_text(name, to_mmcif(structure.replace(atoms=rounded)))


def _summary(protein: View, docked: DockedChain, name: str) -> FittedChain:
    rows, labels = np.flatnonzero(protein.model.chain == docked.chain), protein.labels
    parts = [FittedPart(significance=round(score, 1), ranges=[]) for score in docked.poses.score]
    for run in np.split(rows, np.flatnonzero(np.diff(docked.part)) + 1):
        parts[docked.part[run[0] - rows[0]]].ranges.append((labels[run[0]], labels[run[-1]]))
    return FittedChain(name=name, source=protein.chain_names[docked.chain], parts=parts)
