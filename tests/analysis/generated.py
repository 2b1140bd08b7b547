"""Ratings that the tests generate, and what R makes of them.

`python -m tests.analysis.generated` runs pinned.R on the cases and rewrites pinned.json.
"""

import subprocess
import tempfile
from pathlib import Path
from random import Random
from statistics import NormalDist

import pandas as pd

HERE = Path(__file__).parent
RATER_GROUPS = ("liberal", "liberal", "liberal", "centrist", "conservative")


def generate(
    seed=0,
    centers=(("a", 0.0), ("b", 0.3), ("c", -0.2)),
    themes=2,
    words=4,
    raters=30,
    share=0.6,
    item_sd=0.2,
    rater_sd=0.15,
    noise_sd=0.35,
):
    """Give 7-point ratings. Only `Random.random` is used, whose numbers never change."""
    rng = Random(seed)

    def normal(sd):
        return sd * NormalDist().inv_cdf(rng.random())

    items = [
        (f"t{theme}", f"{group}{number}-{theme}-{word}", group, center + normal(item_sd), normal(1))
        for theme in range(themes)
        for number, (group, center) in enumerate(centers)
        for word in range(words)
    ]
    rows = []
    for rater in range(raters):
        habit, side = normal(rater_sd), RATER_GROUPS[rater % len(RATER_GROUPS)]
        for theme, item, group, lean, noise in items:
            value = min(max(round(4 + 3 * (lean + habit + normal(noise_sd))), 1), 7)
            if rng.random() < share:
                score = round(lean + 0.2 * noise, 2)
                rows.append((f"p{rater}", side, theme, item, group, value, score))
    columns = ["participant", "rater_group", "theme", "item", "item_group", "value", "score"]
    return pd.DataFrame(rows, columns=columns)


CASES = {
    "crossed": {},
    "sparse, more items than raters": {"seed": 1, "words": 30, "raters": 25, "share": 0.1},
    "no item variance": {"seed": 3, "item_sd": 0},
    "no rater variance": {"seed": 3, "rater_sd": 0},
    "neither variance": {"seed": 2, "item_sd": 0, "rater_sd": 0},
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        cases = pd.concat(
            generate(**settings).assign(case=name) for name, settings in CASES.items()
        )
        cases.to_csv(path := Path(folder) / "cases.csv", index=False)
        subprocess.run(["Rscript", HERE / "pinned.R", path, HERE / "pinned.json"], check=True)
