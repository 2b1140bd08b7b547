"""Corrected intervals against ppi-python, and in quick resamples and SIMULATED studies.

`python -m analysis.estimates_figures` has the full runs. With 120 runs, a true coverage of 95%
falls under 88% once in a thousand seeds.
"""

from dataclasses import replace

import numpy as np
import pytest

from analysis.estimates_figures import annotated, by, manifestos, mean
from analysis.estimates_studies import NewRaters, corpus_of, resample, sample_of
from crowdval.analysis.estimates.evidence import gather_evidence
from crowdval.analysis.estimates.table import Wanted, estimate_question
from crowdval.analysis.options import Scale
from crowdval.analysis.validation.models import ModelAnswers

RUNS = 120


def corrected_mean(sample, predictions):
    sample = replace(sample, models=(ModelAnswers("model", predictions),))
    rows = estimate_question(sample, gather_evidence(sample), [Wanted(mean(sample.predictions))])
    return rows.set_index("method").loc["corrected"]


def test_a_mean_and_its_interval_agree_with_ppi_python_in_a_large_corpus():
    rng, rated = np.random.default_rng(0), np.arange(1_000)
    true = rng.normal(size=20_000)
    predictions, answers = (
        true + 0.5 + rng.normal(0, 0.7, 20_000),
        true + rng.normal(0, 0.3, 20_000),
    )
    sample = sample_of(corpus_of(20_000), rated, 0 * rated, answers[rated], Scale(-9, 9))
    found = corrected_mean(sample, predictions)
    assert found["estimate"] == pytest.approx(-0.00604, abs=0.001)  # ppi-python 0.2.3
    # Its target is an endless population, so its interval is a little wider.
    assert [found["ci_low"], found["ci_high"]] == pytest.approx([-0.04612, 0.03405], abs=0.004)


def test_the_mean_of_real_ratings_agrees_with_ppi_python(shared_file):
    stars = annotated(shared_file("cebab_stars.csv").parent, "cebab_stars")
    keep = stars.unit % 7 == 0
    answers = stars.unit[keep], stars.rater[keep], stars.value[keep]
    found = corrected_mean(sample_of(corpus_of(711), *answers, stars.scale), stars.predictions)
    # ppi-python 0.2.3, which tunes its trust by the variance of all predictions, rated or not.
    assert found["estimate"] == pytest.approx(3.0220, abs=0.01)
    assert found["worth"] > 3


def test_resamples_of_real_ratings_are_covered(shared_file):
    data = shared_file("uk_manifestos.csv.gz").parent
    stars, coded = annotated(data, "cebab_stars"), manifestos(data)
    large = resample(stars, 300, mean, RUNS, odds=stars.predictions)
    assert 0.88 < large.coverage[1, 0] < 1 and large.width_ratio[0] < 3**-0.5
    useless = resample(coded, 100, mean, 60, model=lambda rng: rng.permutation(coded.predictions))
    assert useless.coverage[1, 0] > 0.85 and 0.97 < useless.width_ratio[0] <= 1


@pytest.mark.parametrize(
    ("design", "aim"),
    [
        (NewRaters(units=1_000, size=150, each=30), mean),
        (NewRaters(units=1_000, size=150, rater_sd=0, slant_sd=0.5, each=30), by("side")),
        (NewRaters(units=1_000, documents=15, rater_sd=0, slant_sd=0), mean),
    ],
    ids=["raters' offsets", "raters' slants", "whole documents"],
)
def test_simulated_studies_are_covered(design, aim):
    assert design.run(aim, RUNS).coverage.min() > 0.88
