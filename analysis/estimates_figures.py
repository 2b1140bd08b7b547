"""Measure corrected estimates: ``python -m analysis.estimates_figures PART [DATA]``.

The parts are ``means``, ``groups``, ``raters`` and ``speed``. DATA is the folder with
cebab_stars.csv, lgbteen.csv and uk_manifestos.csv.gz. Each part prints a table.
"""

import resource
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.estimates_studies import NewRaters, RatedCorpus, resample
from crowdval.analysis.estimates.formula import read_formula
from crowdval.analysis.estimates.targets import coefficients, groups, whole_corpus
from crowdval.analysis.options import Scale

RUNS = 1_000


def annotated(data, name):
    """Read cebab_stars or lgbteen, with gpt-4o as the model."""
    ratings = pd.read_csv(data / f"{name}.csv")
    models = pd.read_csv(data / f"{name}.predictions.csv")
    unit = pd.Index(models["item"]).get_indexer(ratings["item"])
    rater = pd.factorize(ratings["participant"])[0]
    if name == "cebab_stars":
        stars = ratings["value"].to_numpy(float), models["gpt-4o"].to_numpy(float)
        return RatedCorpus(
            unit, rater, *stars, Scale(1, 5), columns={"low": models["llama-31"] < 3}
        )
    labels = pd.Index(ratings["value"].value_counts().index)
    said = labels.get_indexer(models["gpt-4o"])
    said = np.where(said < 0, len(labels), said).astype(float)
    value = labels.get_indexer(ratings["value"])
    columns = {"yes": models["llama-31"] == "Yes"}
    return RatedCorpus(unit, rater, value, said, labels=tuple(labels), columns=columns)


def manifestos(data):
    """Read the sentences that the crowd coded. The experts' mean, where given, is the model."""
    rows = pd.read_csv(data / "uk_manifestos.csv.gz").dropna(subset="crowd_economic")
    unit = np.arange(len(rows))
    codes = rows["crowd_economic"].to_numpy(), rows["expert_economic"].to_numpy()
    columns = {"author": rows["author"], "party": rows["party"], "year": rows["date"]}
    return RatedCorpus(unit, 0 * unit, *codes, Scale(-2, 2), columns=columns)


def mean(corpus):
    return whole_corpus(len(corpus))


def show(*names, tally, keep=slice(None)):
    crowd, helped = (", ".join(f"{100 * own:.1f}" for own in row[keep]) for row in tally.coverage)
    ratios = ", ".join(f"{own:.2f}" for own in tally.width_ratio[keep])
    print("|", " | ".join([*map(str, names), crowd, helped, ratios]), "|", flush=True)


def means(data):
    print("| Ratings | Rated | Model and draw | Crowd covers, % | Corrected covers, % | Width |")
    corpora = {name: annotated(data, name) for name in ("cebab_stars", "lgbteen")}
    for name, rated in (corpora | {"manifestos": manifestos(data)}).items():
        own = rated.predictions
        # A biased model of labels gives the first label to a third of the units, whatever they say.
        biased = np.where(np.arange(len(own)) % 3, own, 0) if rated.labels else 10 - 3 * own
        known = np.nan_to_num(own)
        odds = 1 + 3 * (known - known.min()) / np.ptp(known)
        cases = [
            (100, "as it is", {}),
            (300, "as it is", {}),
            (100, "biased", {"model": lambda rng, biased=biased: biased}),
            (100, "useless", {"model": lambda rng, own=own: rng.permutation(own)}),
            (100, "unequal probabilities", {"odds": odds}),
            (300, "unequal probabilities", {"odds": odds}),
        ]
        if name == "cebab_stars":
            cases.append((100, "very unequal probabilities", {"odds": own**2}))
        for seed, (size, case, options) in enumerate(cases):
            show(name, size, case, tally=resample(rated, size, mean, RUNS, seed=seed, **options))


def by(column):
    return lambda corpus: groups(corpus, column)


def regression(text):
    return lambda corpus: coefficients(corpus, read_formula(text))


def by_groups(data):
    print("| Ratings | Rated | Quantities | Crowd covers, % | Corrected covers, % | Width |")
    stars, teens, coded = (
        annotated(data, "cebab_stars"),
        annotated(data, "lgbteen"),
        manifestos(data),
    )
    for size in (100, 300):
        show(
            "cebab_stars",
            size,
            "two groups, difference",
            tally=resample(stars, size, by("low"), RUNS),
        )
        tally = resample(teens, size, by("yes"), RUNS)
        show("lgbteen", size, "difference in three labels", tally=tally, keep=slice(10, 13))
        tally = resample(coded, size, by("party"), RUNS)
        show("manifestos", size, "three parties, three differences", tally=tally)
        tally = resample(coded, size, regression("party * center(year)"), RUNS)
        show("manifestos", size, "`party * center(year)`", tally=tally)
    tally = resample(coded, 300, by("author"), RUNS)
    show("manifestos", 300, "18 manifestos", tally=tally, keep=slice(18))


def raters(_):
    print("| Design | Quantity | Crowd covers, % | Corrected covers, % | Width |")
    usual = NewRaters()
    designs = {
        "45 raters, 3 an item": usual,
        "raters with noise alone": replace(usual, rater_sd=0, slant_sd=0),
        "12 raters, 75 items each": replace(usual, each=75),
        "15 raters, 1 an item": replace(usual, ratings=1),
        "raters share batches of items": replace(usual, blocks=True),
        "60% of the corpus rated": replace(usual, units=500),
        "strata, some items unrated": replace(usual, stratified=True, unrated=0.3),
        "30 whole documents": replace(usual, documents=30),
    }
    for name, design in designs.items():
        show(name, "mean", tally=design.run(mean, RUNS))
        show(name, "difference", tally=design.run(by("side"), RUNS), keep=slice(2, 3))
    pairs = replace(usual, compared=True, ratings=9, each=40, slant_sd=0)
    show("pairs, 9 showings", "difference", tally=pairs.run(by("side"), RUNS), keep=slice(2, 3))


def speed(_):
    """Run the whole command on a million SIMULATED predictions, 1,000 of them rated."""
    rng, units = np.random.default_rng(0), 1_000_000
    true = rng.normal(3, 0.8, units)
    predictions = pd.DataFrame(
        {
            "item": np.char.add("d", np.arange(units).astype(str)),
            "author": rng.integers(500, size=units),
            "model": (true + rng.normal(0, 0.5, units)).round(6),
            "party": rng.choice(["D", "R", "I"], units),
            "year": rng.integers(2000, 2025, units),
        }
    )
    rows = np.concatenate([rng.permutation(1_000) for _ in range(3)])
    value = np.clip(np.round(true[rows] + rng.normal(0, 0.7, len(rows))), 1, 5)
    ratings = {"participant": np.arange(3_000) // 40, "item": predictions["item"][rows].to_numpy()}
    with tempfile.TemporaryDirectory() as folder:
        predictions.to_csv(Path(folder, "predictions.csv"), index=False)
        pd.DataFrame(ratings | {"value": value}).to_csv(Path(folder, "ratings.csv"), index=False)
        command = [sys.executable, "-m", "crowdval", "analyze", "ratings.csv", "--scale", "1:5"]
        command += ["--predictions", "predictions.csv", "--random-sample", "--by", "party"]
        subprocess.run([*command, "--formula", "value ~ party * year"], cwd=folder, check=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"{used.ru_utime + used.ru_stime:.1f} CPU seconds, {used.ru_maxrss / 1e6:.2f} GB")


if __name__ == "__main__":
    parts = {"means": means, "groups": by_groups, "raters": raters, "speed": speed}
    parts[sys.argv[1]](Path(sys.argv[2] if len(sys.argv) > 2 else "../shared/data"))
