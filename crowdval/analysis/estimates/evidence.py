"""From a question's rated sample to what the estimates rest on."""

import numpy as np
import pandas as pd

from crowdval.analysis.estimates.correction import Evidence
from crowdval.analysis.estimates.draw import describe_draw
from crowdval.analysis.estimates.variance import RatedAnswers
from crowdval.analysis.inference import Integers, TooLittleData, compact, sums
from crowdval.analysis.validation.crowd import CrowdAnswers
from crowdval.analysis.validation.matching import RatedSample

LARGEST_PANEL = 10
"""Up to this many raters in a file are a panel of coders, who are themselves the standard."""

_STEADY_SHARE = 0.1


def gather_evidence(sample: RatedSample) -> Evidence:
    """Describe the draw and the answers, and settle whom the main interval is for.

    Raises:
        TooLittleData: The probabilities are unknown, or cannot be true.
    """
    corpus, crowd = sample.predictions, sample.crowd
    probability = corpus.probability
    if corpus.random_sample and probability is None:
        probability = np.full(len(corpus), len(sample.row) / len(corpus))
    if probability is None:
        raise TooLittleData(
            "it is not known how the rated items were chosen. If they were drawn at random from "
            f"the rows of {corpus.name}, add --random-sample, or a column named probability"
        )
    families = {"author": corpus.author, "document": corpus.document}
    draw = describe_draw(
        sample.row,
        probability,
        corpus.stratum.codes.astype(np.intp),
        {name: _codes(cells) for name, cells in families.items() if len(cells.categories) > 1},
        own_draw=corpus.record is not None,
    )
    answers = rated_answers(crowd)
    limits = (crowd.scale.low, crowd.scale.high) if crowd.scale else (0.0, 1.0)
    gaps = np.diff(np.unique(answers.values))
    step = float(gaps.min()) if len(gaps) else min(limits[1] - limits[0], 1)
    # A study recruits its raters from a population. In comparisons, the two items of a page share
    # an answer, which only the raters' part of the variance allows for.
    is_crowd = answers.raters > LARGEST_PANEL or corpus.record is not None or is_comparison(crowd)
    all_rated = bool((draw.chance == 1).all())
    return Evidence(draw, answers, limits, step, (is_crowd or all_rated) and answers.are_several)


def is_comparison(crowd: CrowdAnswers) -> bool:
    """Whether the answers are choices between items, which place no item on a fixed scale."""
    return crowd.scale is None and not crowd.labels


def _codes(cells: pd.Categorical) -> Integers:
    return np.where(np.asarray(cells == ""), -1, cells.codes.astype(np.intp))


def rated_answers(crowd: CrowdAnswers) -> RatedAnswers:
    """Keep the answers that have weight, with a column for each label."""
    counted = crowd.share > 0
    item, share, value = crowd.item[counted], crowd.share[counted], crowd.value[counted, None]
    if crowd.labels:
        value = (value == np.arange(len(crowd.labels))).astype(float)
    group = compact(crowd.group[counted])[0]
    # Rater groups' differences are chance, unless each has much the same weight in every item.
    groups = int(group.max()) + 1
    mix = sums(item * groups + group, share, len(crowd.items) * groups).reshape(-1, groups)
    if np.abs(mix - mix.mean(axis=0)).mean() > _STEADY_SHARE:
        group = np.zeros_like(group)
    return RatedAnswers(item, compact(crowd.rater[counted])[0], group, share, value)
