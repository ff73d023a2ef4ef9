"""The contents of `result.json`."""

from importlib.metadata import version
from typing import Literal

from pydantic import BaseModel, Field, JsonValue

from topmast_core.files.source_file import OutputFile
from topmast_core.results.quality import Quality
from topmast_core.results.survey import Survey, VoxelCheck
from topmast_core.structure.operators import Symmetry

RESULT_FILE = "result.json"
MODEL_FILE = "model.cif"
CONFIDENT_MODEL_FILE = "model_confident.cif"
FLIPPED_MAP_FILE = "map_flipped.mrc"

Verdict = Literal["reliable", "partly reliable", "unreliable"]
# Whether the given sequences are the specimen's. "unconfirmed": the map is too poor to say.
SequenceMatch = Literal["match", "relative", "mismatch", "unconfirmed"]


class JobResult(BaseModel):
    """What every kind of job records."""

    format: Literal[1] = 1
    version: str = Field(default_factory=lambda: version("topmast"))
    kind: str
    settings: dict[str, JsonValue]
    inputs: dict[str, dict[str, str]]  # by role: the file's name and sha256
    notices: list[str]
    seconds: dict[str, float]  # by stage
    files: list[str]  # the others in the folder, which are this job's to replace

    def as_file(self) -> OutputFile:
        return OutputFile.of_text(RESULT_FILE, self.model_dump_json() + "\n")


class RankedModel(BaseModel):
    file: str
    label: str
    residues: int
    confident_residues: int  # that keep their name in the confident model
    daq: float | None  # None from MAINMAST, which consults no network
    dot: float
    score: float  # what the models are ranked by


class ChangedResidue(BaseModel):
    """The density shows another amino acid than the sequence has. Both are one-letter codes."""

    number: int
    given: str
    seen: str


class ChainResult(BaseModel):
    """A chain of the top model. The lists have one value for each built residue.

    MAINMAST's confidences are not chances, but the shares of its traces that agree.
    """

    name: str
    numbers: list[int]
    confidence: list[float]  # the chance of being the right amino acid within 3 Å
    backbone_confidence: list[float]  # the chance that any residue's Cα is within 3 Å
    daq: list[float] | None
    source: list[Literal["traced", "predicted"]]
    identity: float | None = None  # estimated, if the sequence looks like a relative's
    changed: list[ChangedResidue] = []


class ProteinResult(BaseModel):
    name: str
    sequence: str
    given: bool  # by the user; otherwise the sequence is guessed from the density
    chains: list[ChainResult]


class NucleicAcidResult(ProteinResult):
    kind: Literal["RNA", "DNA"]


class Completeness(BaseModel):
    """Shares from 0 to 1. A kept model counts as built."""

    sequences: float | None  # of the given residues, that are built; None if none was given
    density: float  # of the volume of clear density, that lies near an atom


class BuildResult(JobResult):
    verdict: Verdict
    sequence_match: SequenceMatch | None = None
    completeness: Completeness | None = None
    survey: Survey | None  # these two need the networks, so MAINMAST has neither
    voxel_size: VoxelCheck | None
    symmetry: Symmetry
    quality: Quality
    models: list[RankedModel]
    proteins: list[ProteinResult]
    nucleic_acids: list[NucleicAcidResult] = []

    @property
    def molecules(self) -> list[ProteinResult]:
        return [*self.proteins, *self.nucleic_acids]

    @property
    def sequenced(self) -> bool:
        """Whether residues' names come from given sequences; otherwise they are all guesses."""
        return self.sequence_match != "mismatch" and any(p.given for p in self.molecules)


class ChainScores(BaseModel):
    """A chain of a model that was handed in. The lists have one value for each residue."""

    name: str
    residues: list[str]  # the file's numbers and insertion codes
    daq: list[float]
    daq_window: list[float]  # averaged over 19 residues
    daq_ca: list[float]
    daq_ca_window: list[float]


class SuspectStretch(BaseModel):
    chain: str
    first: str
    last: str
    shift: int | None  # the density at residue i is that of i + shift; None if no shift fits
    probability: float  # of being out of register


class ScoreResult(JobResult):
    daq: float
    daq_ca: float
    dot: float
    quality: Quality
    out_of_register: list[SuspectStretch]
    chains: list[ChainScores]
