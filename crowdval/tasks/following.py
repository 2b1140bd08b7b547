"""What simulated people think of a corpus sample: what its first model predicts, with noise.

So a rehearsal agrees with the model by construction, and is evidence of nothing.
"""

from collections.abc import Sequence

import numpy as np

from crowdval.study import Item, Study
from crowdval.study.folder import PREDICTIONS_FILE
from crowdval.study.origin import read_origin
from crowdval.tables import read_batches

_PREDICTED_SD, _OWN_SD = 0.4, 0.2  # On a scale from -1 to 1.
_FOLLOWED_LABELS = 0.85


def predicted_positions(
    items: Sequence[Item], points: int | None, rng: np.random.Generator
) -> list[float]:
    """Place a sample's items on a scale from -1 to 1; give nothing for other items.

    Predictions that all lie on the raters' scale of so many `points` keep their place on it.
    """
    scores = np.array([item.score for item in items], dtype=float)
    known = scores[np.isfinite(scores)]
    if not any(item.probability for item in items) or not len(known):
        return []
    scores[np.isnan(scores)] = known.mean()
    if points and known.min() >= 1 and known.max() <= points:
        predicted = 2 * (scores - 1) / (points - 1) - 1
    else:
        predicted = _PREDICTED_SD * (scores - known.mean()) / (known.std() or 1)
    return list(predicted + rng.normal(0, _OWN_SD, len(items)))


def predicted_labels(study: Study, rng: np.random.Generator) -> dict[str, str]:
    """Give, by item, the predictions that people share: most of a sample's, and else none."""
    origin, path = read_origin(study.folder), study.folder / PREDICTIONS_FILE
    if not (origin and origin.sample and origin.sample.models and path.exists()):
        return {}
    model = origin.sample.models[0]
    followed = {item.item for item in study.items if rng.random() < _FOLLOWED_LABELS}
    return {
        item: label
        for table in read_batches(path, ["item", model], ())
        for item, label in zip(table.text("item"), table.text(model), strict=True)
        if item in followed
    }
