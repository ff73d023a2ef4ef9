"""How much of the paper's parameter sweep each effort runs."""

from dataclasses import dataclass

from topmast_core.choices import Effort

HARD_FROM = 3.8  # Å; on sharper maps, bidding only finds the walks again

# Θ, M and Ψ: every combination is routed and threaded.
RoutingGrid = tuple[tuple[float, ...], tuple[int, ...], tuple[int, ...]]


@dataclass(frozen=True)
class Sweep:
    growth_rounds: int
    walks: int
    for_one_protein: RoutingGrid = ((), (), ())
    for_several: RoutingGrid = ((), (), ())
    bids: bool = False  # the chains of a rough model bid for places, before the first real one
    mends: bool = False  # a doubtful model is read again after refinement, and rebuilt
    model_for_each: bool = False  # combination of Θ, M and Ψ, besides the one from all of them
    refined: int = 1  # how many of the likeliest backbones get all atoms


def sweep_for(effort: Effort, resolution: float) -> Sweep:
    if effort == "fast":
        return Sweep(growth_rounds=3, walks=1)
    if effort == "standard":
        middle = (0.4,), (10,), (5,)
        return Sweep(6, 3, middle, middle, bids=resolution >= HARD_FROM, mends=True)
    one = (0.3, 0.4, 0.5), (1, 5, 10), (5, 10)
    several = (0.3, 0.4, 0.5), (5, 10, 20, 40), (5, 10, 20)
    return Sweep(12, 24, one, several, bids=True, mends=True, model_for_each=True, refined=4)
