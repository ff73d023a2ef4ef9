"""The words that a job's options take. Apart from `settings`, so that `--help` loads no more."""

from typing import Literal

Method = Literal["deep", "mainmast"]
Effort = Literal["fast", "standard", "exhaustive"]
Refiner = Literal["built-in", "mdff", "rosetta", "none"]
Hand = Literal["auto", "keep", "flip"]
