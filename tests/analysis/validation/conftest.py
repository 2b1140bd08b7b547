import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def stars():
    """60 items, each rated 1 to 5 by all of four raters, and a model that knows the truth."""
    rng = np.random.default_rng(0)
    truth = np.tile([1, 2, 3, 4, 5], 12)
    items = [f"d{number}" for number in range(len(truth))]
    ratings = pd.DataFrame(
        [
            (f"p{rater}", item, int(np.clip(point + rng.choice([-1, 0, 0, 0, 1]), 1, 5)))
            for item, point in zip(items, truth, strict=True)
            for rater in range(4)
        ],
        columns=["participant", "item", "value"],
    )
    return ratings, pd.DataFrame({"item": items, "m": truth})


@pytest.fixture
def labeled(stars):
    """The same, as three labels."""
    names = {1: "Bad", 2: "Bad", 3: "Mixed", 4: "Good", 5: "Good"}
    ratings, predictions = stars
    return (
        ratings.assign(value=ratings["value"].map(names)),
        predictions.assign(m=predictions["m"].map(names)),
    )
