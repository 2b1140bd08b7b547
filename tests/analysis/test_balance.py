import pandas as pd
import pytest

from crowdval.analysis import Options, Scale, analyze_ratings

ANSWERS = {"liberal": [0, 0, 0, 0, 2, 4], "centrist": [4, 6], "conservative": [8, 10], "NA": [10]}


@pytest.fixture
def ratings():
    rows = [
        (f"{group}{rater}", group, item, value)
        for group, values in ANSWERS.items()
        for rater, value in enumerate(values)
        for item in ("everyone", "no conservative")
        if (item, group) != ("no conservative", "conservative")
    ]
    return pd.DataFrame(rows, columns=["participant", "rater_group", "item", "value"])


def analyzed(ratings, balance, seed=0):
    return analyze_ratings(ratings, {"ease": Scale(0, 10)}, options=Options(balance, seed=seed))


@pytest.mark.parametrize(
    ("balance", "means", "n"),
    [
        ("equal", [0.5, 0.3], [10, 8]),
        ("none", [44 / 110, 26 / 90], [11, 9]),
        ("Liberal=20%, centrist=30%, conservative=50%", [0.62, 0.34], [10, 8]),
        ("liberal=1,centrist=0,conservative=1", [0.5, 0.1], [8, 6]),
    ],
)
def test_means_follow_the_balance(ratings, balance, means, n):
    scores = analyzed(ratings, balance).item_scores
    assert scores["mean"].tolist() == pytest.approx(means)
    assert scores["n"].tolist() == n


def test_an_items_error_comes_from_within_the_groups(ratings):
    pooled_variance = (0.14 + 0.02 + 0.02) / 7
    se = analyzed(ratings, "equal").item_scores["se"].iloc[0]
    assert se == pytest.approx((pooled_variance * (1 / 6 + 1 / 2 + 1 / 2) / 9) ** 0.5)


def test_empty_cells_and_raters_without_a_group_are_stated(ratings):
    results = analyzed(ratings, "equal")
    assert results.item_scores["missing_groups"].tolist() == ["", "conservative"]
    notes = " ".join(results.notes)
    assert "a rater group is missing from 1 item" in notes
    assert "without a stated group (1) have no weight" in notes
    assert results.rater_group_means.set_index("rater_group").loc["unstated", "mean"] == 1


def test_other_is_no_group_on_the_political_spectrum_but_is_one_elsewhere(ratings):
    other = ratings.replace({"NA": "Other"})
    assert analyzed(other, "equal").rater_groups == ("liberal", "centrist", "conservative")
    assert "Other" in analyzed(other.replace({"liberal": "nurse"}), "equal").rater_groups


def test_downsampling_thins_the_large_group_by_the_seed(ratings):
    scores = [analyzed(ratings, "downsample", seed).item_scores for seed in (0, 0, 1, 2, 3)]
    assert all(own["n"][0] == 6 for own in scores)
    assert scores[0].equals(scores[1])
    assert len({tuple(own["mean"]) for own in scores}) > 1


def test_without_groups_equal_means_none_and_says_so(ratings):
    results = analyzed(ratings.drop(columns="rater_group"), "equal")
    assert results.options.balance == "none"
    assert "The raters have no groups, so the balance equal means none here." in results.notes
    assert results.item_scores["n"].tolist() == [11, 9]
