"""Connecting to a Topmast service so that the token never crosses a network in the clear."""

import ipaddress
from pathlib import Path
from urllib.parse import urlsplit

import grpc

KEEPALIVE_MS = 60_000  # so that a watch notices a dead peer, and firewalls keep it open
_OPTIONS = [
    ("grpc.keepalive_time_ms", KEEPALIVE_MS),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.initial_reconnect_backoff_ms", 200),
    ("grpc.max_reconnect_backoff_ms", 2000),
    ("grpc.max_receive_message_length", 64 << 20),  # a full page of jobs
]


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def needs_tls(address: str, ca: Path | str | None) -> bool:
    """Always, unless HOST:PORT is on this machine and no certificate authority is given."""
    return bool(ca) or not is_loopback(urlsplit(f"//{address}").hostname)


def open_channel(address: str, ca: Path | None) -> grpc.Channel:
    if not needs_tls(address, ca):
        return grpc.insecure_channel(address, [*_OPTIONS, ("grpc.enable_http_proxy", 0)])
    credentials = grpc.ssl_channel_credentials(ca.read_bytes() if ca else None)
    return grpc.secure_channel(address, credentials, _OPTIONS)
