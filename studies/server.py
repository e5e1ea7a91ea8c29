"""The production server, and the worker beside it."""

import contextlib
import gc
import os
import socket
import subprocess
import sys
import threading
import time

import uvicorn
from django.conf import settings

from protection.errors import UserError
from studies.links import find_address

LOOPBACK = "127.0.0.1"
BACKLOG = 2048
RESTART_S = 5


def listen(host: str, port: int) -> tuple[socket.socket, str]:
    """Take the port before any link is printed, and give the address that links start with."""
    if host in ("0.0.0.0", "::") and not settings.PUBLIC_URL:
        raise UserError("Set FACESTUDY_URL to the address at which raters will reach this server.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=BACKLOG)
    except OSError as error:
        raise UserError(f"Cannot listen on port {port} of {host}: {error.strerror}.") from None
    name = f"[{host}]" if ":" in host else host
    settings.ALLOWED_HOSTS.append(name)
    return listener, find_address(listener.getsockname()[1], name)


def keep_worker() -> None:
    """Run a worker, and another if it dies. It ends when this process does and its pipe closes."""
    start = "from facestudy.console import main; main()"
    command = [sys.executable, "-P", "-c", start, "worker", "--attached"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    while True:
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, env=environment
        ) as worker:
            worker.wait()
        time.sleep(RESTART_S)


def allow_connections() -> None:
    """A browser opens several, and a shell's usual limit is 1,024 files, or 256 on macOS."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        for wanted in 10_240, 65_536:
            with contextlib.suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def serve(listener: socket.socket, worker: bool = True) -> None:
    config = uvicorn.Config(
        "facestudy.asgi:application",
        lifespan="off",
        access_log=False,  # It would hold addresses and recruiters' ids.
        log_config=None,
        timeout_keep_alive=30,
        server_header=False,
        backlog=BACKLOG,
        timeout_graceful_shutdown=5,
        ws_max_size=1024,  # Pages only listen.
    )
    allow_connections()
    config.load()
    gc.freeze()  # A full collection of all that is imported would stall every rater.
    if worker:
        threading.Thread(target=keep_worker, daemon=True).start()
    uvicorn.Server(config).run([listener])
