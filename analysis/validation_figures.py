"""Measure the validation of predictions, for docs/figures/validation.md.

python -m analysis.validation_figures coverage | comparisons | verdicts | million | public FOLDER
`public` needs the folder of cebab_stars.csv and the other public ratings.
"""

import resource
import subprocess
import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from crowdval.analysis.validation.agreement import Agreement
from crowdval.analysis.validation.verdict import ModelStanding
from crowdval.jobs.analyze import analyze
from tests.analysis.validation.worlds import World
from tests.tasks.comparing.simulated import as_table, draw

RUNS, COMPARISON_RUNS = 2_000, 500
WORLDS = {
    "usual": World(),
    "no authors": World(authors=None),
    "5 authors": World(authors=5),
    "4 raters": World(raters=4),
    "6 and 5": World(authors=6, raters=5),
    "1 rating": World(ratings=1, raters=10),
    "unequal": World(unequal=True),
    "groups": World(groups=True),
    "40 items": World(items=40, authors=20, raters=10),
}
PUBLIC = {
    "cebab_stars.csv": {"scale": "stars=1:5"},
    "lgbteen.csv": {"task": "category", "epsilon": 0.2},
    "movie_pairs.csv": {"task": "pairs"},
    "ruddit_best_worst.csv.gz": {"task": "best-worst"},
}


def measured(agreement):
    model = agreement.sample.models[0]
    return [*agreement.against_crowd(model), *agreement.like_for_like(model)]


def coverage() -> None:
    """Print how often intervals cover, and paired tests reject, in SIMULATED studies."""
    for labels in (False, True):
        table = {}
        for name, world in WORLDS.items():
            rng, found = np.random.default_rng(11), defaultdict(list)
            endless = replace(world, items=300_000, authors=None, raters=300_000, unequal=False)
            rows = measured(Agreement(endless.draw(rng, labels)))
            truth = {row["measure"]: row.get("value") for row in rows}
            for _ in range(RUNS):
                agreement = Agreement(world.draw(rng, labels))
                for row in measured(agreement):
                    if "ci_low" in row:
                        true = truth[row["measure"]]
                        found[row["measure"]].append(row["ci_low"] <= true <= row["ci_high"])
                for row in agreement.paired_tests():
                    found[f"false {row['measure']}"].append(row["p_value"] < 0.05)
            table[name] = {measure: 100 * np.mean(own) for measure, own in found.items()}
        print(pd.DataFrame(table).round(1).to_string(), flush=True)


def comparisons() -> None:
    """Print the same for pairs and best-worst. The truth is the mean over the studies."""
    for task, pages in (("pairs", 25), ("best-worst", 10)):
        rng, rows, tests = np.random.default_rng(11), [], []
        for _ in range(COMPARISON_RUNS):
            author = rng.integers(20, size=120)
            truth = 0.4 * rng.normal(size=20)[author] + 0.9 * rng.normal(size=120)
            answers = as_table(task, draw(task, truth, 24, pages, rng, 0.1))
            predictions = pd.DataFrame({"item": [f"i{n:05}" for n in range(120)], "author": author})
            for model in "ab":
                errors = 0.2 * rng.normal(size=20)[author] + 0.6 * rng.normal(size=120)
                predictions[model] = truth + errors
            results = analyze(answers, task=task, predictions=predictions, write=False).results
            rows.append(results.validation.query("model == 'a'").dropna(subset="ci_low"))
            tests.append(results.model_tests)
        rows, tests = pd.concat(rows, ignore_index=True), pd.concat(tests, ignore_index=True)
        truth = rows.groupby("measure")["value"].transform("mean")
        covered = truth.between(rows["ci_low"], rows["ci_high"]).groupby(rows["measure"]).mean()
        false = (tests["p_value"] < 0.05).groupby(tests["measure"]).mean().add_prefix("false ")
        print(task, (100 * pd.concat([covered, false])).round(1).to_string(), sep="\n", flush=True)


def verdicts() -> None:
    """Print the verdicts on a model whose predictions are shuffled, and on a good one."""
    table = {}
    for labels in (False, True):
        for items in (30, 100, 300):
            rng, found = np.random.default_rng(11), defaultdict(list)
            for _ in range(RUNS // 2):
                sample = World(items=items).draw(rng, labels)
                good, agreement = sample.models[0], Agreement(sample)
                useless = replace(good, values=rng.permutation(good.values))
                for name, model in (("useless", useless), ("good", good)):
                    rows = [*agreement.against_crowd(model), *agreement.like_for_like(model)]
                    found[name].append(ModelStanding.of(agreement.sample, model, rows).verdict)
            for name, own in found.items():
                kind = "labels" if labels else "scores"
                table[name, kind, items] = 100 * pd.Series(own).value_counts(normalize=True)
    print(pd.DataFrame(table).T.sort_index().fillna(0).round(1).to_string())


def million() -> None:
    """Time the whole command on a million rows of three models, with 1,000 SIMULATED rated."""
    rng, size = np.random.default_rng(0), 1_000_000
    truth = rng.normal(size=size)
    predictions = pd.DataFrame(
        {
            "item": [f"doc{number}" for number in range(size)],
            "author": rng.integers(500, size=size),
            "probability": 0.001,
            "party": rng.choice(["D", "R"], size),
            "regression": np.clip(4 + truth + 0.5 * rng.normal(size=size), 1, 7),
            "llm": np.clip(np.rint(4 + truth + rng.normal(size=size)), 1, 7).astype(int),
            "log_odds": truth + rng.normal(size=size),
        }
    )
    rated = np.repeat(rng.choice(size, 1_000, replace=False), 3)
    ratings = predictions.loc[rated, ["item"]].assign(
        participant=np.arange(len(rated)) % 61,
        value=np.clip(np.rint(4 + truth[rated] + rng.normal(size=len(rated))), 1, 7).astype(int),
    )
    with TemporaryDirectory() as folder:
        predictions.to_csv(Path(folder, "predictions.csv"), index=False)
        ratings.to_csv(Path(folder, "ratings.csv"), index=False)
        words = [
            "analyze",
            "ratings.csv",
            "--scale",
            "1:7",
            "--predictions",
            "predictions.csv",
            "--by",
            "party",
        ]
        command = [sys.executable, "-m", "crowdval", *words]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"{used.ru_utime + used.ru_stime:.1f} CPU seconds, {used.ru_maxrss / 2**20:.2f} GB")


def public(folder: str) -> None:
    """Print the finding and the measures on real ratings."""
    for name, options in PUBLIC.items():
        predictions = Path(folder, f"{name.partition('.')[0]}.predictions.csv")
        report = analyze(Path(folder, name), predictions=predictions, write=False, **options)
        table = report.results.validation.pivot_table("value", "measure", "model", sort=False)
        print(name, report.results.finding.sentence, table.round(2).to_string(), sep="\n")


if __name__ == "__main__":
    commands = (coverage, comparisons, verdicts, million, public)
    {command.__name__: command for command in commands}[sys.argv[1]](*sys.argv[2:])
