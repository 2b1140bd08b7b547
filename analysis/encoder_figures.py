"""Regenerate the tables of docs/figures/encoders.md.

    python analysis/encoder_figures.py HOUSE VECTORS WORK [STAGE ...]

HOUSE has the columns text, author, party, date and nominate. VECTORS are word vectors that were
learned from general text. WORK keeps the encoders' outputs and every finished run, so the script
can be stopped and repeated. Without a stage it runs them all. It ends by printing the tables of
whatever has been measured; the stage "tables" only prints.
"""

import argparse
import re
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from model_tables import BOTH, COLUMNS, markdown

from crowdval.jobs.evaluate import evaluate
from crowdval.model.evaluation.names import METHODS

YEARS = ("2013", "2014")
MEMBERS_A_PARTY, SPEECHES, WORDS = 125, 20, 48
SENTENCE_END = re.compile(r"[a-z]{3}[.?!] (?=[A-Z])")

ROBERTA = "FacebookAI/roberta-base"
BERT = "google-bert/bert-base-uncased"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
RECURRENT = ["gru", "encoder-gru", "encoder-sbbg", "encoder-da"]
MAIN = ["default", "tfidf", "bbbg", "sbbg", "dnn", "encoder-dnn"]
OTHERS = [name for name in METHODS if name not in (*MAIN, *RECURRENT, "paper")]
SCARCE = {"maskings": BOTH, "supervision": [3, 8]}
ONCE = {"maskings": ["biased"], "supervision": [8], "seeds": 1}
SHORT = {"maskings": ["authors"], "supervision": [8, 40], "methods": ["default", "tfidf"]}
STAGES: dict[str, dict[str, Any]] = {
    "main": {**SCARCE, "methods": MAIN, "encoder": ROBERTA},
    "recurrent": {**SCARCE, "methods": RECURRENT, "encoder": ROBERTA},
    "others": {**SCARCE, "methods": OTHERS},
    "general": {**SCARCE, "methods": ["bbbg", "sbbg", "dnn", "gru"]},
    "paper": {**ONCE, "methods": ["paper"]},
    "bert": {**ONCE, "methods": ["encoder-dnn", *RECURRENT[1:]], "encoder": BERT},
    "short-roberta": {**SHORT, "encoder": ROBERTA},
    "short-minilm": {**SHORT, "encoder": MINILM},
}


def passage(speech: str) -> str | None:
    """Return the words from the first sentence after the opening formula, if enough follow."""
    end = SENTENCE_END.search(speech, 100)
    words = speech[end.end() :].split() if end else []
    return " ".join(words[:WORDS]) if len(words) >= WORDS else None


def draw_passages(house: Path) -> pd.DataFrame:
    """Draw members of each party, and as many passages from each of them."""
    chunks = pd.read_csv(house, dtype=str, chunksize=20_000)
    speeches = pd.concat(chunk[chunk["date"].str[:4].isin(YEARS)] for chunk in chunks)
    speeches["text"] = speeches["text"].map(passage)
    speeches = speeches.dropna(subset=["text", "nominate"]).drop_duplicates("text")
    sizes = speeches.groupby(["party", "author"]).size()
    members = sizes[sizes >= SPEECHES].groupby("party").sample(MEMBERS_A_PARTY, random_state=0)
    speeches = speeches[speeches["author"].isin(members.index.get_level_values("author"))]
    drawn = speeches.groupby("author").sample(SPEECHES, random_state=0).sort_index()
    return drawn[["author", "party", "nominate", "date", "text"]]


def run_stage(stage: str, passages: Path, vectors: Path) -> pd.DataFrame:
    """Run one stage, print the processor time of each of its steps, and return its rows."""
    seconds: Counter[str] = Counter()
    current, since = "Starting", time.process_time()

    def clock(step: str, share: float | None) -> None:
        nonlocal current, since
        seconds[current] += time.process_time() - since
        current, since = step.partition(":")[0], time.process_time()

    folder = passages.with_suffix("")
    settings = STAGES[stage] | ({"vectors": vectors} if stage == "general" else {})
    runs = evaluate(passages, folder, columns=COLUMNS, progress=clock, **settings).runs
    if stage == "general":
        runs["method"] += ", general vectors"
    clock("Done", None)
    spent = ", ".join(f"{step} {value:.0f} s" for step, value in seconds.items() if value >= 1)
    print(f"{stage}: {spent}", flush=True)
    return runs


def tables(runs: pd.DataFrame) -> Iterator[str]:
    """Yield every table of the figures page."""
    runs = runs[runs["group"] == "all"].fillna({"encoder": ""})
    runs = runs.drop_duplicates(["masking", "supervision", "method", "encoder", "seed"])
    runs["method"] += runs["encoder"].map(lambda name: name and f", {name.partition('/')[2]}")
    by_authors = runs["masking"] == "authors"
    for measure in ("author_accuracy", "document_accuracy"):
        yield markdown(f"Scarce labels: {measure}", runs[~by_authors], ["method"], [measure])
        yield markdown(f"Short texts: {measure}", runs[by_authors], ["method"], [measure])


def main() -> None:
    """Run the stages that were asked for, then print the tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("house", "vectors", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("stages", nargs="*", metavar="stage", help=", ".join([*STAGES, "tables"]))
    options = parser.parse_args()
    if unknown := set(options.stages) - {*STAGES, "tables"}:
        parser.error(f"no stage {min(unknown)!r}")
    options.work.mkdir(parents=True, exist_ok=True)
    passages = options.work / "passages.csv"
    if not passages.exists():
        draw_passages(options.house).to_csv(passages.with_suffix(".part"), index=False)
        passages.with_suffix(".part").replace(passages)
    for stage in options.stages or STAGES:
        if stage != "tables":
            runs = run_stage(stage, passages, options.vectors)
            runs.to_csv(options.work / f"{stage}.csv", index=False)
    paths = [options.work / f"{stage}.csv" for stage in STAGES]
    if frames := [pd.read_csv(path) for path in paths if path.exists()]:
        print("\n".join(tables(pd.concat(frames, ignore_index=True))))


if __name__ == "__main__":
    main()
