"""What a running job tells whoever is watching."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Event:
    kind: Literal["started", "progress", "notice", "finished"]
    task: str
    stage: str
    fraction: float = 0.0  # of the task, with "progress"
    seconds: float = 0.0  # that the task took, with "finished"
    message: str = ""  # with "notice"


Observer = Callable[[Event], None]
