import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdval.study.drawing import bands_of_labels, bands_of_numbers, plan_draw


def skewed_corpus(units):
    """One author wrote 60% of it, predictions have a long tail, and a few are missing."""
    rng = np.random.default_rng(0)
    authors = np.where(rng.random(units) < 0.6, 1, rng.integers(2, 30, units))
    values = np.where(rng.random(units) < 0.05, np.nan, rng.exponential(1, units))
    return values, authors, authors * 10 + rng.integers(10, size=units)


def test_each_unit_is_drawn_as_often_as_its_recorded_probability_says():
    values, authors, documents = skewed_corpus(400)
    design, runs = plan_draw(bands_of_numbers(values, 70), authors, 70), 6_000
    recorded = design.probabilities[design.strata]
    assert len(set(recorded)) > 5
    times = np.zeros(400)
    for seed in range(runs):
        times[design.draw(authors, documents, seed)] += 1
    assert times.sum() == 70 * runs
    assert (times[recorded == 1] == runs).all()
    p, seen = recorded[recorded < 1], times[recorded < 1]
    z = (seen - runs * p) / np.sqrt(runs * p * (1 - p))
    assert np.abs(z).max() < 4.5
    assert z.std() == pytest.approx(1, abs=0.15)


def test_rare_predictions_and_minor_authors_get_more_than_their_share_at_a_mild_cost():
    values, authors, documents = skewed_corpus(20_000)
    design = plan_draw(bands_of_numbers(values, 300), authors, 300)
    drawn = design.draw(authors, documents, 0)
    assert np.mean(values[drawn] > 2.8) > 2 * np.mean(values > 2.8)
    assert np.mean(authors[drawn] == 1) < 0.45
    assert len(set(authors[drawn])) == 29
    weights = 1 / design.probabilities[design.strata[drawn]]
    assert weights.sum() == pytest.approx(20_000)
    assert weights.max() < 1.6 * 20_000 / 300


@given(
    st.lists(st.tuples(st.sampled_from(["", *"aaaabcdefg"]), st.integers(0, 5)), min_size=1),
    st.integers(4, 60),
)
def test_any_corpus_gives_the_size_asked_for_and_everyone_a_chance(units, size):
    labels, authors = [label for label, _ in units], np.array([author for _, author in units])
    design = plan_draw(bands_of_labels(labels, size), authors, size)
    drawn = design.draw(authors, np.arange(len(units)), 0)
    assert len(set(drawn)) == len(drawn) == min(size, len(units))
    assert (np.bincount(design.strata[drawn]) == design.draws).all()
    assert (design.draws >= np.minimum(design.sizes, 2)).all()
    assert (design.probabilities <= 1).all()
