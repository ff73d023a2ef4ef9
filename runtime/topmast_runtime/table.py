"""Typed rows in a JetStream key-value bucket, changed by compare-and-set."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Generic, Self, TypeVar

from nats.js.errors import BucketNotFoundError, KeyNotFoundError, KeyWrongLastSequenceError
from nats.js.kv import KeyValue

from topmast_runtime.bus import Bus
from topmast_runtime.messages import Stored

Row = TypeVar("Row", bound=Stored)


class Table(Generic[Row]):
    def __init__(self, bus: Bus, name: str, bucket: KeyValue, row: type[Row]) -> None:
        self._bus, self._name, self._bucket, self._row = bus, name, bucket, row

    @classmethod
    async def open(cls, bus: Bus, name: str, row: type[Row], ttl: float | None = None) -> Self:
        name = f"topmast-{name}"
        try:
            bucket = await bus.jetstream.key_value(name)
        except BucketNotFoundError:
            # Not direct, since a replica's answer may be stale.
            bucket = await bus.jetstream.create_key_value(
                bucket=name, ttl=ttl, replicas=bus.replicas, direct=False
            )
        return cls(bus, name, bucket, row)

    def _encoded(self, row: Row) -> bytes:
        return self._bus.checked(row.model_dump_json())

    async def get(self, key: str) -> Row | None:
        with suppress(KeyNotFoundError):
            return self._row.model_validate_json((await self._bucket.get(key)).value or b"")
        return None

    async def put(self, key: str, row: Row) -> None:
        await self._bucket.put(key, self._encoded(row))

    async def create(self, key: str, row: Row) -> bool:
        """False if the key is taken."""
        with suppress(KeyWrongLastSequenceError):
            await self._bucket.create(key, self._encoded(row))
            return True
        return False

    async def change(
        self, key: str, edit: Callable[[Row], Awaitable[Row]]
    ) -> tuple[Row, Row] | None:
        """The row before and after `edit`, which is run again if another writer gets in first."""
        while True:
            try:
                entry = await self._bucket.get(key)
            except KeyNotFoundError:
                return None
            before = self._row.model_validate_json(entry.value or b"")
            after = await edit(before)
            with suppress(KeyWrongLastSequenceError):
                if after != before:
                    await self._bucket.update(key, self._encoded(after), entry.revision)
                return before, after

    async def delete(self, key: str) -> None:
        """The bucket's own ways leave a marker for ever, which `keys` would list."""
        subject = f"$KV.{self._name}.{key}"
        await self._bus.jetstream.purge_stream(f"KV_{self._name}", subject=subject)

    async def keys(self, pattern: str = ">") -> list[str]:
        """The bucket's own listing can end before its keys have arrived, and so find none."""
        prefix = f"$KV.{self._name}."
        subjects = await self._bus.subjects(f"KV_{self._name}", prefix + pattern)
        return sorted(subject.removeprefix(prefix) for subject in subjects)
