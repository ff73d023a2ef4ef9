"""Templates: the chains of predicted or homologous models, numbered by the job's sequences."""

from typing import Annotated, TypedDict

import numpy as np

from topmast_core.record import Record, Shape


class Template(Record):
    """One chain's residues that align to one protein, in order and in their file's frame."""

    name: str  # for messages
    source: int  # templates with the same source share a frame
    entity: int  # index into the job's sequences
    identity: float  # share of the aligned residues that are the same amino acid
    position: Annotated[np.ndarray, Shape("residues", np.int32)]  # 0-based, in the protein
    atoms: Annotated[np.ndarray, Shape("residues 4 3")]  # N, Cα, C and O, in Å
    trust: Annotated[np.ndarray, Shape("residues")]  # from 0 for disorder to 1

    @property
    def anchors(self) -> np.ndarray:
        """(residues, 3) Å."""
        return self.atoms[:, 1]


class TemplateFacts(TypedDict):
    templates: int


class Templates(Record):
    templates: tuple[Template, ...]

    def facts(self) -> TemplateFacts:
        return {"templates": len(self.templates)}
