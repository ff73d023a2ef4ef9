"""The operator's settings. Each is an environment variable: `nats_url` is TOPMAST_NATS_URL."""

from typing import Self, TypeVar
from urllib.parse import urlsplit

from pydantic import ByteSize, DirectoryPath, Field, FilePath, ValidationError, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from topmast_api.channel import is_loopback
from topmast_core.errors import InputError

PREFIX = "TOPMAST_"
GATEWAY_PORT = 7400
MAX_CACHE_HOURS = 7 * 24


class Listening(BaseSettings):
    """Where a process listens."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    host: str = "127.0.0.1"
    port: int = Field(default=GATEWAY_PORT, ge=1, le=65535)
    metrics_port: int = Field(default=GATEWAY_PORT + 1, ge=1, le=65535)
    tls_cert: FilePath | None = None
    tls_key: FilePath | None = None
    threads: int | None = Field(default=None, ge=1)

    @model_validator(mode="after")
    def _listens_safely(self) -> Self:
        if bool(self.tls_cert) != bool(self.tls_key):
            raise ValueError("TOPMAST_TLS_CERT and TOPMAST_TLS_KEY go together")
        if not (self.tls_cert or is_loopback(self.host)):
            raise ValueError("listening beyond loopback needs TOPMAST_TLS_CERT and TOPMAST_TLS_KEY")
        return self


class BusConfig(Listening):
    """Enough to manage tokens."""

    ca: FilePath | None = None  # that signed the certificates of NATS and MinIO
    nats_url: str = "nats://127.0.0.1:4222"  # or several, with commas between
    nats_user: str
    nats_password: str = Field(repr=False)
    nats_replicas: int = Field(default=1, ge=1, le=5)

    @model_validator(mode="after")
    def _reaches_nats_safely(self) -> Self:
        for url in self.nats_url.split(","):
            _require_tls(url, "tls", "TOPMAST_NATS_URL")
        return self


class Config(BusConfig):
    minio_url: str = "http://127.0.0.1:9000"
    minio_user: str
    minio_password: str = Field(repr=False)
    minio_bucket: str = "topmast"
    metrics_token: str | None = Field(default=None, repr=False)
    stack_folder: DirectoryPath | None = None  # of a local stack, whose disk the services can see

    max_upload: ByteSize = ByteSize(8 << 30)
    max_decompressed: ByteSize = ByteSize(8 << 30)
    max_queued_jobs: int = Field(default=100, ge=1, le=10_000)  # unfinished, for each token

    attempts: int = Field(default=6, ge=1)
    retry_seconds: float = Field(default=5, ge=0)  # before the second attempt; it doubles each time
    ack_seconds: float = Field(default=30, ge=2)  # of silence, before a worker is taken for dead
    task_hours: float = Field(default=12, gt=0)
    drain_seconds: float = Field(default=300, ge=0)

    cache_hours: float = Field(default=24, ge=0, le=MAX_CACHE_HOURS)
    retention_days: float | None = Field(default=None, gt=0)
    sweep_seconds: float = Field(default=60, gt=0)

    @model_validator(mode="after")
    def _serves_safely(self) -> Self:
        _require_tls(self.minio_url, "https", "TOPMAST_MINIO_URL")
        if not (self.metrics_token or is_loopback(self.host)):
            raise ValueError("listening beyond loopback needs TOPMAST_METRICS_TOKEN")
        return self


def _require_tls(url: str, scheme: str, variable: str) -> None:
    parts = urlsplit(url)
    if parts.scheme != scheme and not is_loopback(parts.hostname):
        raise ValueError(f"{variable} must begin with {scheme}:// unless it is on loopback")


Kind = TypeVar("Kind", bound=Listening)


def from_environment(kind: type[Kind]) -> Kind:
    try:
        return kind()
    except ValidationError as error:
        faults = [
            "".join(f"{PREFIX}{name}: ".upper() for name in fault["loc"][:1])
            + fault["msg"].removeprefix("Value error, ")
            for fault in error.errors()
        ]
        raise InputError("; ".join(faults) + ".") from None  # the cause would show passwords


def without_config(environment: dict[str, str]) -> dict[str, str]:
    """What stages may see: their own settings, but none of the service's, nor its passwords."""
    own = {f"{PREFIX}{name}".upper() for name in Config.model_fields} - {"TOPMAST_CA"}
    return {name: value for name, value in environment.items() if name.upper() not in own}
