"""The HTTP port: /metrics for Prometheus and KEDA, /livez and /readyz for probes."""

import hmac
import ssl
from collections.abc import Awaitable, Callable

from aiohttp import web
from prometheus_client import generate_latest

from topmast_runtime.config import Config


async def start_monitoring(
    config: Config, why_unready: Callable[[], str], refresh: Callable[[], Awaitable[None]]
) -> web.AppRunner:
    async def live(request: web.Request) -> web.Response:
        return web.Response()

    async def ready(request: web.Request) -> web.Response:
        cause = why_unready()
        return web.Response(status=503 if cause else 200, text=cause)

    async def metrics(request: web.Request) -> web.Response:
        offered = request.headers.get("Authorization", "").encode(errors="replace")
        wanted = f"Bearer {config.metrics_token}".encode()
        if config.metrics_token and not hmac.compare_digest(offered, wanted):
            raise web.HTTPUnauthorized(headers={"WWW-Authenticate": "Bearer"})
        await refresh()
        return web.Response(
            body=generate_latest(), headers={"Content-Type": "text/plain; version=0.0.4"}
        )

    app = web.Application()
    app.add_routes([web.get("/livez", live), web.get("/readyz", ready)])
    app.add_routes([web.get("/metrics", metrics)])
    tls = None
    if config.tls_cert:
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        tls.load_cert_chain(config.tls_cert, config.tls_key)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    await web.TCPSite(runner, config.host, config.metrics_port, ssl_context=tls).start()
    return runner
