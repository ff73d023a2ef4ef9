"""The two records of 0.1.0 that are now structures: an imported model, and obstacles."""

from typing import Any

import gemmi
import numpy as np

from topmast_core.structure.reading import from_gemmi
from topmast_core.structure.structure import Structure
from topmast_core.structure.views import protein_of

UNKNOWN_ATOM = "HETATM    1  UNK UNX A   1       0.000   0.000   0.000  1.00  0.00           X"


def as_structure(fields: dict[str, Any]) -> Structure:
    if "mmcif" not in fields:
        points, one = fields["atoms"], _read(UNKNOWN_ATOM, "obstacles")
        atoms = one.atoms.select("atoms", np.zeros(len(points), int))
        return one.replace(atoms=atoms.replace(xyz=points))
    structure = _read(fields["mmcif"].tobytes().decode(), fields["name"])
    # One that was moved into a map's box kept the text as it was.
    shift = fields["model"].anchors[0] - protein_of(structure).model.anchors[0]
    return structure.moved(np.eye(3), shift)


def _read(text: str, name: str) -> Structure:
    parsed = gemmi.read_structure_string(text, format=gemmi.CoorFormat.Detect)
    parsed.setup_entities()
    structure = from_gemmi(parsed, name)
    return structure.fixing(~structure.water)
