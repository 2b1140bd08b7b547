from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest, hypergeom

import crowdval
from crowdval.analysis.nominal import Labelings, nominal_alpha
from crowdval.tasks.category.consensus import fit_consensus
from crowdval.tasks.category.contested import compare_groups


def analyze(rows, **options):
    columns = ["participant", "item", "value", "rater_group"][: len(rows[0])]
    frame = pd.DataFrame(rows, columns=columns)
    return crowdval.analyze(frame, task="category", write=False, **options).results


def crowd(rng, skills, items=400, each=5, labels=3):
    truth = rng.integers(labels, size=items)
    item = np.repeat(np.arange(items), each)
    rater = rng.random((items, len(skills))).argsort(axis=1)[:, :each].ravel()
    knows = rng.random(len(item)) < skills[rater]
    label = np.where(knows, truth[item], rng.integers(labels, size=len(item)))
    return Labelings(item, rater, label, labels), truth


@pytest.mark.parametrize(("name", "alpha"), [("lgbteen", 0.52925), ("cebab_stars", 0.35720)])
def test_alpha_on_real_labels(shared_file, name, alpha):
    results = crowdval.analyze(shared_file(f"{name}.csv"), task="category", write=False).results
    measures = results.agreement.set_index("measure")["value"]
    assert measures["alpha_nominal"] == pytest.approx(alpha, abs=1e-5)
    assert not {"alpha_interval", "alpha_ordinal"} & set(measures.index)


def test_the_consensus_beats_the_majority_on_real_crowds(shared_file):
    accuracies = []
    names = "rte trec weather weather_amt zencrowd_in zencrowd_us ducks faces"
    for name in names.split():
        path = shared_file(f"crowd_truth/{name}.csv.gz")
        labeled = crowdval.analyze(path, task="category", write=False).results.item_labels
        known = labeled.merge(pd.read_csv(shared_file(f"crowd_truth/{name}.truth.csv")), on="item")
        accuracies.append((known["label"] == known["truth"]).mean())
        decided = known[known["majority"] != ""]
        right = decided[["label", "majority"]].eq(decided["truth"], axis=0).mean()
        assert right["label"] > right["majority"] - 0.02, name
    assert np.mean(accuracies) == pytest.approx(0.811, abs=0.003)


@settings(max_examples=20)
@given(st.lists(st.text("abc", min_size=1, max_size=5), min_size=1, max_size=8))
def test_alpha_is_as_defined_and_no_table_depends_on_the_order_of_rows(items):
    rows = [(f"p{j}", f"d{i}", x) for i, given in enumerate(items) for j, x in enumerate(given)]
    results = analyze(rows)
    paired = [given for given in items if len(given) > 1]
    pooled = "".join(paired)
    alpha = results.agreement["value"].iloc[0]
    if len(set(pooled)) < 2:
        assert np.isnan(alpha)
        assert "cannot be measured" in results.finding.sentence
    else:
        within = sum(sum(a != b for a, b in permutations(g, 2)) / (len(g) - 1) for g in paired)
        between = sum(a != b for a, b in permutations(pooled, 2)) / (len(pooled) - 1)
        assert alpha == pytest.approx(1 - within / between)
    assert results.item_shares.groupby("item")["share"].sum().to_numpy() == pytest.approx(1)
    pd.testing.assert_frame_equal(analyze(rows[::-1]).item_shares, results.item_shares)


def test_alphas_interval_covers_for_new_items_and_raters():
    rng, covered = np.random.default_rng(0), []
    for _ in range(400):
        alpha = nominal_alpha(crowd(rng, rng.uniform(0.3, 0.9, 40), items=150, each=3)[0])
        covered.append(alpha.ci_low < 0.6**2 < alpha.ci_high)
    assert 0.92 < np.mean(covered) < 0.98


def test_the_consensus_discounts_guessers_and_knows_how_sure_it_is():
    answers, truth = crowd(np.random.default_rng(0), np.repeat([0.85, 0.05], 15), items=3000)
    chances = fit_consensus(answers).probabilities
    right = chances.argmax(axis=1) == truth
    assert right.mean() > (answers.counts.argmax(axis=1) == truth).mean() + 0.06
    assert chances.max(axis=1).mean() == pytest.approx(right.mean(), abs=0.08)
    assert right[chances.max(axis=1) > 0.9].mean() > 0.95


def test_random_answers_give_no_finding():
    answers, _ = crowd(np.random.default_rng(0), np.zeros(30))
    results = analyze(list(zip(answers.rater, answers.item, answers.label, strict=True)))
    assert results.finding.verdict == "undecided"
    assert "trust no item's label" in results.finding.sentence
    assert results.item_labels["probability"].mean() < 0.55


def test_single_answers_give_labels_without_a_probability():
    labeled = analyze([("ann", "x", "a"), ("bo", "y", "b")]).item_labels
    assert labeled["label"].tolist() == ["a", "b"]
    assert labeled["probability"].isna().all()
    assert "no item has two answers" in labeled["reason"][0]


def test_shares_weigh_rater_groups_equally_and_the_majority_counts_heads():
    rows = [(f"l{n}", "x", "a", "left") for n in range(6)]
    rows += [("r1", "x", "b", "right"), ("r2", "x", "b", "right")]
    results = analyze(rows)
    shares = results.item_shares.set_index("label")
    assert shares.loc["a", ["n", "share", "share_left", "share_right"]].tolist() == pytest.approx(
        [6, 0.5, 1, 0]
    )
    assert results.item_labels["majority"][0] == "a"
    plain = analyze(rows, balance="none").item_shares.set_index("label").loc["a"]
    wilson = binomtest(6, 8).proportion_ci(method="wilson")
    assert (plain["ci_low"], plain["ci_high"]) == pytest.approx(tuple(wilson))


def test_confusions_and_raters():
    given = {"w": "aab", "x": "aaa", "y": "bbb", "z": "ccb"}
    results = analyze([(f"p{j}", i, x) for i, own in given.items() for j, x in enumerate(own)])
    pairs = results.confusions.set_index(["label", "other_label"])
    assert pairs.loc[("a", "b"), "share"] == pytest.approx(1 / 5)
    assert pairs.loc[("a", "b"), "share_of_disagreements"] == pytest.approx(0.5)
    assert pairs.loc[("a", "c"), "share"] == 0
    agreement = results.raters.set_index("participant")["agreement"].to_dict()
    assert agreement == {"p2": 0.5, "p0": 0.75, "p1": 0.75}
    assert results.raters["favorite_share"].tolist() == [0.75, 0.5, 0.5]


def test_only_an_item_on_which_groups_prefer_different_labels_is_contested():
    given = {
        "split": ("a" * 19 + "b", "a" + "b" * 19),
        "milder": ("a" * 20, "a" * 11 + "b" * 9),
        "hard": ("ab" * 10, "ba" * 10),
        "easy": ("a" * 20, "a" * 20),
    }
    rows = [
        (f"{group}{j}", item, label, group)
        for item, sides in given.items()
        for group, labels in zip(["left", "right"], sides, strict=True)
        for j, label in enumerate(labels)
    ]
    tested = analyze(rows).contested.set_index("item")
    assert tested["contested"].to_dict() == {"split": True, "milder": False, "hard": False}
    assert tested.loc["milder", "p_adjusted"] < 0.05
    assert tested.loc["split", "first_choices"] == "left: a (19 of 20); right: b (19 of 20)"


def test_the_test_of_groups_is_exact():
    tests = compare_groups([np.array([[5, 1], [1, 5]])], np.random.default_rng(0))
    beyond, tied = 2 * hypergeom.sf(5, 12, 6, 6), 2 * hypergeom.pmf(5, 12, 6, 6)
    assert tests.mid_p[0] == pytest.approx(beyond + tied / 2, rel=0.25)
    assert tests.exact_p[0] == pytest.approx(beyond + tied, rel=0.25)


@pytest.mark.parametrize("sizes", [(12, 6, 6), (3, 3, 3)])
def test_the_test_of_groups_rejects_one_null_in_twenty(sizes):
    rng = np.random.default_rng(0)
    tables = rng.multinomial(sizes, rng.dirichlet([1, 1, 1], (4000, 1)))
    tables = [table[:, table.any(axis=0)] for table in tables]
    mid_p, exact_p = compare_groups([t for t in tables if t.shape[1] > 1], rng, 2_500)
    tested = np.isfinite(mid_p)
    assert 0.03 < np.mean(mid_p[tested] < 0.05) < 0.07
    assert np.mean(exact_p[tested] < 0.05) < 0.055


def test_with_too_few_answers_it_cannot_tell_whether_groups_differ():
    sides = {"left": "a", "right": "b"}
    results = analyze([(f"{g}{j}", i, sides[g], g) for i in "xyz" for g in sides for j in (1, 2)])
    assert results.contested["p_value"].isna().all()
    assert any("too few answers to tell" in line for line in results.finding.details)


def test_the_probability_allows_for_items_that_mislead_their_raters():
    rng = np.random.default_rng(0)
    answers, truth = crowd(rng, np.ones(60), items=1500, each=10)
    shares = rng.gamma(0.2 + np.eye(3)[truth])[answers.item]
    label = (np.log(shares + 1e-12) + rng.gumbel(size=shares.shape)).argmax(axis=1)
    chances = fit_consensus(Labelings(answers.item, answers.rater, label, 3)).probabilities
    right = np.mean(chances.argmax(axis=1) == truth)
    assert right < 0.85
    assert chances.max(axis=1).mean() == pytest.approx(right, abs=0.04)


@pytest.mark.parametrize(("gold", "is_qualified"), [(0, True), (5, True), (20, False)])
def test_sureness_that_too_few_gold_items_check_is_qualified(gold, is_qualified):
    answers, truth = crowd(np.random.default_rng(0), np.full(30, 0.8), items=60)
    rows = {"participant": answers.rater, "item": answers.item, "value": answers.label}
    rows["answer"] = np.where(answers.item < gold, truth[answers.item].astype(str), "")
    finding = crowdval.analyze(pd.DataFrame(rows), task="category", write=False).results.finding
    assert finding.sentence.endswith("unless raters share their mistakes.") == is_qualified


def test_gold_items_lower_the_probabilities_of_a_misled_crowd_and_change_no_label():
    rng = np.random.default_rng(0)
    answers, seeming = crowd(rng, np.full(30, 0.8), items=1000)
    truth = np.where(rng.random(1000) < 0.3, (seeming + 1) % 3, seeming)

    def labeled(gold):
        answer = np.where(answers.item < 200, gold[answers.item].astype(str), "")
        rows = {"participant": answers.rater, "item": answers.item, "value": answers.label}
        frame = pd.DataFrame(rows | {"answer": answer})
        results = crowdval.analyze(frame, task="category", write=False).results
        return results.item_labels, " ".join(results.finding.details)

    (sound, _), (misled, details) = labeled(seeming), labeled(truth)
    assert sound["label"].tolist() == misled["label"].tolist()
    assert sound["probability"].mean() > 0.9
    assert misled["probability"].mean() == pytest.approx(0.7, abs=0.07)
    assert "every probability is lowered" in details
    assert "Check the answer of" in details
