"""Corrected estimates through `analyze`, on SIMULATED ratings whose truth is known."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from crowdval.errors import CrowdvalError
from crowdval.jobs.analyze import analyze

UNITS = 600


@pytest.fixture(scope="module")
def world():
    """A corpus, and three of six coders' answers to every unit."""
    rng = np.random.default_rng(0)
    party, year = rng.choice(["D", "R"], UNITS), rng.integers(2000, 2020, UNITS)
    true = 3 + 0.6 * (party == "R") + rng.normal(0, 0.9, UNITS)
    corpus = pd.DataFrame(
        {
            "item": [f"d{n}" for n in range(UNITS)],
            "gpt": np.clip(np.round(true + 0.5 + rng.normal(0, 0.3, UNITS)), 1, 5),
            "party": party,
            "year": year,
        }
    )
    unit = np.repeat(np.arange(UNITS), 3)
    ratings = pd.DataFrame(
        {
            "participant": [f"p{n % 6}" for n in range(len(unit))],
            "item": corpus["item"].to_numpy()[unit],
            "value": np.clip(np.round(true[unit] + rng.normal(0, 0.5, len(unit))), 1, 5),
        }
    )
    return corpus, ratings


def report(ratings, corpus, rated=120, **options):
    options = {"random_sample": "probability" not in corpus, "write": False} | options
    if "task" not in options:
        options["scale"] = "stars=1:5"
    return analyze(ratings.head(3 * rated), predictions=corpus, **options)


def estimates(*arguments, **options):
    frame = report(*arguments, **options).results.frames["estimates"]
    return frame.set_index(["group", "quantity", "method"]).sort_index()


def details(result):
    return " ".join(result.results.finding.details)


def test_the_three_figures_and_what_the_model_saved(world, tmp_path):
    corpus, ratings = world
    result = report(ratings, corpus[["item", "gpt"]], write=True, output=tmp_path / "report")
    rows = pd.read_csv(tmp_path / "report/estimates.csv").set_index("method")
    best = rows.loc["corrected"]
    assert rows.loc["model", "estimate"] == pytest.approx(corpus["gpt"].mean(), abs=1e-4)
    assert rows.loc["crowd", "estimate"] == pytest.approx(ratings["value"][:360].mean(), abs=1e-4)
    assert best["ci_low"] < ratings["value"].mean() < best["ci_high"] < corpus["gpt"].mean()
    assert 2 < best["worth"] < UNITS / 120
    assert best["ratings_saved"] == pytest.approx(360 * (best["worth"] - 1), abs=1)
    assert best["new_raters_low"] < best["ci_low"]
    assert f"these 6 raters would give a mean of {best['estimate']:.2f}" in details(result)
    assert (tmp_path / "report/figures/estimates.png").exists()
    assert (tmp_path / "report/report.html").read_text(encoding="utf-8").count("<source") == 2


def test_a_models_scale_and_direction_do_not_matter_and_a_constant_costs_nothing(world):
    corpus, ratings = world
    models = corpus[["item", "gpt"]].assign(reversed=100 - 7 * corpus["gpt"], constant=3)
    rows = estimates(ratings, models).loc["all", "mean"].reset_index()
    ends = rows.set_index(["method", "model"])[["estimate", "ci_low", "ci_high"]]
    np.testing.assert_allclose(ends.loc["corrected", "reversed"], ends.loc["corrected", "gpt"])
    np.testing.assert_allclose(ends.loc["corrected", "constant"], ends.loc["crowd", "gpt"])


def test_a_wild_or_blank_prediction_among_the_unrated_does_no_harm(world):
    corpus, ratings = world
    wild = corpus[["item", "gpt"]].copy()
    wild.loc[500:505, "gpt"], wild.loc[510:515, "gpt"] = 999, np.nan
    best = estimates(ratings, wild).loc["all", "mean", "corrected"]
    assert best["ci_low"] < ratings["value"].mean() < best["ci_high"] < best["ci_low"] + 0.25


@pytest.mark.parametrize(
    ("probability", "reason"),
    [
        (None, "add --random-sample"),
        (1 / UNITS, "add up to 1.0, the number of items that they would draw, but 120 were"),
        (0.5, "add up to 300.0"),
    ],
)
def test_no_estimate_without_probabilities_that_can_be_true(world, probability, reason):
    corpus, ratings = world
    corpus = corpus[["item", "gpt"]]
    if probability:
        corpus = corpus.assign(probability=probability)
    result = report(ratings, corpus, random_sample=False)
    assert "estimates" not in result.results.frames
    assert reason in details(result)


def test_the_rated_rows_alone_are_no_corpus(world):
    corpus, ratings = world
    result = report(ratings, corpus[["item", "gpt"]].head(120).assign(probability=0.97))
    assert "estimates" not in result.results.frames
    assert "every row of the predictions was rated, though" in details(result)


def test_the_finding_gives_the_coefficients_and_names_the_model_that_it_uses(world):
    corpus, ratings = world
    result = report(ratings, corpus.assign(other=corpus["gpt"]), formula="stars ~ party + year")
    rows = result.results.frames["estimates"].set_index(["model", "method", "quantity"])
    slope = rows["estimate"].sort_index()["gpt", "corrected", "party[T.R]"]
    stated = f"Corrected coefficients of stars ~ party + year: party[T.R], {slope:.3f} (95%"
    assert stated in details(result)
    assert "These estimates use gpt, the first model" in details(result)


def test_a_useless_model_gets_no_credit_for_the_users_strata(world):
    corpus, ratings = world
    corpus = corpus[["item"]].assign(constant=3, stratum=corpus["gpt"])
    assert estimates(ratings, corpus).loc[("all", "mean", "corrected"), "ratings_saved"] == 0


def test_a_model_helps_the_groups_where_strata_have_done_its_work_for_the_whole(world):
    corpus, ratings = world
    coarse = corpus["gpt"].clip(lower=3)
    corpus = corpus.drop(columns="year").assign(gpt=coarse, stratum=coarse)
    se = estimates(ratings, corpus, by="party")["se"]
    assert se["all", "mean", "corrected"] == se["all", "mean", "crowd"]
    assert se["D - R", "mean", "corrected"] < 0.75 * se["D - R", "mean", "crowd"]


def test_unequal_probabilities_weight_the_crowds_mean(world):
    corpus, ratings = world
    chance = np.where(corpus["party"] == "R", 0.4, 0.1)
    drawn = corpus["item"][np.random.default_rng(1).random(UNITS) < chance]
    ratings = ratings[ratings["item"].isin(drawn)]
    weighted = np.average(ratings["value"], weights=np.repeat(1 / chance[drawn.index], 3))
    # The probabilities of unrated rows may be left blank.
    for given in (chance, np.where(corpus["item"].isin(drawn), chance, np.nan)):
        rows = estimates(ratings, corpus[["item", "gpt"]].assign(probability=given), UNITS)
        assert rows.loc[("all", "mean", "crowd"), "estimate"] == pytest.approx(weighted)


def test_units_less_likely_than_any_rated_one_widen_the_interval(world):
    corpus, ratings = world
    corpus, place = corpus[["item", "gpt"]], np.arange(UNITS)
    even = estimates(ratings, corpus.assign(probability=0.2))
    missed = estimates(ratings, corpus.assign(probability=np.where(place < 480, 0.245, 0.02)))
    spread = ratings.head(360).groupby("item")["value"].mean().std()
    key = "all", "mean", "crowd"
    expected = np.hypot(even.loc[key, "se"], 120 / UNITS * spread)
    assert missed.loc[key, "se"] == pytest.approx(expected, rel=0.02)


def test_one_heavy_item_widens_the_interval_and_does_not_withhold_it(world):
    corpus, ratings = world
    chance = np.where(np.arange(UNITS) % 120 == 0, 0.02, 0.2)
    rows = estimates(ratings, corpus[["item", "gpt"]].assign(probability=chance))
    best = rows.loc["all", "mean", "corrected"]
    assert best["ci_low"] < ratings["value"].mean() < best["ci_high"]


def test_hand_picked_items_that_are_called_random_are_doubted(world):
    corpus, ratings = world
    picked = ratings[ratings["item"].isin(corpus["item"][corpus["gpt"] >= 4])]
    assert "Doubt these estimates" in details(report(picked, corpus[["item", "gpt"]]))
    assert "Doubt" not in details(report(ratings, corpus[["item", "gpt"]]))


def test_groups_their_difference_and_a_group_that_nobody_rated(world):
    corpus, ratings = world
    corpus = corpus.drop(columns="year")
    corpus.loc[590:, "party"] = "I"
    rows = estimates(ratings, corpus, by="party").xs(("mean", "corrected"), level=[1, 2])
    gap = rows.loc["D", "estimate"] - rows.loc["R", "estimate"]
    assert rows.loc["D - R", "estimate"] == pytest.approx(gap)
    assert rows.loc["D - R", "ci_high"] < 0
    assert rows.loc[["I", "D - I"], ["estimate", "ci_low"]].isna().all(axis=None)
    assert rows.loc["I", "reason"] == "cannot tell: none of these items was rated"


def test_two_rated_items_tell_nothing_of_their_group_or_its_differences(world):
    corpus, ratings = world
    corpus = corpus.drop(columns="year")
    corpus.loc[118:130, "party"] = "I"
    rows = estimates(ratings, corpus, by="party").drop("model", level="method")
    assert rows.loc[["I", "D - I", "I - R"], "reason"].str.startswith("cannot tell").all()
    said = details(report(ratings, corpus, by="party"))
    assert f"by group: D, {rows.loc[('D', 'mean', 'corrected'), 'estimate']:.2f} (95%" in said
    assert "difference in mean: D - R, " in said and "too few rated items for 2 of the 3" in said
    told = rows.dropna(subset="estimate")
    assert (told["new_raters_low"] <= told["ci_low"]).all() and len(told) == 8


def test_a_fully_rated_corpus_gives_statsmodels_coefficients_and_still_an_interval(world):
    corpus, ratings = world
    formula = "stars ~ C(party, Treatment('R')) * center(year) + I(year ** 2)"
    corpus = corpus.assign(year=corpus["year"] - 1990)
    rows = estimates(ratings, corpus, UNITS, formula=formula).loc["all"]
    means = corpus["item"].map(ratings.groupby("item")["value"].mean())
    for method, outcome in {"model": corpus["gpt"], "crowd": means, "corrected": means}.items():
        wanted = smf.ols(formula, corpus.assign(stars=outcome)).fit().params
        found = rows.xs(method, level="method")["estimate"]
        np.testing.assert_allclose(found[wanted.index], wanted, atol=1e-7)
    best = rows.xs("corrected", level="method")
    assert (best["ci_high"] > best["ci_low"]).all() and (best["raters"] == "new").all()


def test_shares_add_up_and_a_label_that_nobody_in_a_group_gave_has_an_interval(world):
    corpus, ratings = world
    words = dict(enumerate(["Low", "Low", "Mid", "High", "High"], 1))
    ratings = ratings.assign(value=ratings["value"].map(words))
    ratings.loc[ratings["item"] == corpus["item"][corpus["party"] == "D"].iloc[0], "value"] = "Odd"
    corpus = corpus.drop(columns="year").assign(gpt=corpus["gpt"].map(words))
    rows = estimates(ratings, corpus, task="category", by="party", formula="High ~ party")
    best = rows.xs("corrected", level="method")
    assert best.loc["D", "estimate"].sum() == pytest.approx(1)
    assert best.loc[("all", "party[T.R]"), "estimate"] > 0.1
    never = rows.loc["R", "Odd", "crowd"]
    assert never["estimate"] == pytest.approx(0, abs=1e-9) and 0.03 < never["ci_high"] < 0.08


def test_pairs_give_differences_and_no_mean(world):
    corpus, _ = world
    rng = np.random.default_rng(2)
    first, second = np.concatenate([rng.permutation(60) for _ in range(10)]).reshape(-1, 2).T
    lead = corpus["gpt"].to_numpy() + 2 * (corpus["party"] == "R").to_numpy()
    chosen = np.where(lead[first] - lead[second] + rng.logistic(size=300) > 0, first, second)
    names = corpus["item"].to_numpy()
    columns = {"item_1": names[first], "item_2": names[second], "value": names[chosen]}
    choices = pd.DataFrame(columns).assign(participant=np.arange(300) // 15)
    assert "fix no zero" in details(report(choices, corpus[["item", "gpt"]], task="pairs"))
    rows = estimates(choices, corpus.drop(columns="year"), task="pairs", by="party")
    assert set(rows.index.get_level_values("group")) == {"D - R"}
    assert rows.loc[("D - R", "net_wins", "corrected"), "ci_high"] < 0


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("stars ~ __import__('pathlib').Path('{path}').touch()", "cannot use"),
        ("stars ~ C(open('{path}', 'w'))", "cannot use"),
        ("stars ~ C(party, Treatment(open('{path}', 'w')))", "cannot use"),
        ("open('{path}', 'w') ~ party", "where the raters' answer belongs"),
        ("stars ~ party +", "Cannot read"),
        ("stars ~ party + election year", "name with spaces in backticks"),
        ("stars ~ partie", "no column 'partie'"),
        ("stars ~ log(party)", "needs numbers"),
        ("stars ~ year + center(year)", "follows from the other terms"),
        ("stars ~ " + "*".join(f"x{n}" for n in range(40)), "too many interactions"),
    ],
)
def test_a_formula_is_never_run_and_a_wrong_one_gets_one_line(world, tmp_path, formula, message):
    corpus, ratings = world
    with pytest.raises(CrowdvalError, match=message):
        report(ratings, corpus, 30, formula=formula.format(path=tmp_path / "ran"))
    assert not (tmp_path / "ran").exists()
