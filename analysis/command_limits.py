"""Inputs at and past each stated limit, under a cap on memory and CPU time (Linux only).

python -m analysis.command_limits
"""

import gzip
import os
import resource
import shlex
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import httpx
import numpy as np
import pandas as pd

from tests.servers import Server, cpu_seconds, write_study

MEMORY, SECONDS = 3_000_000_000, 60


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))


def attempt(case, line):
    command = [sys.executable, "-m", "crowdval", *shlex.split(line)]
    before = sum(os.times()[2:4])
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap)
    outcome = "Done."
    if done.returncode:
        outcome = done.stderr.splitlines()[-1] if done.returncode > 0 else "Stopped at the cap."
    print(f"| {case} | {sum(os.times()[2:4]) - before:.1f} | {outcome} |")


def write(name, **columns):
    pd.DataFrame(columns).to_csv(name, index=False)


def files():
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


def samples_and_topics():
    write("corpus.csv", text=[f"Text number {n}." for n in range(30_000)], score=range(30_000))
    sample = "build-items --study sample --sample corpus.csv --prediction-column score"
    attempt("A sample of 20,001", f"{sample} --size 20001")
    for count in (4_000, 4_001):
        rows = np.arange(count * 20)
        write("topics.csv", topic=rows // 20, rank=rows % 20, word=[f"w{n}" for n in rows])
        attempt(f"{count:,} topics", "build-items --study topics --topics topics.csv")


def analyses():
    item = np.repeat(np.arange(2_002), 2)
    answers = {"participant": np.arange(len(item)) % 40, "item": item}
    write("labels.csv", **answers, value=[f"label {n % 101}" for n in item])
    attempt("101 labels", "analyze labels.csv --task category")
    write("intrusion.csv", **answers, value="a", answer="a", item_group=item % 51)
    attempt("51 topic models", "analyze intrusion.csv --task intrusion")

    write("ratings.csv", **answers, value=np.random.default_rng(0).integers(1, 8, len(item)))
    validate = "analyze ratings.csv --scale 1:7 --random-sample --predictions predictions.csv"
    rows = np.arange(10_000)
    write("predictions.csv", item=rows, **{f"model_{n}": (rows + n) % 7 + 1 for n in range(51)})
    attempt("51 models' predictions", validate)
    write("predictions.csv", item=rows, model=rows % 7 + 1, place=[f"p{n % 1_001}" for n in rows])
    attempt("1,001 groups", f"{validate} --by place")
    write("predictions.csv", item=rows, model=rows % 7 + 1, place=[f"p{n % 101}" for n in rows])
    attempt("101 coefficients", f"{validate} --formula 'value ~ place'")
    attempt("A formula of 501 characters", f"{validate} --formula '{'value ~ place':x<501}'")


def studies():
    write_study(Path("crowded"), 900, ratings_per_group=112)
    attempt("A plan for 10,080 raters", "plan --study crowded")
    attempt("A rehearsal of 10,001", "simulate --study crowded --participants 10001")
    with Server(write_study(Path("served")).folder) as server:
        entry = f"{server.url}/?PROLIFIC_PID={'0' * 24}"
        page = httpx.get(entry, follow_redirects=True).url
        before = cpu_seconds(server.processes())
        status = httpx.post(page, data={"consent": "yes", "padding": "x" * 100_000}).status_code
        seconds = cpu_seconds(server.processes()) - before
        print(f"| A request of 100 kB | {seconds:.1f} | HTTP {status} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        print("| Input | CPU seconds | Outcome |\n|---|---|---|")
        files()
        samples_and_topics()
        analyses()
        studies()
