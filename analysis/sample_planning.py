"""Whether `plan` foretells a sampled study's intervals. All ratings are SIMULATED.

python -m analysis.sample_planning assumed   # raters and model as the plan assumes them
python -m analysis.sample_planning pilot     # a rehearsal of 100 items as the pilot of 300
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import crowdval
from crowdval.assembly.loading import load_study

UNITS, AUTHORS, RUNS = 4_000, 200, 10
LABELS = np.array(["Against", "Neither", "For"])


def make_world(task, rng):
    """Give each unit's truth, and a corpus with a model that agrees about as the plan assumes."""
    if task == "category":
        truth = rng.dirichlet([0.5, 0.3, 0.2], UNITS)  # an alpha of 0.5
        is_right = rng.random(UNITS) < 0.8
        said = LABELS[np.where(is_right, truth.argmax(axis=1), rng.integers(3, size=UNITS))]
    else:
        truth = rng.normal(0, 0.9, UNITS)
        said = (truth + rng.normal(0, 0.9, UNITS)).round(3)
    text = [f"This is text number {n}, " + "which goes on a little, " * 10 for n in range(UNITS)]
    authors = [f"writer{n}" for n in rng.integers(AUTHORS, size=UNITS)]
    return truth, pd.DataFrame({"text": text, "author": authors, "llm": said, "row": range(UNITS)})


def build(folder, corpus, task, size, seed=0):
    options = {"labels": LABELS.tolist()} if task == "category" else {}
    crowdval.sample_items(
        corpus,
        study=folder,
        size=size,
        unit="document",
        task=task,
        prediction_columns="llm",
        seed=seed,
        **options,
    )
    return folder


def half_widths(report):
    """Give half the width of the intervals on the agreement and on the estimate."""
    measures, estimates = (report.results.frames[name] for name in ("validation", "estimates"))
    agreement = measures[measures["measure"].isin(["accuracy", "spearman"])].iloc[0]
    estimates = estimates[estimates["method"] == "corrected"]
    estimate = estimates.loc[estimates["estimate"].idxmax()]
    return [(row["ci_high"] - row["ci_low"]) / 2 for row in (agreement, estimate)]


def rate(folder, truth, task, ratings, rng):
    """Rate a study's items as the plan assumes, and analyze the answers."""
    study = load_study(folder)
    table = pd.read_csv(folder / "predictions.csv", index_col="item")
    names = np.concatenate([rng.permutation([i.item for i in study.items]) for _ in range(ratings)])
    rater, own = np.arange(len(names)) // study.items_each, truth[table.loc[names, "row"]]
    if task == "category":
        own = own * np.exp(rng.normal(0, 0.7, (rater[-1] + 1, 3)))[rater]
        value = LABELS[rng.multinomial(1, own / own.sum(axis=1, keepdims=True)).argmax(axis=1)]
        options = {"task": task}
    else:
        value = own + rng.normal(0, 0.3, rater[-1] + 1)[rater] + rng.normal(0, 0.9, len(own))
        options = {"scale": "rating=-9:9"}
    answers = pd.DataFrame({"participant": rater, "item": names, "value": value})
    predictions = table[["author", "probability", "stratum", "llm"]].reset_index()
    return crowdval.analyze(answers, predictions=predictions, write=False, **options)


def compare_assumed(home, task, size, runs=RUNS):
    """Give the plan's two half-widths, and the mean ones of simulated studies."""
    rng = np.random.default_rng(0)
    truth, corpus = make_world(task, rng)
    folder = build(home / f"{task}{size}", corpus, task, size)
    design = crowdval.plan(folder).current
    found = [rate(folder, truth, task, design.ratings_per_item, rng) for _ in range(runs)]
    return list(design.half_width.values()), np.mean(list(map(half_widths, found)), axis=0)


def compare_pilot(home, task, size):
    """Give the half-widths that a rehearsed pilot foretells, and those of a full rehearsal."""
    corpus = make_world(task, np.random.default_rng(0))[1]
    corpus["half"] = np.where(corpus["row"] % 2, "odd", "even")
    pilot, study = build(home / f"pilot{task}", corpus, task, 100, 1), home / task
    for seed, folder in enumerate((pilot, build(study, corpus, task, size))):
        crowdval.simulate(folder, seed=seed)
    by = ["half"] if task in ("pairs", "best-worst") else []  # Choices give only differences.
    found = half_widths(crowdval.analyze(study=study, simulated=True, write=False, by=by))
    return list(crowdval.plan(study, pilot=pilot).current.half_width.values()), found


if __name__ == "__main__":
    compare, sizes, tasks = compare_assumed, (100, 300, 1_000), ["likert", "category"]
    if sys.argv[1] == "pilot":
        compare, sizes, tasks = compare_pilot, (300,), [*tasks, "pairs", "best-worst"]
    print("| Task | Items | Agreement: plan | Studies | Estimate: plan | Studies |")
    with tempfile.TemporaryDirectory() as home:
        for task in tasks:
            for size in sizes:
                pairs = np.transpose(compare(Path(home), task, size)).ravel()
                print(f"| {task} | {size:,} |", *(f"{own:.3f} |" for own in pairs), flush=True)
