"""The contents of `result.json`."""

from importlib.metadata import version
from typing import Literal

from pydantic import BaseModel, Field, JsonValue

from topmast_core.source_file import OutputFile

RESULT_FILE = "result.json"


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
    daq: float
    dot: float
    score: float  # what the models are ranked by


class ChainResult(BaseModel):
    """A chain of the top model. The lists have one value for each built residue."""

    name: str
    numbers: list[int]
    daq: list[float]
    source: list[Literal["traced", "predicted"]]


class ProteinResult(BaseModel):
    name: str
    sequence: str
    chains: list[ChainResult]


class BuildResult(JobResult):
    models: list[RankedModel]
    proteins: list[ProteinResult]
