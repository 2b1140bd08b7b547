"""The measures against other programs, and their intervals against a known truth."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr
from sklearn.metrics import cohen_kappa_score, f1_score

from crowdval.analysis.validation import measures as formulas
from crowdval.analysis.validation.agreement import Agreement
from crowdval.analysis.validation.choices import ChoiceScorer
from crowdval.analysis.validation.crowd import Preferences
from crowdval.analysis.validation.uncertainty import Clusters
from tests.analysis.validation.running import measures, said, validate
from tests.analysis.validation.worlds import World

PUBLISHED = {
    "cebab_stars": "0.60 0.82, 0.80 0.87, 0.90 0.90, 0.60 0.85, 0.90 0.89, 0.50 0.83",
    "lgbteen": "0.25 0.71, 0.00 0.67, 0.75 0.77, 0.00 0.72, 0.75 0.76, 0.25 0.75",
}


@pytest.mark.parametrize(
    ("name", "options"), [("cebab_stars", {}), ("lgbteen", {"task": "category", "epsilon": 0.2})]
)
def test_the_alt_test_gives_the_published_figures(shared_file, name, options):
    predictions = shared_file(f"{name}.predictions.csv")
    results = validate(shared_file(f"{name}.csv"), predictions, **options)
    own = [measures(results, model) for model in pd.read_csv(predictions).columns[1:]]
    pairs = [f"{m['winning_rate']:.2f} {m['advantage']:.2f}" for m in own]
    assert ", ".join(pairs) == PUBLISHED[name]
    assert ("\u201cIgnore\u201d) counts as wrong" in said(results)) == (name == "lgbteen")


@given(st.integers(0, 10**6))
def test_whole_weights_equal_repeated_rows(seed):
    rng = np.random.default_rng(seed)
    x, y = (rng.permutation(np.arange(20) % size).astype(float) for size in (4, 3))
    times = rng.integers(1, 4, 20)
    long_x, long_y, weight = np.repeat(x, times), np.repeat(y, times), times / times.sum()
    assert formulas.spearman(x, y, weight)[0] == pytest.approx(spearmanr(long_x, long_y)[0])
    assert formulas.kappa(x, y, weight)[0] == pytest.approx(cohen_kappa_score(long_x, long_y))
    expected = f1_score(long_y, long_x, labels=[0, 1, 2], average="macro")
    assert formulas.macro_f1(x, y, weight)[0] == pytest.approx(expected)


@pytest.mark.parametrize("name", ["spearman", "kappa", "macro_f1", "accuracy", "bias", "mae"])
def test_influence_is_the_slope_of_the_measure(name):
    rng, measure, step = np.random.default_rng(1), getattr(formulas, name), 1e-7
    x, y, weight = *rng.integers(4, size=(2, 30)).astype(float), rng.dirichlet(np.ones(30))
    value, influence = measure(x, y, weight)
    moved = [measure(x, y, weight + step * (row - weight))[0] for row in np.eye(30)]
    assert (np.array(moved) - value) / step == pytest.approx(influence, abs=1e-4)


@pytest.mark.parametrize("labels", [False, True])
def test_intervals_cover_with_few_authors_and_raters(labels):
    rng = np.random.default_rng(0)

    def rows(world):
        agreement = Agreement(world.draw(rng, labels))
        return pd.DataFrame(agreement.against_crowd(agreement.sample.models[0]))

    truth = rows(World(items=30_000, authors=None, raters=30_000))["value"]
    runs = [rows(World(items=200, authors=6, raters=6, unequal=True)) for _ in range(150)]
    covered = np.mean([(run["ci_low"] <= truth) & (truth <= run["ci_high"]) for run in runs])
    assert 0.91 < covered < 0.985


def test_the_variance_of_choices_is_not_too_small_with_few_authors():
    rng = np.random.default_rng(0)
    sample = World(items=400, authors=8).draw(rng, labels=False)
    winner, loser = rng.integers(400, size=(2, 2_000))
    alone = np.arange(2_000)
    scorer = ChoiceScorer(Preferences(winner, loser, alone, alone, alone), Clusters(sample))
    effects = rng.normal(size=(600, 8))[:, np.asarray(sample.predictions.author)]
    found = [scorer.mean(own[winner] + own[loser]) for own in effects]
    assert np.mean([own.se**2 for own in found]) == pytest.approx(4 / 8, rel=0.15)


def test_scores_against_plain_pandas(stars):
    ratings, predictions = stars
    predictions["m"] = np.roll(predictions["m"], 1).clip(1, 5)
    own = measures(validate(ratings, predictions))
    predicted, by_item = predictions.set_index("item")["m"], ratings.groupby("item")["value"]
    means = by_item.mean()[predicted.index]
    others = (by_item.transform("sum") - ratings["value"]) / 3
    assert own["spearman"] == pytest.approx(spearmanr(predicted, means)[0])
    assert own["bias"] == pytest.approx((predicted - means).mean())
    assert own["mae"] == pytest.approx((predicted - means).abs().mean())
    assert own["held_out_spearman"] == pytest.approx(spearmanr(ratings["value"], others)[0])
    matched = spearmanr(ratings["item"].map(predicted), others)[0]
    assert own["matched_spearman"] == pytest.approx(matched)


def test_ties_count_in_parts_and_probabilities_weigh():
    ratings = pd.DataFrame({"participant": [*"pqpqpq"], "item": [*"aabbcc"], "value": [*"XXXYYY"]})
    predictions = pd.DataFrame({"item": [*"abc"], "m": ["x", "X.", "Z"]})
    results = validate(ratings, predictions, task="category")
    assert measures(results)["accuracy"] == pytest.approx(1.5 / 3)
    cells = results.confusion_matrix.set_index(["crowd_label", "model_label"])["n"]
    assert cells[cells > 0].to_dict() == {("X", "X"): 1.5, ("Y", "X"): 0.5, ("Y", "Z"): 1}
    assert results.disagreements["item"].iloc[0] == "c"
    weighted = validate(ratings, predictions.assign(probability=[0.1, 0.5, 1]), task="category")
    assert measures(weighted)["accuracy"] == pytest.approx((10 + 1) / 13)


def test_authors_widen_the_interval_and_get_rows_of_their_own(stars):
    ratings, predictions = stars
    author = np.arange(60) // 10
    predictions["m"] = predictions["m"] + np.where(author % 2, 0.5, -0.5)
    alone, named = (validate(ratings, p) for p in (predictions, predictions.assign(author=author)))
    assert measures(named, column="se")["bias"] > 2 * measures(alone, column="se")["bias"]
    biases = named.by_author.query("measure == 'bias'").set_index("author")["value"]
    assert (biases[["1", "3", "5"]] > 0.2).all()
    assert (biases[["0", "2", "4"]] < -0.2).all()


def test_a_rater_group_that_disagrees_shows(stars):
    ratings, predictions = stars
    is_right = ratings["participant"] == "p0"
    ratings["rater_group"] = np.where(is_right, "right", "left")
    ratings.loc[is_right, "value"] = 6 - ratings["value"]
    results = validate(ratings, predictions)
    rows = results.by_rater_group.query("measure == 'spearman'").set_index("rater_group")
    assert rows["value"]["left"] > 0.8 > -0.8 > rows["value"]["right"]
    means = results.item_scores.set_index("item")["mean"] * 4 + 1
    own = results.disagreements.set_index("item")["crowd"]
    assert own.to_numpy() == pytest.approx(means[own.index].to_numpy())


def test_the_paired_test_finds_the_better_model(stars):
    ratings, predictions = stars
    worse = predictions["m"] + np.random.default_rng(0).normal(size=60)
    results = validate(ratings, predictions.assign(worse=worse, twin=predictions["m"]))
    tests = results.model_tests.query("measure == 'spearman'").set_index(["model_a", "model_b"])
    assert tests["p_adjusted"]["m", "worse"] < 0.05
    assert tests["p_adjusted"]["m", "twin"] == 1
    assert "m is ahead of worse, and cannot be told from twin" in said(results)


@pytest.mark.parametrize("task", ["pairs", "best-worst"])
def test_comparisons(task):
    rng, slots = np.random.default_rng(0), 2 if task == "pairs" else 4
    shown = np.array([rng.choice(40, slots, replace=False) for _ in range(400)])
    order = np.take_along_axis(shown, np.argsort(shown + rng.normal(0, 5, shown.shape)), axis=1)
    answers = pd.DataFrame(shown, columns=[f"item_{slot + 1}" for slot in range(slots)])
    picks = {"value": order[:, -1]} if slots == 2 else {"best": order[:, -1], "worst": order[:, 0]}
    answers = answers.assign(participant=np.arange(400) % 20, **picks)
    predictions = pd.DataFrame({"item": range(40), "m": range(40), "noise": rng.random(40)})
    results = validate(answers, predictions, task=task)
    own, scores = measures(results), results.item_scores
    assert own["spearman"] == pytest.approx(
        spearmanr(scores["item"].astype(int), scores["mean"])[0]
    )
    if slots == 2:
        assert own["accuracy"] == pytest.approx(np.mean(order[:, 1] > order[:, 0]))
    assert own["matched_accuracy"] > own["held_out_accuracy"] > 0.75
    verdicts = results.verdicts.set_index("model")["verdict"]
    assert verdicts["m"] == "agree"
    assert verdicts["noise"] in ("disagree", "undecided")
    assert "needs the task likert or category" in said(results)
