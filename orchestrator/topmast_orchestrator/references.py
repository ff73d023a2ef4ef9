"""How a protocol calls stages on results that do not exist yet, in a way that mypy can check."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Concatenate, Generic, ParamSpec, Protocol, TypeVar, overload

from topmast_core.record import Record

T_co = TypeVar("T_co", covariant=True)
R = TypeVar("R", bound=Record)
P = ParamSpec("P")
A = TypeVar("A")
B = TypeVar("B")
C = TypeVar("C")
D = TypeVar("D")
E = TypeVar("E")
F = TypeVar("F")
G = TypeVar("G")
H = TypeVar("H")


class Ref(str, Generic[T_co]):
    """The name of a task or of a job's input, typed as the record that it stands for."""

    def _list_type(self) -> list[T_co]:
        """Never called. It tells mypy that a list of `Ref[Model]` stands for a `list[Model]`."""
        raise NotImplementedError


class _ItemOf(Protocol[T_co]):
    def _list_type(self) -> T_co: ...


Input = Ref[A] | Sequence[_ItemOf[A]]  # what stands for a stage's parameter of type A


class HasFacts(Protocol[T_co]):
    def facts(self) -> T_co: ...


class StageCaller(ABC):
    """Types cannot be mapped over parameters, so `run` is declared for each number of inputs."""

    @abstractmethod
    def _add_task(self, name: str, stage: str, inputs: Any, options: Any) -> str: ...

    # fmt: off
    @overload
    def run(
        self, name: str, stage: Callable[P, R], /, *_: P.args, **options: P.kwargs
    ) -> Ref[R]: ...
    @overload
    def run(
        self, name: str, stage: Callable[Concatenate[A, P], R],
        a: Input[A], /, *_: P.args, **options: P.kwargs,
    ) -> Ref[R]: ...
    @overload
    def run(
        self, name: str, stage: Callable[Concatenate[A, B, P], R],
        a: Input[A], b: Input[B], /, *_: P.args, **options: P.kwargs,
    ) -> Ref[R]: ...
    @overload
    def run(
        self, name: str, stage: Callable[Concatenate[A, B, C, P], R],
        a: Input[A], b: Input[B], c: Input[C], /, *_: P.args, **options: P.kwargs,
    ) -> Ref[R]: ...
    @overload
    def run(
        self, name: str, stage: Callable[Concatenate[A, B, C, D, P], R],
        a: Input[A], b: Input[B], c: Input[C], d: Input[D], /, *_: P.args, **options: P.kwargs,
    ) -> Ref[R]: ...
    @overload
    def run(
        self, name: str, stage: Callable[Concatenate[A, B, C, D, E, P], R],
        a: Input[A], b: Input[B], c: Input[C], d: Input[D], e: Input[E],
        /, *_: P.args, **options: P.kwargs,
    ) -> Ref[R]: ...
    @overload
    def run(
        self, name: str, stage: Callable[Concatenate[A, B, C, D, E, F, P], R],
        a: Input[A], b: Input[B], c: Input[C], d: Input[D], e: Input[E], f: Input[F],
        /, *_: P.args, **options: P.kwargs,
    ) -> Ref[R]: ...
    @overload
    def run(
        self, name: str, stage: Callable[Concatenate[A, B, C, D, E, F, G, P], R],
        a: Input[A], b: Input[B], c: Input[C], d: Input[D], e: Input[E], f: Input[F],
        g: Input[G], /, *_: P.args, **options: P.kwargs,
    ) -> Ref[R]: ...
    @overload
    def run(
        self, name: str, stage: Callable[Concatenate[A, B, C, D, E, F, G, H, P], R],
        a: Input[A], b: Input[B], c: Input[C], d: Input[D], e: Input[E], f: Input[F],
        g: Input[G], h: Input[H], /, *_: P.args, **options: P.kwargs,
    ) -> Ref[R]: ...
    # fmt: on
    def run(self, name: str, stage: Any, /, *inputs: Any, **options: Any) -> Ref[Any]:
        """Add a task that calls `stage`, which is one of `stage_names`, and refer to its result."""
        return Ref(self._add_task(name, stage, inputs, options))
