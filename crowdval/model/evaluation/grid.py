"""Every masking, level, seed and method in turn, with each result kept as soon as it is known."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from itertools import product

import numpy as np
import pandas as pd

from crowdval.errors import CrowdvalError
from crowdval.model.checkpoints import Checkpoints
from crowdval.model.evaluation.masking import Labels, draw_themes, mask, mask_themes
from crowdval.model.evaluation.methods import MethodTrial, Workbench
from crowdval.model.evaluation.metrics import GROUPS, MEASURES, measure
from crowdval.model.evaluation.names import ENCODER_METHODS, USUAL_MAX_TOKENS
from crowdval.model.progress import Progress
from crowdval.text.corpus import Corpus
from crowdval.vocabulary import find_theme

CELL = ["masking", "supervision", "method"]
_COUNTS = ["documents", "unscored_documents", "authors"]


@dataclass(frozen=True)
class RunGrid:
    """What to run. ``labeled_themes``, if any, replace the themes masking's random draws.

    The methods that read a document token by token read its first ``max_tokens``.
    """

    maskings: Sequence[str]
    supervision: Sequence[float]
    methods: Sequence[str]
    seeds: Sequence[int]
    labeled_themes: Sequence[str] = ()
    max_tokens: int = USUAL_MAX_TOKENS


def run_grid(
    corpus: Corpus, bench: Workbench, grid: RunGrid, saved: Checkpoints, progress: Progress
) -> tuple[pd.DataFrame, int]:
    """Return a row for each run and group of authors, and how many runs ``saved`` already had."""
    trials = [
        (masking, *_labels(corpus, bench, grid, masking, percent, seed), seed)
        for masking in grid.maskings
        for percent in grid.supervision[
            : 1 if masking == "themes" and grid.labeled_themes else None
        ]
        for seed in grid.seeds
    ]
    frames, reused, trial = [], 0, None
    runs = list(product(trials, grid.methods))

    def advance(done: int, share: float) -> None:
        progress("Running the experiments", (done + share) / len(runs))

    for done, ((masking, percent, labels, seed), method) in enumerate(runs):
        name = f"{bench.variant(method)}-{seed}-{sha256(labels.data).hexdigest()[:16]}"
        if result := saved.load(name):
            reused += 1
        else:
            advance(done, 0)
            if trial is None or trial.labels is not labels:
                trial = MethodTrial(bench, labels, seed)
            start = time.perf_counter()
            outcome = trial.run(method, partial(advance, done))
            facts = np.array([outcome.self_trained, time.perf_counter() - start])
            measures = measure(corpus, labels, outcome.scores, outcome.parts)
            result = {"measures": measures, "facts": facts}
            saved.save(name, result)
        columns = {
            **dict(zip(CELL, (masking, percent, method), strict=True)),
            "seed": seed,
            "group": GROUPS,
            "labeled_documents": np.count_nonzero(labels),
            "labeled_authors": np.count_nonzero(np.unique(corpus.authors[labels != 0]) >= 0),
            **dict(zip(MEASURES, result["measures"].T, strict=True)),
            **dict(zip(("self_trained", "seconds"), result["facts"], strict=True)),
            "encoder": bench.encoder_name if method in ENCODER_METHODS else None,
            "max_tokens": grid.max_tokens if method in ("gru", *ENCODER_METHODS) else None,
        }
        frames.append(pd.DataFrame(columns))
    table = pd.concat(frames, ignore_index=True).astype(dict.fromkeys(_COUNTS, int))
    return table[table["documents"] > 0].reset_index(drop=True), reused


def summarize(runs: pd.DataFrame) -> pd.DataFrame:
    """Return each measure's mean, standard deviation and range over seeds."""
    keys = [*CELL, "group"]
    long = (
        runs.drop(columns=["seed", "encoder", "max_tokens"]).melt(keys, var_name="measure").dropna()
    )
    values = long.groupby([*keys, "measure"], sort=False)["value"]
    return values.agg(seeds="size", mean="mean", sd="std", low="min", high="max").reset_index()


def _labels(
    corpus: Corpus, bench: Workbench, grid: RunGrid, masking: str, percent: float, seed: int
) -> tuple[float, Labels]:
    """Return the level of supervision, which named themes decide themselves, and the labels."""
    if masking != "themes":
        return percent, mask(corpus, masking, percent, seed)
    names, main = bench.themes.names, bench.themes.weights.argmax(axis=1)
    if not grid.labeled_themes:
        return percent, mask_themes(corpus, main, draw_themes(corpus, main, percent, seed))
    for name in grid.labeled_themes:
        if find_theme(name, names) is None:
            raise CrowdvalError(f"There is no theme {name!r}. Choose from: {', '.join(names)}.")
    labels = mask_themes(
        corpus, main, [names.index(find_theme(n, names) or n) for n in grid.labeled_themes]
    )
    return round(100 * np.count_nonzero(labels) / np.count_nonzero(corpus.labels), 1), labels
