"""A record that only earlier releases made."""

from typing import Annotated

import numpy as np

from topmast_core.record import Record, Shape


class Obstacles(Record):
    atoms: Annotated[np.ndarray, Shape("atoms 3")]  # Å
