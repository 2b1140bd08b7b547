"""Regenerate the tables of docs/figures/model.md.

    python analysis/model_tables.py HOUSE PRESS WORK [STAGE ...]

HOUSE and PRESS are the two corpora, with the columns text, author, party, date and nominate. WORK
keeps every finished run, so the script can be stopped and repeated. Without a stage it runs them
all. It ends by printing the tables of whatever has been measured; the stage "tables" only prints.
"""

import argparse
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from crowdval.jobs.evaluate import evaluate
from crowdval.text.corpus import Columns

COLUMNS = Columns(label="party", score="nominate")
MAIN = ["default", "no-self-training", "tfidf", "bbbg"]
BOTH = ["biased", "unbiased"]
SEEDS = range(3)
# The themes that the paper's section 5.5 lists, under their names here.
PAPER_THEMES = [
    "information technology",
    "abortion",
    "drugs",
    "economy",
    "political process",
    "postal service",
    "sports",
    "traditional energy",
    "waste",
    "workforce",
]
SLOW = ["dnn", "self-training", "label-spreading"]
HOUSE_STAGES: dict[str, dict[str, Any]] = {
    "main": {"maskings": BOTH, "methods": MAIN, "labeled_themes": PAPER_THEMES},
    "paper": {"maskings": ["biased"], "methods": ["paper"], "supervision": [5], "seeds": 1},
    "sbbg": {"maskings": BOTH, "methods": ["sbbg"], "labeled_themes": PAPER_THEMES},
    "quick": {"maskings": BOTH, "methods": ["gentzkow-shapiro", "svm", "boosting", "forest"]},
    "slow": {"maskings": BOTH, "methods": SLOW, "labeled_themes": PAPER_THEMES},
    "modes": {"maskings": ["biased"], "methods": ["bbbg-k1", "bbbg-k3", "sbbg-k1", "sbbg-k3"]},
    "maskings": {"maskings": ["weighted", "authors"], "methods": MAIN, "supervision": [1, 5]},
}


def without_most(party: str) -> Callable[[pd.DataFrame, int], pd.DataFrame]:
    """Return a function that removes 70% of one party's members."""

    def remove(speeches: pd.DataFrame, seed: int) -> pd.DataFrame:
        members = speeches.loc[speeches["party"] == party, "author"].drop_duplicates()
        return speeches[~speeches["author"].isin(members.sample(frac=0.7, random_state=seed))]

    return remove


SUBSETS = {
    "20000-speeches": lambda speeches, seed: speeches.sample(
        20_000, random_state=seed
    ).sort_index(),
    "few-democrats": without_most("D"),
    "few-republicans": without_most("R"),
}
STAGES = ["main", "press", *SUBSETS, *list(HOUSE_STAGES)[1:]]


def run_stage(stage: str, house: Path, press: Path, work: Path) -> pd.DataFrame:
    """Run one stage and return its rows, marked with the corpus."""
    if stage in HOUSE_STAGES:
        runs = evaluate(house, work / "house", columns=COLUMNS, **HOUSE_STAGES[stage]).runs
        return runs.assign(corpus="house")
    if stage == "press":
        return evaluate(press, work / stage, columns=COLUMNS).runs.assign(corpus=stage)
    frames = []
    for seed in SEEDS:
        path = work / f"{stage}-{seed}.parquet"
        if not path.exists():
            SUBSETS[stage](pd.read_csv(house, dtype=str), seed).to_parquet(
                path.with_suffix(".part")
            )
            path.with_suffix(".part").replace(path)
        options = {"columns": COLUMNS, "supervision": [1, 8], "seeds": 1, "seed": seed}
        frames.append(evaluate(path, path.with_suffix(""), **options).runs)
    return pd.concat(frames).assign(corpus=stage)


def markdown(title: str, runs: pd.DataFrame, rows: list[str], measures: Sequence[str]) -> str:
    """Lay out means and standard deviations over seeds, a column for each masking and level."""
    if runs.empty:
        return f"### {title}\n\nNot measured.\n"
    lines = []
    columns = list(runs.groupby(["masking", "supervision"]).groups)
    for measure in measures:
        for key, part in runs.groupby(rows, sort=False):
            cells = dict(list(part.groupby(["masking", "supervision"])[measure]))
            names = [*map(str, key), *([measure] if len(measures) > 1 else [])]
            lines.append([*names, *(cell(cells.get(column), measure) for column in columns)])
    header = [*rows, *(["measure"] if len(measures) > 1 else [])]
    rule = ["---"] * len(header) + ["--:"] * len(columns)
    header += [f"{masking} {level:g}%" for masking, level in columns]
    body = "\n".join(f"| {' | '.join(line)} |" for line in [header, rule, *lines])
    return f"### {title}\n\n{body}\n"


def cell(values: "pd.Series[float] | None", measure: str) -> str:
    """Write a mean, and its standard deviation if there are several seeds."""
    if values is None or values.isna().all():
        return ""
    scale, digits = (100, 1) if "accuracy" in measure or "share" in measure else (1, 2)
    spread = f" \u00b1 {scale * values.std():.{digits}f}" if len(values) > 1 else ""
    return f"{scale * values.mean():.{digits}f}{spread}"


def tables(runs: pd.DataFrame) -> Iterable[str]:
    """Yield every table of the figures page."""

    def pick(**wanted: Sequence[Any]) -> pd.DataFrame:
        wanted = {"corpus": ["house"], "group": ["all"], "masking": BOTH, **wanted}
        return runs[np.all([runs[name].isin(values) for name, values in wanted.items()], axis=0)]

    accuracy, halves, ends = ["author_accuracy"], ["half_a", "half_b"], ["moderates", "extremes"]
    both_units = ["author_accuracy", "document_accuracy"]
    pair, others = ["default", "tfidf"], ["press", *SUBSETS]
    modes = [f"{name}{k}" for name in ("bbbg", "sbbg") for k in ("", "-k1", "-k3")]
    plain = [method for method in runs["method"].unique() if "-k" not in method]
    yield markdown("Table 1", pick(method=plain), ["method"], accuracy)
    yield markdown("Single speeches", pick(method=MAIN), ["method"], ["document_accuracy"])
    yield markdown("Halves", pick(method=pair, group=halves), ["method", "group"], accuracy)
    fits = ["r2", "r2_liberal", "r2_conservative"]
    scored = pick(method=[*MAIN, "paper"], masking=["biased"])
    yield markdown("DW-NOMINATE", scored, ["method"], fits)
    by_half = pick(method=["default"], masking=["biased"], group=halves)
    yield markdown("DW-NOMINATE by half", by_half, ["group"], ["r2"])
    balanced = ["author_balanced_accuracy"]
    robust = pick(corpus=others, method=MAIN[:3], supervision=[1, 8])
    yield markdown("Other corpora", robust, ["corpus", "method"], balanced)
    robust = pick(corpus=others, method=["default"], supervision=[1, 8], group=halves)
    yield markdown("Other corpora by half", robust, ["corpus", "group"], balanced)
    robust = pick(corpus=others, method=["default"], supervision=[1, 8])
    shares = ["share_conservative", "true_share_conservative", "self_trained"]
    yield markdown("Shares and the guard", robust, ["corpus"], shares)
    yield markdown("Table 3", pick(masking=["themes"]), ["method"], both_units)
    graded = pick(method=[*pair, "bbbg", "self-training"], masking=["biased"], group=ends)
    yield markdown("Table 4", graded, ["method", "group"], accuracy)
    yield markdown(
        "B.3", graded[graded["supervision"] == 8], ["method", "group"], ["rank_deviation"]
    )
    yield markdown("Table 7", pick(method=modes, masking=["biased"]), ["method"], accuracy)
    yield markdown("Other maskings", pick(masking=["weighted", "authors"]), ["method"], accuracy)


def main() -> None:
    """Run the stages that were asked for, then print the tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("house", "press", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("stages", nargs="*", metavar="stage", help=", ".join([*STAGES, "tables"]))
    options = parser.parse_args()
    if unknown := set(options.stages) - {*STAGES, "tables"}:
        parser.error(f"no stage {min(unknown)!r}")
    options.work.mkdir(parents=True, exist_ok=True)
    for stage in options.stages or STAGES:
        if stage != "tables":
            runs = run_stage(stage, options.house, options.press, options.work)
            runs.to_csv(options.work / f"{stage}.csv", index=False, encoding="utf-8")
    paths = [options.work / f"{stage}.csv" for stage in STAGES]
    if frames := [pd.read_csv(path) for path in paths if path.exists()]:
        print("\n".join(tables(pd.concat(frames, ignore_index=True))))


if __name__ == "__main__":
    main()
