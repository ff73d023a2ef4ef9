"""Clients' tokens. Only their checksums are stored, and they are looked up on every call."""

import hashlib
import hmac
import secrets
from datetime import UTC, datetime
from typing import Self

from pydantic import TypeAdapter, ValidationError

from topmast_core.errors import InputError
from topmast_runtime.bus import Bus
from topmast_runtime.messages import Owner, Stored
from topmast_runtime.table import Table

VERSION = "topmast1"  # a token is VERSION_OWNER_SECRET
_OWNER = TypeAdapter(Owner)


class Grant(Stored):
    sha256: str
    issued: datetime


def _checksum(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def _is_owner(name: str) -> bool:
    try:
        return bool(_OWNER.validate_python(name))
    except ValidationError:
        return False


class Tokens:
    def __init__(self, grants: Table[Grant]) -> None:
        self._grants = grants

    @classmethod
    async def open(cls, bus: Bus) -> Self:
        return cls(await Table.open(bus, "tokens", Grant))

    async def issue(self, owner: str, replace: bool = False) -> str:
        if not _is_owner(owner):
            raise InputError("A token's name is up to 40 lower-case letters, digits and hyphens.")
        token = f"{VERSION}_{owner}_{secrets.token_hex(32)}"
        grant = Grant(sha256=_checksum(token), issued=datetime.now(UTC))
        if replace:
            await self._grants.put(owner, grant)
        elif not await self._grants.create(owner, grant):
            raise InputError(f"{owner} has a token; pass --replace to issue another in its place.")
        return token

    async def revoke(self, owner: str) -> None:
        if not (_is_owner(owner) and await self._grants.get(owner)):
            raise InputError(f"No token is named {owner!r}.")
        await self._grants.delete(owner)

    async def issued(self) -> dict[str, datetime]:
        grants = {owner: await self._grants.get(owner) for owner in await self._grants.keys()}
        return {owner: grant.issued for owner, grant in grants.items() if grant}

    async def owner_of(self, token: str) -> str | None:
        match token.split("_"):
            case [_, owner, _] if _is_owner(owner):
                grant = await self._grants.get(owner)
                if grant and hmac.compare_digest(grant.sha256, _checksum(token)):
                    return owner
        return None
