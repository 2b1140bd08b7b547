"""CPU time of every command and its Python function, on an input and one ten times as large.

    python -m analysis.command_timings CORPUS [ROW ...]

CORPUS needs `text`, `author`, `party`, `date` and `nominate`; its every tenth row is the small one.
A ROW is the start of a row's name, such as `plan`; without any, all rows are run.
Prolific is the tests' mock, on loopback. It needs Linux or macOS.
"""

import argparse
import compileall
import os
import shlex
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack, chdir, closing
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from werkzeug.serving import make_server, make_ssl_devcert

from analysis import command_inputs as inputs
from crowdval.assembly.loading import load_study
from crowdval.recruiters.prolific.settings import prolific_settings
from crowdval.simulation.arrivals import send
from crowdval.simulation.sitting import Person, Population, Sitting
from tests.recruiters.prolific.mock import TOKEN, MockProlific
from tests.recruiters.prolific.test_whole_study import proxy_to
from tests.servers import Server, cpu_seconds

# Runs a command line, and writes down the time that it spent inside one public function.
STOPWATCH = """
import os, pathlib, sys
import crowdval, crowdval.cli

name = sys.argv.pop(1)
function = getattr(crowdval, name)

def timed(*arguments, **options):
    before = sum(os.times()[:4])
    result = function(*arguments, **options)
    pathlib.Path("inside.txt").write_text(str(sum(os.times()[:4]) - before))
    return result

setattr(sys.modules[function.__module__], name, timed)
crowdval.cli.main()
"""


@dataclass(frozen=True)
class Row:
    """A command line, and the function that it calls.

    Attributes:
        after: What must come first: another row's name, or a method of `Bench`.
    """

    name: str
    function: str
    line: str
    after: str = ""


def each_task(name, function, line, after):
    return [
        Row(f"{name}, {task}", function, line.replace("TASK", task), after) for task in inputs.TASKS
    ]


VALIDATE = "--random-sample --by party --predictions"
ROWS = [
    Row("train", "train", "train corpus.csv -o model", "corpus"),
    Row("predict", "predict", "predict corpus.csv --model model -o predicted.csv", "train"),
    Row("inspect", "inspect", "inspect corpus.csv --model model", "train"),
    Row("evaluate", "evaluate", "evaluate corpus.csv --supervision 8 --seeds 1", "corpus"),
    Row("build-items", "build_items", "build-items --study words --nearest {nearest} --per-side 5"),
    Row("build-items --from", "import_items", "build-items --study own --from items.csv", "items"),
    Row(
        "build-items --topics", "build_items", "build-items --study t --topics topics.csv", "items"
    ),
    Row(
        "build-items --sample",
        "sample_items",
        "build-items --study sample --sample corpus.csv --size {drawn} --model builtin",
        "corpus",
    ),
    *each_task("plan", "plan", "plan --study TASK", "studies"),
    Row("plan, more ratings", "plan", "plan --study often", "studies"),
    Row("plan, a sample", "plan", "plan --study sample --half-width 0.05", "build-items --sample"),
    Row("protocol", "protocol", "protocol --study likert", "studies"),
    Row("translate", "translate", "translate it --study likert", "studies"),
    Row("simulate", "simulate", "simulate --study usual --participants {rehearsed}", "items"),
    Row("demo", "demo", "demo --participants {rehearsed}"),
    Row("demo --sample", "demo", "demo --study demo-2 --sample --participants {rehearsed}"),
    Row("analyze, likert", "analyze", "analyze likert.csv --scale 1:7", "ratings"),
    *each_task("analyze", "analyze", "analyze TASK.csv --task TASK", "ratings")[1:],
    Row(
        "analyze --predictions, likert",
        "analyze",
        f"analyze likert.csv --scale 1:7 --formula 'value ~ party' {VALIDATE} scores.csv",
        "ratings",
    ),
    Row(
        "analyze --predictions, category",
        "analyze",
        f"analyze category.csv --task category {VALIDATE} labels.csv",
        "ratings",
    ),
    Row(
        "analyze --predictions, pairs",
        "analyze",
        f"analyze pairs.csv --task pairs {VALIDATE} scores.csv",
        "ratings",
    ),
    Row("prolific create", "prolific_create", "prolific create", "server"),
    Row("prolific publish", "prolific_publish", "prolific publish --yes", "prolific create"),
    Row("serve", "", "", "raters"),
    Row("status", "status", "status", "raters"),
    Row("prolific pause", "prolific_pause", "prolific pause --yes", "raters"),
    Row("prolific sync", "prolific_sync", "prolific sync", "raters"),
    Row("prolific import", "prolific_import", "prolific import submissions.csv", "raters"),
    Row("prolific approve", "prolific_approve", "prolific approve --yes", "raters"),
    Row("prolific stop", "prolific_stop", "prolific stop --yes", "raters"),
    Row("export", "export", "export -o exported.csv", "raters"),
    Row("export --archive", "write_archive", "export --archive -o archive.zip", "raters"),
    Row("analyze, a study", "analyze", "analyze", "raters"),
    Row("analyze, an archive", "analyze", "analyze archive.zip", "export --archive"),
    Row("backup", "backup", "backup", "raters"),
    Row("regrade", "regrade", "regrade", "gold"),
    Row("recover", "recover", "recover", "raters"),
    Row("exclude", "exclude", "exclude {ids[0]}", "raters"),
    Row("withdraw", "withdraw", "withdraw {ids[1]} --yes", "raters"),
    Row("erase", "erase", "erase {ids[2]} --yes", "raters"),
]


class Bench:
    """Runs rows in the working folder, on inputs of one size, making each input when first needed.

    Attributes:
        seconds: For each row that was run, the CPU time of the command and of its function.
    """

    def __init__(self, source, size, stack):
        self.source, self.size, self.stack = source, size, stack
        self.seconds = {}
        self.values = {"nearest": 10 * size, "drawn": 100 * size, "rehearsed": 27 * size}

    def run(self, name):
        """Run a row or make an input, unless that has been done."""
        if not name or name in self.seconds:
            return
        row = next((row for row in ROWS if row.name == name), None)
        if row is None:
            self.seconds[name] = getattr(self, name)()
            return
        self.run(row.after)
        self.seconds[name] = self.time(row) if row.line else self.time_start()
        print(self.size, name, *(f"{part:.2f}" for part in self.seconds[name]), file=sys.stderr)

    def time(self, row):
        arguments = shlex.split(row.line.format(**self.values))
        before = sum(os.times()[2:4])
        command = [sys.executable, "-c", STOPWATCH, row.function, *arguments]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{row.line}\n{done.stderr}")
        inside = Path("inside.txt")
        seconds = sum(os.times()[2:4]) - before, float(inside.read_text())
        inside.unlink()
        return seconds

    def time_start(self):
        with Server("instance") as server:
            return (cpu_seconds(server.processes()),)

    def corpus(self):
        inputs.write_corpus(self.source, self.size)

    def items(self):
        inputs.write_items(self.size)

    def studies(self):
        self.run("items")
        inputs.write_studies(self.size)

    def ratings(self):
        inputs.write_ratings(self.size)

    def server(self):
        """Serve the default study behind HTTPS, and point the commands at the mock of Prolific."""
        certificate = make_ssl_devcert(str(Path("loopback").resolve()), host="localhost")
        public = make_server("127.0.0.1", 0, None, threaded=True, ssl_context=certificate)
        threading.Thread(target=public.serve_forever, daemon=True).start()
        self.stack.callback(public.shutdown)
        self.prolific = self.stack.enter_context(closing(MockProlific(None)))
        os.environ.update(
            PROLIFIC_API_URL=f"{self.prolific.origin}/api/v1",
            PROLIFIC_API_TOKEN=TOKEN,
            SSL_CERT_FILE=certificate[0],
        )
        inputs.write_live_study(self.size, f"https://localhost:{public.port}")
        self.serving = self.stack.enter_context(Server("instance"))
        public.app = proxy_to(self.serving.url)

    def raters(self):
        """Send raters from the mock through the survey, then stop the server."""
        self.run("prolific publish")
        (offer,), study = self.prolific.studies, load_study("instance")
        rows = [self.prolific.arrive(offer) for _ in range(90 * self.size)]
        population = Population(study)
        crowd = [
            Person(
                n, row["participant"], inputs.GROUPS[n % 3], session_id=row["id"], study_id=offer
            )
            for n, row in enumerate(rows)
        ]
        send([Sitting(self.serving.url, population, person) for person in crowd], 8)
        self.serving.kill()
        for row in rows:
            self.prolific.submit(row, prolific_settings(study).codes.completed)
        Path("submissions.csv").write_text(self.prolific.export(offer), encoding="utf-8")
        self.values["ids"] = [row["participant"] for row in rows]

    def gold(self):
        """Give every tenth item a right answer."""
        self.run("raters")
        items = pd.read_csv("instance/items.csv", dtype=str)
        items.loc[::10, "answer"] = "leaning=4"
        items.to_csv("instance/items.csv", index=False)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=lambda name: Path(name).resolve())
    parser.add_argument("rows", nargs="*", default=[""])
    parser.add_argument("--keep", type=Path, help="a new folder in which the inputs stay")
    given = parser.parse_args()
    names = [row.name for row in ROWS if row.name.startswith(tuple(given.rows))]
    if not names:
        parser.error("no row has such a name")
    os.environ.pop("CROWDVAL_DATABASE_URL", None)
    root = Path(__file__).resolve().parents[1]
    os.environ["PYTHONPATH"] = str(root)
    compileall.compile_dir(root / "crowdval", quiet=1)  # as installing does
    passes = []
    for size in (1, 10):
        with ExitStack() as stack:
            folder = Path(
                given.keep or stack.enter_context(tempfile.TemporaryDirectory()), str(size)
            )
            folder.mkdir(parents=True)
            stack.enter_context(chdir(folder))
            bench = Bench(given.corpus, size, stack)
            for name in names:
                bench.run(name)
        passes.append(bench.seconds)
    print("| Command | Small | Large | Function, small | Function, large |\n|---|---|---|---|---|")
    for name in names:
        pairs = zip(passes[0][name], passes[1][name], strict=True)
        cells = [f"{seconds:.1f}" for pair in pairs for seconds in pair]
        command, comma, case = name.partition(",")
        print(f"| `{command}`{comma}{case} | {' | '.join([*cells, '', ''][:4])} |")


if __name__ == "__main__":
    main()
