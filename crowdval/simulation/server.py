"""Runs the real server as a child process on loopback."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from crowdval.errors import CrowdvalError
from crowdval.simulation.browser import LOOPBACK, Browser
from crowdval.simulation.pages import Page
from crowdval.store.opening import delete_simulated
from crowdval.survey.deployment import deploy

_START_SECONDS = 120


@contextmanager
def rehearsal_server(folder: Path) -> Iterator[str]:
    """Serve a study from an empty simulated database, and yield the server's address."""
    delete_simulated(folder)
    deployment = deploy(folder, simulated=True)
    port = free_port()
    url = f"http://{LOOPBACK}:{port}"
    # The child holds a connection to this socket, which closes however this process ends.
    with socket.create_server((LOOPBACK, 0)) as lifeline:
        arguments = map(str, [folder, port, lifeline.getsockname()[1]])
        command = [sys.executable, "-P", "-m", __name__, *arguments]
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL)
        try:
            if json.loads(wait_for_page(process, f"{url}/health").source) != deployment.health:
                raise CrowdvalError(f"Port {port} is not serving this rehearsal; try again.")
            yield url
        finally:
            process.terminate()
            process.wait()


def free_port() -> int:
    """Find a loopback port that nothing listens on."""
    with socket.create_server((LOOPBACK, 0)) as probe:
        return int(probe.getsockname()[1])


def wait_for_page(process: "subprocess.Popen[bytes]", url: str) -> Page:
    """Get `url` as soon as the server that is starting in `process` answers."""
    deadline = time.monotonic() + _START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(ConnectionError), closing(Browser(url)) as browser:
            return browser.get(url)
        time.sleep(0.02)
    raise CrowdvalError("The server did not start; `crowdval serve --simulated` will say why.")


def _serve(folder: str, port: int, lifeline_port: int) -> None:
    from crowdval.survey.server import free_address, run_server

    def end_with_parent() -> None:
        # Not stdin: on Windows, a thread that waits on it hangs the start of a worker process.
        with suppress(OSError), socket.create_connection((LOOPBACK, lifeline_port)) as lifeline:
            lifeline.recv(1)
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
    run_server(deploy(folder, simulated=True), free_address(LOOPBACK, port), port, workers=1)


if __name__ == "__main__":
    _serve(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
