"""The contents of `hits.json`."""

from typing import Literal

from pydantic import BaseModel

HITS_FILE = "hits.json"


class Hit(BaseModel):
    """A database's protein that resembles a chain that was traced without any sequence."""

    trace: int  # numbered from 1, the longest first
    trace_residues: int
    rank: int  # among that trace's hits, from 1
    name: str
    first: int  # the part of the protein that is matched, from 1
    last: int
    bits: float
    e_value: float
    agreement: float  # the bits, over those expected of the true sequence
    accepted: bool  # the protein is built


class Hits(BaseModel):
    format: Literal[1] = 1
    proteins_searched: int
    traces: int
    hits: list[Hit]
