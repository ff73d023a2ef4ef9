"""The life of one service process: connect, listen, work, and drain on SIGTERM."""

import asyncio
import logging
import signal
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from topmast_api.channel import KEEPALIVE_MS
from topmast_api.v1.objects_pb2_grpc import add_ObjectServiceServicer_to_server
from topmast_core.errors import TopmastError
from topmast_runtime.bus import NOT_ANSWERING, Bus
from topmast_runtime.config import Config
from topmast_runtime.guard import Guard
from topmast_runtime.logs import log_as_json
from topmast_runtime.monitoring import start_monitoring
from topmast_runtime.object_service import ObjectService
from topmast_runtime.object_store import ObjectStore
from topmast_runtime.tokens import Tokens
from topmast_runtime.vitals import Vitals

log = logging.getLogger(__name__)


@dataclass
class Process:
    """What a service is given, and what its set-up adds."""

    name: str
    config: Config
    bus: Bus
    store: ObjectStore
    tokens: Tokens
    vitals: Vitals
    server: grpc.aio.Server
    stopping: asyncio.Event = field(default_factory=asyncio.Event)
    loops: list[Coroutine[Any, Any, None]] = field(default_factory=list)  # end once `stopping`
    before_scrape: list[Callable[[], Awaitable[None]]] = field(default_factory=list)
    apis: list[str] = field(default_factory=list)

    def offer(self, api: str, add: Callable[[Any, Any], None], servicer: object) -> None:
        """Serve an API of the package topmast.v1, and beside it the one that moves its files."""
        add(servicer, self.server)
        add_ObjectServiceServicer_to_server(ObjectService(self.config, self.store), self.server)
        self.apis += [f"topmast.v1.{api}", "topmast.v1.ObjectService"]

    def why_unready(self) -> str:
        """Empty if it is ready."""
        if self.stopping.is_set():
            return f"The {self.name} is stopping."
        return self.vitals.trouble or ("" if self.bus.connection.is_connected else NOT_ANSWERING)

    async def refresh_metrics(self) -> None:
        for refresh in self.before_scrape:
            await refresh()


SetUp = Callable[[Process], Awaitable[None]]


def serve(name: str, config: Config, set_up: SetUp) -> None:
    log_as_json(name)
    asyncio.run(_live(name, config, set_up))


async def _live(name: str, config: Config, set_up: SetUp) -> None:
    bus, store = await Bus.connect(config), ObjectStore(config)
    await store.until_reachable()
    tokens, vitals = await Tokens.open(bus), Vitals(bus, store)
    options = [
        ("grpc.so_reuseport", 0),  # or two servers could share a port without a word
        ("grpc.http2.min_ping_interval_without_data_ms", KEEPALIVE_MS // 2),
    ]
    server = grpc.aio.server(interceptors=[Guard(tokens, vitals)], options=options)
    process = Process(name, config, bus, store, tokens, vitals, server)
    await set_up(process)
    await vitals.check()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, process.stopping.set)

    checks = health.aio.HealthServicer()
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    names = [*process.apis, health.SERVICE_NAME, reflection.SERVICE_NAME]
    reflection.enable_server_reflection(names, server)
    try:
        _bind(server, config)
        await server.start()
        monitoring = await start_monitoring(config, process.why_unready, process.refresh_metrics)
    except (RuntimeError, OSError) as error:
        raise TopmastError(f"The {name} cannot listen: {error}") from error
    log.info("ready", extra={"port": config.port})

    async with asyncio.TaskGroup() as group:  # a loop that fails takes the process down
        loops = [group.create_task(loop) for loop in process.loops]
        checking = group.create_task(vitals.keep_checking())
        # After an error from the server, the client never reconnects; only a restart mends that.
        while not (process.stopping.is_set() or bus.connection.is_closed):
            await _report_health(process, checks)
            await pause(process.stopping, 1)
        cut_off = bus.connection.is_closed
        process.stopping.set()
        log.info("draining")
        await checks.enter_graceful_shutdown()
        grace = 0 if cut_off else config.drain_seconds
        await asyncio.wait([group.create_task(server.stop(grace)), *loops], timeout=grace)
        for loop in (*loops, checking):
            loop.cancel()
    await monitoring.cleanup()
    if cut_off:
        raise TopmastError(f"NATS has cut the {name} off ({bus.connection.last_error}).")
    await bus.close()
    log.info("stopped")


def _bind(server: grpc.aio.Server, config: Config) -> None:
    host = f"[{config.host}]" if ":" in config.host else config.host
    if config.tls_cert and config.tls_key:
        pair = (config.tls_key.read_bytes(), config.tls_cert.read_bytes())
        server.add_secure_port(f"{host}:{config.port}", grpc.ssl_server_credentials([pair]))
    else:
        server.add_insecure_port(f"{host}:{config.port}")


async def _report_health(process: Process, checks: health.aio.HealthServicer) -> None:
    statuses = health_pb2.HealthCheckResponse
    for api in ["", *process.apis]:
        await checks.set(api, statuses.NOT_SERVING if process.why_unready() else statuses.SERVING)


async def pause(stopping: asyncio.Event, seconds: float) -> None:
    """Sleep, but wake for a shutdown."""
    with suppress(TimeoutError):
        await asyncio.wait_for(stopping.wait(), seconds)
