"""The inputs on which commands are timed, in the working folder. `size` is 1 or 10.

Every rating here is simulated.
"""

import re
from pathlib import Path

import numpy as np
import pandas as pd

import crowdval as cv

TASKS = ("likert", "category", "pairs", "best-worst", "intrusion")
LABELS = ["economy", "defense", "health", "other"]
GROUPS = ("liberal", "centrist", "conservative")


def write_corpus(source, size):
    """Write all of a corpus, or its every tenth row."""
    corpus = pd.read_csv(source, usecols=["text", "author", "party", "date", "nominate"])
    corpus = corpus.rename(columns={"party": "label", "nominate": "score"})
    corpus[:: 10 // size].to_csv("corpus.csv", index=False)


def write_items(size):
    """Write the default study's items `size` times over, and 20 x `size` topics of 20 words."""
    usual = pd.read_csv(cv.build_items("usual").path, usecols=["theme", "item", "item_group"])
    copies = [usual.assign(item=usual["item"] + f" {copy}") for copy in range(size)]
    pd.concat(copies).to_csv("items.csv", index=False)
    words = [(topic, rank, f"t{topic}w{rank}") for topic in range(20 * size) for rank in range(20)]
    pd.DataFrame(words, columns=["topic", "rank", "word"]).to_csv("topics.csv", index=False)


def write_studies(size):
    """Make a study of each task, named after it, and `often`, with `size` times the ratings."""
    for task in TASKS[:-1]:
        cv.import_items("items.csv", task, task=task, labels=LABELS if task == "category" else ())
    cv.build_items("intrusion", topics="topics.csv")
    cv.build_items("often")
    set_keys("often", ratings_per_group=15 * size)
    set_keys("likert", ratings_per_group=15)  # More items would be given fewer ratings each.


def write_live_study(size, url):
    """Make the default study in `instance`, with room for 90 x `size` raters."""
    cv.build_items()
    set_keys("instance", ratings_per_group=6 * size, public_url=url)


def set_keys(study, **values):
    """Change keys of a study's settings, and fill in its consent form."""
    path = Path(study, "study.toml")
    text = re.sub(r"\[\[[a-z ,]+ [a-z]+\]\]", "filled in", path.read_text(encoding="utf-8"))
    for key, value in values.items():
        text = re.sub(rf"(?m)^{key} = .*", f"{key} = {value!r}", text)
    path.write_text(text, encoding="utf-8")


def write_ratings(size):
    """Write a file of answers for each task, and two models' predictions for a corpus.

    150 x `size` raters answer 30 pages each, on 150 x `size` items. Those are the first of
    10,000 x `size` texts, whose true values are standard normal.
    """
    rng = np.random.default_rng(0)
    raters, items, truth = 150 * size, 150 * size, rng.normal(size=10_000 * size)
    names = np.array([f"text {number}" for number in range(len(truth))])
    rater = np.repeat(np.arange(raters), 30)
    shown = np.vstack([rng.choice(items, (30, 4), replace=False) for _ in range(raters)])
    felt = truth[shown] + rng.normal(size=shown.shape)
    first, page = shown[:, 0], np.arange(len(rater))

    def write(task, **columns):
        people = {"participant": rater, "rater_group": np.array(GROUPS)[rater % 3]}
        pd.DataFrame(people | columns).to_csv(f"{task}.csv", index=False)

    def point(values):
        return np.clip(np.rint(4 + values), 1, 7).astype(int)

    def label(values):
        return np.array(LABELS)[np.digitize(values, [-1, 0, 1])]

    def places(count):
        return {f"item_{place + 1}": names[shown[:, place]] for place in range(count)}

    write("likert", item=names[first], value=point(felt[:, 0]))
    write("category", item=names[first], value=label(felt[:, 0]))
    write("pairs", **places(2), value=names[shown[page, felt[:, :2].argmax(axis=1)]])
    best, worst = names[shown[page, felt.argmax(axis=1)]], names[shown[page, felt.argmin(axis=1)]]
    write("best-worst", **places(4), best=best, worst=worst)
    found = np.where(felt[:, 0] > -0.7, "intruder", "top word")
    write("intrusion", item=names[first], value=found, answer="intruder")
    for file, answer in (("scores.csv", point), ("labels.csv", label)):
        models = {f"model_{sd}": answer(rng.normal(truth, sd)) for sd in (1, 2)}
        party = rng.choice(["D", "R"], len(truth))
        pd.DataFrame({"item": names, "party": party} | models).to_csv(file, index=False)
