"""Run the survey on granian."""

import gc
import logging
import multiprocessing
import os
import socket
import sys
import threading
from contextlib import suppress
from functools import partial

from flask import Flask
from granian import Granian
from granian.constants import HTTPModes, Interfaces
from granian.http import HTTP1Settings
from granian.log import LogLevels

from crowdval.errors import CrowdvalError
from crowdval.store.opening import open_database
from crowdval.survey.app import MAX_REQUEST_BYTES, create_app
from crowdval.survey.deployment import Deployment

THREADS = 64
"""Started as needed. A thread waits for a slow upload or a commit, so a few are not enough."""
MAX_CLIENTS = 8192


def free_address(host: str, port: int) -> str:
    """Return the IP address to listen on, having checked that the port is free there.

    granian would share a port with a server that is already on it, and the two would then
    split the arrivals between their studies.
    """
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        with socket.create_server((host, port), family=family) as probe:
            return str(probe.getsockname()[0])
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise CrowdvalError(
            f"Cannot listen on {host} port {port}: {reason}. Stop the server that is already "
            "there, or choose another --host or --port."
        ) from error


def run_server(deployment: Deployment, address: str, port: int, workers: int) -> None:
    """Serve until interrupted. There is no access log, since addresses hold ids and tokens."""
    _allow_open_files(MAX_CLIENTS + 256)
    server = Granian(
        "crowdval",
        address=address,
        port=port,
        interface=Interfaces.WSGI,
        workers=workers,
        blocking_threads=THREADS,
        backlog=MAX_CLIENTS,
        backpressure=MAX_CLIENTS,
        http=HTTPModes.http1,
        http1_settings=HTTP1Settings(max_buffer_size=MAX_REQUEST_BYTES),
        websockets=False,
        log_level=LogLevels.error,
        respawn_failed_workers=True,
        workers_kill_timeout=5,
    )
    server.serve(target_loader=partial(_start_worker, deployment), wrap_loader=False)
    if deployment.url.get_backend_name() == "sqlite":
        # Closing the last connection folds the -wal file in, so that the one file holds everything.
        with open_database(deployment.url):
            pass


def _allow_open_files(count: int) -> None:
    """The usual limits, 256 on macOS and 1,024 on Linux, are below a launch's connections."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        allowed = count if hard == resource.RLIM_INFINITY else min(count, hard)
        if 0 <= soft < allowed:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))


def _start_worker(deployment: Deployment) -> Flask:
    logging.basicConfig(format="%(asctime)s %(message)s")
    threading.Thread(target=_end_with_parent, daemon=True).start()
    app = create_app(deployment)
    gc.freeze()  # Or each full collection would go through all that was imported.
    return app


def _end_with_parent() -> None:
    """Keep a worker from holding the port after its server has been killed outright."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
