"""The verdict, and when scores count as points of the scale."""

import numpy as np
import pandas as pd
import pytest

from crowdval.analysis.options import Scale
from crowdval.analysis.validation.points import are_points
from tests.analysis.validation.running import measures, said, validate

RNG = np.random.default_rng(0)
BELL = RNG.normal(size=2_000)


def test_a_good_model_passes(stars, labeled):
    for results in (validate(*stars), validate(*labeled, task="category")):
        assert results.finding.verdict == "agree"
        assert results.finding.sentence.startswith("People agree with the model m.")
        assert "passed by m (4 of 4)" in said(results)


@pytest.mark.parametrize("shift", [1, 10, -1])
def test_a_shift_shows_as_bias(stars, shift):
    ratings, predictions = stars
    results = validate(ratings, predictions.assign(m=predictions["m"] + shift))
    assert measures(results)["bias"] == pytest.approx(shift, abs=0.1)
    assert results.finding.verdict == "in part"
    assert "It has a bias" in results.finding.sentence
    assert f"points too {'high' if shift > 0 else 'low'}" in results.finding.sentence


def test_a_shift_shows_in_a_model_that_avoids_the_extremes(stars):
    ratings, predictions = stars
    results = validate(ratings, predictions.assign(m=3 + 0.45 * (predictions["m"] - 3) + 1))
    assert measures(results)["bias"] == pytest.approx(1, abs=0.1)
    assert results.finding.verdict == "in part"
    assert "The scores of m run from 3.1 to 4.9" in said(results)


def test_a_shift_shows_even_if_the_scores_may_be_on_another_scale(stars):
    ratings, predictions = stars
    ratings = ratings.assign(value=ratings["value"] - 3)
    predictions = predictions.assign(m=0.7 * (predictions["m"] - 3) + 1)
    results = validate(ratings, predictions, scale="stars=-2:2")
    assert np.isnan(measures(results)["bias"])
    bias = predictions["m"].mean() - ratings["value"].mean()
    assert f"they have a bias, and average {bias:.2f} too high" in results.finding.sentence
    stated = validate(ratings, predictions, scale="stars=-2:2", prediction_scale="none")
    assert "too high" not in said(stated) and "give their own ends" not in said(stated)


def test_labels_in_other_words_are_named_beside_the_verdict(labeled):
    ratings, predictions = labeled
    results = validate(ratings, predictions.replace("Bad", "Negative"), task="category")
    assert "40% of its labels are none of the raters'" in results.finding.sentence


@pytest.mark.parametrize(
    ("values", "scale", "expected"),
    [
        ([1, 2, 3, 4, 5], (1, 5), True),
        ([2, 3, 4, 5], (1, 5), True),
        ([1, 2, 3, 4, 5] * 50 + [99], (1, 5), True),
        ((3 + BELL).clip(1, 5) + 1, (1, 5), True),
        ([1, 2, 3, 4, 5], (1, 7), False),
        ([3, 4, 5], (1, 5), True),
        ([1] + [2, 3, 4, 5] * 50, (1, 7), False),
        (5 + 0.4 * BELL, (1, 7), True),
        ((3 + BELL).clip(1, 5), (1, 7), False),
        ([2, 5, 9], (0, 100), False),
        (range(11), (1, 7), False),
        ([0, 1], (1, 5), False),
        (BELL.clip(-2, 2) + 1, (-2, 2), True),
        (BELL, (1, 7), False),
        (BELL, (-3, 3), False),
        (RNG.random(500), (0, 1), False),
        (RNG.random(500), (1, 2), False),
        (100 * RNG.random(500), (1, 5), False),
    ],
)
def test_which_scores_are_points(values, scale, expected):
    assert are_points(np.array(values, dtype=float), Scale(*scale)) == expected


def test_another_scale_has_no_bias_until_it_is_stated(stars):
    ratings, predictions = stars
    plain = measures(validate(ratings, predictions))
    predictions["m"] = (5 - predictions["m"]) / 4
    results = validate(ratings, predictions)
    assert measures(results)[["bias", "mae", "winning_rate"]].isna().all()
    assert results.finding.verdict == "disagree"
    assert "the opposite way" in results.finding.sentence
    stated = measures(validate(ratings, predictions, prediction_scale="m=1:0"))
    pd.testing.assert_series_equal(stated, plain)


def test_useless_models_fail(stars, labeled):
    ratings, predictions = stars
    noise = {f"noise{number}": RNG.permutation(predictions["m"]) for number in range(8)}
    results = validate(ratings, predictions.assign(m=3, **noise))
    verdicts = results.verdicts.set_index("model")["verdict"]
    assert verdicts["m"] == "disagree"
    assert "agree" not in set(verdicts)
    results = validate(labeled[0], labeled[1].assign(m="Good"), task="category")
    assert results.finding.sentence.startswith("People do not agree")
    assert measures(results)["kappa"] == pytest.approx(0)


def test_the_commonest_label_is_not_enough():
    items = np.arange(200)
    ratings = pd.DataFrame({"item": items, "value": np.where(items < 10, "rare", "usual")})
    ratings = pd.concat([ratings.assign(participant=name) for name in "pqr"])
    predictions = pd.DataFrame({"item": items, "m": np.where(items == 50, "rare", "usual")})
    results = validate(ratings, predictions, task="category")
    assert measures(results)["accuracy"] > 0.9
    assert results.finding.verdict == "disagree"


@pytest.mark.parametrize("size", [1, 2, 12])
def test_a_tiny_sample_cannot_tell(stars, tmp_path, size):
    ratings, predictions = stars
    results = validate(ratings.head(4 * size), predictions, write=size == 1, output=tmp_path)
    assert results.finding.sentence.startswith("These ratings cannot tell")
    assert "give each rater 30 items or more" in said(results)


def test_a_crowd_that_never_varies_cannot_tell(stars, labeled):
    assert validate(stars[0].assign(value=3), stars[1]).finding.verdict == "undecided"
    results = validate(labeled[0].assign(value="Good"), labeled[1], task="category")
    assert results.finding.verdict == "undecided"


def test_one_rating_an_item_has_no_held_out_rater(stars):
    ratings, predictions = stars
    results = validate(ratings.iloc[::5], predictions)
    assert results.finding.verdict == "agree"
    assert np.isnan(measures(results)["held_out_spearman"])
    assert "The alt-test cannot be run: no item has two ratings" in said(results)


def test_the_command_and_its_page(stars, cli, tmp_path):
    ratings, predictions = stars
    ratings.to_csv(tmp_path / "r.csv", index=False)
    predictions.rename(columns={"m": "<b>$m$"}).to_csv(tmp_path / "p.csv")
    files = tmp_path / "r.csv", "--predictions", tmp_path / "p.csv", "-o", tmp_path / "out"
    assert cli("analyze", *files, "--scale", "1:5").stdout.startswith("People agree with the model")
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert "<b>$m$" not in page
    assert "neutral" not in page.casefold()
    assert page.index("People agree") < page.index("<img") < page.index("For a paper")
    assert not (tmp_path / "out" / "estimates.csv").exists()
    assert "0.9" in (tmp_path / "out" / "latex" / "result.tex").read_text(encoding="utf-8")
