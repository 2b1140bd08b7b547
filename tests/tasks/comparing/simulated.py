"""Simulated comparisons with known positions, and small studies."""

import numpy as np
import pandas as pd

from crowdval.jobs.build_items import import_items
from crowdval.tasks.comparing.answers import Compared
from crowdval.tasks.comparing.truth import ChoiceModel, draw_picks

SLOTS = {"pairs": 2, "best-worst": 4}
PICKS = {"pairs": ["value"], "best-worst": ["best", "worst"]}


def draw(task, truth, raters, pages, rng, careless=0.2, first=0.0, sign=1, taste=0.0, quirk=0.0):
    """Draw answers. `first` favors the first slot.

    `taste` is the SD of a rater's liking for all the odd items, and `quirk` for each single item.
    """
    slots, total, size = SLOTS[task], raters * pages, len(truth)
    full = size // slots * slots
    rounds = [rng.permutation(size)[:full] for _ in range(total * slots // full + 1)]
    shown = np.concatenate(rounds)[: total * slots].reshape(total, slots).T.copy()
    rater = np.repeat(np.arange(raters), pages)
    sharpness = sign * ChoiceModel(careless=careless).draw_sharpness(raters, rng)
    liking = rng.normal(0, taste, raters)[rater] * (shown % 2)
    if quirk:
        liking += rng.normal(0, quirk, (raters, size))[rater, shown]
    utility = (truth[shown] + liking) * sharpness[rater]
    utility[0] += first
    picked = draw_picks(utility, len(PICKS[task]), rng)
    return Compared(shown, picked, rater, np.zeros(total, np.intp), size)


def as_table(task, answers):
    names = np.array([f"i{code:05}" for code in range(answers.n_items)], dtype=object)
    table = {"participant": answers.rater}
    table |= {f"item_{slot + 1}": names[row] for slot, row in enumerate(answers.shown)}
    for pick, slots in zip(PICKS[task], answers.picked, strict=True):
        table[pick] = names[answers.shown[slots, np.arange(len(answers))]]
    return pd.DataFrame(table).assign(simulated=True)


def write_comparing_study(folder, task, size=8, pages=5, answer="", **options):
    items = pd.DataFrame(
        {
            "item": [f"<b>word {number}" for number in range(size)],
            "item_group": ["liberal", "conservative"] * (size // 2),
            "answer": [answer, *[""] * (size - 1)],
        }
    )
    folder.mkdir(exist_ok=True)
    items.to_csv(folder / "mine.csv", index=False)
    import_items(folder / "mine.csv", study=folder, task=task, **options)
    path = folder / "study.toml"
    lines = [
        f"items_per_participant = {pages * SLOTS[task]}"
        if line.startswith("items_per_participant")
        else line
        for line in path.read_text(encoding="utf-8").splitlines()
    ]
    path.write_text("\n".join(lines), encoding="utf-8")
    return folder
