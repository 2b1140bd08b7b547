"""Positions and their tests, on real answers, simulated answers and bad files."""

from io import StringIO

import numpy as np
import pandas as pd
import pytest

from crowdval.errors import CrowdvalError
from crowdval.jobs.analyze import analyze
from crowdval.tasks.comparing import precision
from crowdval.tasks.comparing.contrasts import GroupContrasts
from crowdval.tasks.comparing.positions import fit_positions, standard_errors
from tests.tasks.comparing.simulated import SLOTS, as_table, draw

both = pytest.mark.parametrize("task", SLOTS)


def results_of(table, task, **options):
    table = pd.read_csv(StringIO(table), dtype=str) if isinstance(table, str) else table
    return analyze(table, task=task, write=False, **options).results


def test_movie_positions_follow_the_stars(shared_file):
    scores = results_of(shared_file("movie_pairs.csv"), "pairs").item_scores
    joined = scores.merge(pd.read_csv(shared_file("movie_pairs.predictions.csv")))
    assert joined["mean"].corr(joined["stars"], method="spearman") >= 0.885


def test_ruddit_counting_scores_are_the_known_ones(shared_file):
    scores = results_of(shared_file("ruddit_best_worst.csv.gz"), "best-worst").item_scores
    counting = scores.set_index("item").loc[["d0", "d1", "d2"], "counting"]
    assert counting.tolist() == pytest.approx([-0.2857, -0.0278, 0.2286], abs=5e-5)


@both
def test_intervals_cover_and_tests_hold_their_level_among_careless_raters(task):
    rng, covered, rejected = np.random.default_rng(0), [], []
    for _ in range(60):
        truth = rng.standard_normal(40)
        answers = draw(task, truth, 50, 60 // SLOTS[task], rng)
        fit = fit_positions(answers)
        errors = np.abs(fit.mean - truth + truth.mean())
        covered.append(errors < 1.96 * standard_errors(answers, fit))
        gap = GroupContrasts(answers, fit, np.arange(40) % 2).difference(0, 1)
        rejected.append(gap.p_value < 0.05)
    assert 0.92 < np.mean(covered) < 0.975
    assert np.mean(rejected) < 0.15


@both
def test_a_gap_a_favored_side_and_a_careless_rater_are_found(task):
    rng = np.random.default_rng(1)
    truth = rng.standard_normal(40) + 2 * (np.arange(40) % 2)
    table = as_table(task, draw(task, truth, 30, 80, rng, careless=0, first=0.5))
    lazy = table["participant"] == 0
    for pick, slot in {"value": "item_2", "best": "item_2", "worst": "item_3"}.items():
        if pick in table:
            table.loc[lazy, pick] = table.loc[lazy, slot]
    items = pd.DataFrame({"item": [f"i{n:05}" for n in range(40)], "item_group": ["a", "b"] * 20})
    results = results_of(table, task, items=items.assign(score=truth))

    assert results.finding.sentence.startswith("Raters put the b items above the a ones")
    assert results.tests["ci_low"][0] < truth[::2].mean() - truth[1::2].mean()
    assert results.tests["ci_high"][0] > truth[::2].mean() - truth[1::2].mean()
    assert results.sides["p_adjusted"][0] < 0.01
    assert results.raters.query("careless_probability > 0.5")["participant"].tolist() == ["0"]
    assert results.agreement.set_index("measure")["value"]["spearman_score"] > 0.9


@both
def test_random_answers_are_not_called_an_order(task):
    table = as_table(task, draw(task, np.zeros(60), 30, 20, np.random.default_rng(2)))
    assert "do not give a reliable order" in results_of(table, task).finding.sentence


@both
def test_two_opposite_camps_show_no_gap_and_neither_is_careless(task):
    rng, sign = np.random.default_rng(5), np.tile([1, -1], 15)
    truth = rng.standard_normal(30) + 3 * (np.arange(30) % 2)
    items = pd.DataFrame({"item": [f"i{n:05}" for n in range(30)], "item_group": ["a", "b"] * 15})
    table = as_table(task, draw(task, truth, 30, 30, rng, careless=0, sign=sign))
    results = results_of(table, task, items=items)
    assert results.finding.verdict == "undecided"
    assert results.raters["careless_probability"].max() == 0


@both
@pytest.mark.parametrize(("against", "is_camp"), [(0, False), (2, False), (13, True)])
def test_a_steady_minority_is_told_from_guessers(task, against, is_camp):
    rng, sign = np.random.default_rng(8), np.r_[[-1] * against, [0] * 6, [1] * (34 - against)]
    truth = np.linspace(-3, 3, 30)
    results = results_of(as_table(task, draw(task, truth, 40, 50, rng, 0, sign=sign)), task)
    opposed = results.raters.query("opposed")["participant"].astype(int)
    assert sorted(opposed) == list(range(against))
    assert any("two camps: at least 13 of 40" in s for s in results.finding.details) == is_camp
    assert (results.raters["careless_probability"] > 0.5).sum() == (0 if is_camp else 6 + against)


@pytest.mark.parametrize(("careless", "against", "are_alike"), [(0, 240, True), (0.5, 0, False)])
def test_brief_raters_count_alike_if_opposed_but_not_if_careless(careless, against, are_alike):
    rng, sign = np.random.default_rng(10), np.where(np.arange(800) < against, -1, 1)
    answers = draw("pairs", np.linspace(-3, 3, 200), 800, 6, rng, careless, sign=sign)
    results = results_of(as_table("pairs", answers), "pairs")
    assert (results.raters["careless_probability"].max() == 0) == are_alike


@pytest.mark.parametrize(
    ("wins", "sentence"),
    [(80, "Raters put \u201cx\u201d highest"), (53, "These answers cannot tell the order")],
)
def test_two_items_are_ordered_by_their_intervals(wins, sentence):
    rows = "item_1,item_2,value\n" + "x,y,x\ny,x,x\n" * wins + "x,y,y\ny,x,y\n" * (100 - wins)
    assert results_of(rows, "pairs").finding.sentence.startswith(sentence)


def test_guesses_about_a_handful_of_items_are_seldom_called_an_order():
    rng = np.random.default_rng(9)
    tables = (as_table("pairs", draw("pairs", np.zeros(4), 20, 6, rng)) for _ in range(20))
    assert not any("highest" in results_of(table, "pairs").finding.sentence for table in tables)


@both
def test_clicking_on_one_side_is_named(task):
    table = as_table(task, draw(task, np.zeros(20), 10, 20, np.random.default_rng(6), first=50))
    assert "same place on the page was picked" in results_of(table, task).finding.details[-1]


def test_far_out_items_are_not_pulled_out_of_their_intervals():
    rng, covered = np.random.default_rng(7), []
    for _ in range(20):
        truth = np.r_[5, -5, rng.standard_normal(38)]
        answers = draw("pairs", truth, 40, 30, rng)
        fit = fit_positions(answers)
        errors = np.abs(fit.mean - truth + truth.mean())
        covered.append((errors < 1.96 * standard_errors(answers, fit))[:2])
    assert np.mean(covered) > 0.65


def test_a_rater_group_that_disagrees_is_not_called_careless():
    rng = np.random.default_rng(3)
    group = np.arange(60) % 3
    sign = np.where(group == 0, -1, 1)
    table = as_table("pairs", draw("pairs", np.linspace(-3, 3, 20), 60, 30, rng, 0, sign=sign))
    table["rater_group"] = np.array(["north", "south", "west"])[group[table["participant"]]]
    results = results_of(table, "pairs")
    assert results.raters["careless_probability"].max() == 0
    assert any("north raters agree among themselves" in line for line in results.finding.details)


def test_an_item_that_never_loses_has_a_finite_position():
    rows = "item_1,item_2,value\n" + "a,b,a\nb,c,b\na,c,a\n" * 30
    results = results_of(rows, "pairs")
    assert results.item_scores["item"].tolist() == ["a", "b", "c"]
    assert np.isfinite(results.item_scores[["mean", "ci_low", "ci_high"]].to_numpy()).all()
    assert "sorted" in results.sides["reason"][0]


def test_sampled_variances_are_close_to_exact_ones(monkeypatch):
    rng = np.random.default_rng(4)
    fit = fit_positions(draw("pairs", rng.standard_normal(400), 100, 30, rng))
    exact = fit.precision.variances()
    monkeypatch.setattr(precision, "_MOST_TO_INVERT", 0)
    assert fit.precision.variances() == pytest.approx(exact, rel=0.15)


FOUR = "item_1,item_2,item_3,item_4,best,worst\n"


@pytest.mark.parametrize(
    ("task", "rows", "message"),
    [
        ("pairs", "item_1,item_2,value\na,b,a\na,b,c", "row 3: value is 'c'.*'a' and 'b'; write"),
        ("pairs", "item_1,item_2,value\na,a,a", "row 2: item_1 and item_2 are both 'a'"),
        ("pairs", "item_1,item_2,value\na,b,a\nc,d,c", "2 islands.*'c' and 'd' to 'a'; add"),
        ("pairs", "item_1,item_2,won\na,b,a", "--value-column.*among won"),
        ("pairs", "left,right,label,choice\na,b,a,b", "among choice and label"),
        ("pairs", "left,right,label\na,b,0\nb,c,1", "codes 0 and 1, which may mean either"),
        ("pairs", "left,right,label\na,b,-1\nb,c,1", "codes -1 and 1, which may mean either"),
        ("pairs", FOUR + "a,b,c,d,a,b", "4 columns of items shown"),
        ("best-worst", FOUR + "a,b,c,d,a,a", "row 2: best and worst are both 'a'; correct"),
        ("best-worst", FOUR + "a,b,c,d,a,", "row 2: worst is empty"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, task, rows, message):
    (tmp_path / "bad.csv").write_text(rows)
    with pytest.raises(CrowdvalError, match=message):
        results_of(tmp_path / "bad.csv", task)


def test_columns_can_be_named_and_skips_are_counted():
    rows = "judge,l,r,won\n1,a,b,a\n1,b,c,\n2,b,c,b"
    options = {"participant_column": "judge", "item_column": ["l", "r"], "value_column": "won"}
    assert results_of(rows, "pairs", **options).item_scores["n"].tolist() == [1, 2, 1]
