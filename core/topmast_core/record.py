"""The base of every record that stages exchange: frozen, and checked on construction."""

from dataclasses import dataclass
from typing import Any, Self, TypedDict

import numpy as np
from numpy.typing import DTypeLike
from pydantic import BaseModel, ConfigDict, JsonValue, model_validator
from pydantic_core import CoreSchema, core_schema

Facts = dict[str, JsonValue]


class NoFacts(TypedDict):
    pass


@dataclass(frozen=True)
class Shape:
    """Annotates an array field: `Annotated[np.ndarray, Shape("residues 3", np.float32)]`.

    A named axis has one length throughout its record.
    """

    axes: str
    dtype: DTypeLike = np.float32

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> CoreSchema:
        return core_schema.no_info_plain_validator_function(self._convert)

    def _convert(self, value: Any) -> np.ndarray:
        array = np.ascontiguousarray(value, self.dtype)
        if array.ndim != len(self.axes.split()):
            raise ValueError(f"expected axes ({self.axes}), got shape {array.shape}")
        return array


class Record(BaseModel):
    """Fields are arrays with a `Shape`, JSON values, other records, and tuples of those."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @model_validator(mode="after")
    def _axes_agree(self) -> Self:
        lengths: dict[str, int] = {}
        for name, field in type(self).model_fields.items():
            for shape in (note for note in field.metadata if isinstance(note, Shape)):
                actual = getattr(self, name).shape
                for axis, length in zip(shape.axes.split(), actual, strict=True):
                    expected = int(axis) if axis.isdigit() else lengths.setdefault(axis, length)
                    if length != expected:
                        raise ValueError(f"{name} is {actual}, but axis {axis} is {expected} long")
        return self

    def replace(self, **changes: Any) -> Self:
        return type(self)(**(dict(self) | changes))

    def select(self, axis: str, chosen: np.ndarray | slice) -> Self:
        """This record with every array whose first axis is `axis` indexed by `chosen`."""
        return self.replace(**{name: getattr(self, name)[chosen] for name in self._along(axis)})

    def join(self, axis: str, *others: Self) -> Self:
        """This record with the rows that `others` have along `axis` appended."""
        return self.replace(
            **{
                name: np.concatenate([getattr(part, name) for part in (self, *others)])
                for name in self._along(axis)
            }
        )

    @classmethod
    def _along(cls, axis: str) -> list[str]:
        return [
            name
            for name, field in cls.model_fields.items()
            if any(isinstance(n, Shape) and n.axes.split()[0] == axis for n in field.metadata)
        ]

    def facts(self) -> NoFacts:
        """The few small values that the protocol may branch on, as a TypedDict of JSON values."""
        return {}
