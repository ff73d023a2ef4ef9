"""How much of the paper's parameter sweep each effort runs."""

from dataclasses import dataclass

from topmast_core.settings import Effort


@dataclass(frozen=True)
class Sweep:
    growth_rounds: int
    walks: int  # the first is exact; the others are shaken
    thresholds: tuple[float, ...]  # Θ
    vehicles: tuple[int, ...]  # M
    repeats: tuple[int, ...]  # Ψ
    model_for_each: bool = False  # combination of the three, besides the one from all of them


def sweep_for(effort: Effort, several_proteins: bool) -> Sweep:
    if effort is Effort.FAST:
        return Sweep(3, 1, (), (), ())
    if effort is Effort.STANDARD:
        return Sweep(6, 3, (0.4,), (10,), (5,))
    if several_proteins:
        return Sweep(12, 8, (0.3, 0.4, 0.5), (5, 10, 20, 40), (5, 10, 20), True)
    return Sweep(12, 8, (0.3, 0.4, 0.5), (1, 5, 10), (5, 10), True)
