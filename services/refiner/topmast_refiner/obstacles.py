"""Atoms that a model must keep clear of, but that are not refined."""

from typing import Annotated

import numpy as np

from topmast_core.imported_model import ImportedModel
from topmast_core.record import Record, Shape


class Obstacles(Record):
    """Ligands, nucleic acids and kept chains. They stay put, and claim their own density."""

    atoms: Annotated[np.ndarray, Shape("atoms 3")]  # Å


NO_OBSTACLES = Obstacles(atoms=np.empty((0, 3)))


def obstacles_from(kept: list[ImportedModel]) -> Obstacles:
    """Every atom of the user's own models."""
    return NO_OBSTACLES.join("atoms", *(Obstacles(atoms=model.all_atoms) for model in kept))
