"""The collector runs under uvicorn, in one process."""

import gc
import socket

import uvicorn
from starlette.applications import Starlette

from hang_assets.collector.limits import MAX_CONNECTIONS
from hang_assets.errors import UsageError

_SHUTDOWN_SECONDS = 10


def listen(host: str, port: int) -> socket.socket:
    """Port 0 takes a free port."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise UsageError(f"Cannot listen on {host}:{port}: {error.strerror}. Try another --port.") from None


def collector_server(app: Starlette) -> uvicorn.Server:
    """Return a server whose `run` takes the listening sockets."""
    config = uvicorn.Config(
        app,
        ws="none",
        log_config=None,
        log_level="error",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        limit_concurrency=MAX_CONNECTIONS,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    return uvicorn.Server(config)


def collect_garbage_often() -> None:
    """Undo the tuning for batch work. Each request leaves cycles, which may hold its body."""
    gc.freeze()
    gc.set_threshold(700, 10, 10)
