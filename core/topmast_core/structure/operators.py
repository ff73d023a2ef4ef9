"""How the copies in a model are related."""

from typing import Literal

from topmast_core.record import Record


class Operator(Record):
    """Takes one chain onto another: x' = rotation · x + shift, in Å."""

    from_chain: str
    to_chain: str
    rotation: tuple[tuple[float, ...], ...]
    shift: tuple[float, ...]
    rmsd: float  # Å, over all the Cα that both have


class Symmetry(Record):
    kind: Literal["none", "point group", "helical", "local"]
    group: str | None = None  # C4, D7, T, O or I
    twist: float | None = None  # degrees, of a helix
    rise: float | None = None  # Å
    operators: tuple[Operator, ...] = ()

    def renamed(self, names: list[str]) -> "Symmetry":
        """With chains, which are found by their index, called by their names."""
        operators = (
            each.replace(from_chain=names[int(each.from_chain)], to_chain=names[int(each.to_chain)])
            for each in self.operators
        )
        return self.replace(operators=tuple(operators))

    def describe(self) -> str:
        if self.kind == "helical":
            return f"helical, twist {self.twist:.1f}°, rise {self.rise:.2f} Å"
        return self.group or self.kind
