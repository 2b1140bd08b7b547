"""Inputs at and past each stated limit, under a cap on memory and time (Linux only).

python -m analysis.command_limits
"""

import gzip
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import httpx

from tests.servers import Server, write_study

MEMORY, SECONDS = 3_000_000_000, 60


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))


def attempt(case, line):
    command = [sys.executable, "-m", "crowdval", *line.split()]
    began = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, timeout=SECONDS, preexec_fn=cap)
    outcome = done.stderr.splitlines()[-1] if done.returncode else "Done."
    print(f"| {case} | {time.perf_counter() - began:.1f} | {outcome} |")


def main():
    print("| Input | Seconds | Outcome |\n|---|---|---|")
    with Path("huge.csv").open("wb") as file:
        file.truncate(9_000_000_000)
    attempt("A 9 GB corpus", "train huge.csv")
    attempt("A 9 GB ratings file", "analyze huge.csv --scale 1:7")
    Path("packed.csv.gz").write_bytes(
        gzip.compress(b"item\n") + gzip.compress(b"word\n" * 2_000_000) * 100
    )
    attempt("Items that unpack to 1 GB", "build-items --from packed.csv.gz")
    for millions in (9.9, 10.1):
        Path("long.csv").write_text("text\n" + "tax relief " * int(millions * 1e6 / 11) + "\n")
        attempt(f"A document of {millions} million characters", "predict long.csv -o scores.csv")
    for count in (20_000, 20_001):
        Path("items.csv").write_text("item\n" + "".join(f"word {n}\n" for n in range(count)))
        attempt(f"{count:,} items", "build-items --from items.csv")
    with Server(write_study(Path("served")).folder) as server:
        entry = f"{server.url}/?PROLIFIC_PID={'0' * 24}"
        page = httpx.get(entry, follow_redirects=True).url
        began = time.perf_counter()
        status = httpx.post(page, data={"consent": "yes", "padding": "x" * 100_000}).status_code
        print(f"| A request of 100 kB | {time.perf_counter() - began:.1f} | HTTP {status} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        main()
