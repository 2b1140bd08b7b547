"""Every statistic that R can compute, against R (4.2.2, lmerTest 3.1.3)."""

import json

import numpy as np
import pandas as pd
import pytest
from statsmodels.formula.api import mixedlm
from statsmodels.stats.multitest import multipletests

from crowdval.analysis import Options, Scale, analyze_ratings
from tests.analysis.generated import CASES, HERE, generate

PINNED = json.loads((HERE / "pinned.json").read_text(encoding="utf-8"))


def close(expected):
    return pytest.approx(expected, rel=1e-4, abs=1e-9)


def pooled(frame, *index):
    return frame[frame["theme"] == "all"].set_index(list(index)).sort_index()


@pytest.mark.parametrize("balance", ["none", "equal"])
@pytest.mark.parametrize("case", CASES)
def test_tests_and_variances_match_r(case, balance):
    expected = PINNED[case][balance]
    results = analyze_ratings(generate(**CASES[case]), Scale(1, 7), options=Options(balance))
    tests = pooled(results.tests, "group_a", "group_b", "method").loc["a", "b"]
    for method in {"items", "mixed", "paper"} & set(expected):
        assert tests.loc[method, list(expected[method])].to_dict() == close(expected[method]), (
            method
        )
    model = results.models.iloc[0]
    assert model[list(expected["model"])].to_dict() == close(expected["model"])
    if balance == "none":
        found = pooled(results.agreement, "measure")["value"]
        assert found[list(expected["agreement"])].to_dict() == close(expected["agreement"])
        assert tests.loc["blocked", "difference"] == close(expected["blocked"]["difference"])
        # Ours adds what shared raters contribute: a few percent, unless items do not vary.
        assert 0.9999 < tests.loc["blocked", "se"] / expected["blocked"]["hc2"] < 1.25


def test_the_cases_include_each_variance_at_zero():
    zeros = {
        (model["variance_participant"] == 0, model["variance_item"] == 0)
        for model in (case["none"]["model"] for case in PINNED.values())
    }
    assert len(zeros) == 4


def test_the_mixed_model_matches_statsmodels():
    ratings = generate(themes=1, raters=15).assign(one=1, y=lambda d: (d["value"] - 4) / 3)
    factors = {"item": "0 + C(item)", "participant": "0 + C(participant)"}
    fit = mixedlm("y ~ item_group", ratings, groups="one", vc_formula=factors).fit(method="powell")
    model = analyze_ratings(ratings, Scale(1, 7), options=Options("none")).models.iloc[0]
    found = model[["variance_item", "variance_participant", "variance_residual"]].tolist()
    assert found == pytest.approx([*fit.vcomp, fit.scale], rel=0.01)


def test_p_values_are_adjusted_within_a_method_with_pooled_rows_apart():
    tests = analyze_ratings(generate(), Scale(1, 7)).tests
    families = tests.groupby(["method", tests["theme"] == "all"])
    assert len(families) == 7
    for _, family in families:
        expected = multipletests(family["p_value"], method="holm")[1]
        assert family["p_adjusted"].to_numpy() == pytest.approx(expected)


@pytest.mark.parametrize("name", ["sloman_words", "benoit_immigration"])
def test_real_ratings_match_their_references(shared_file, name):
    reference = json.loads(shared_file(f"{name}.reference.json").read_text(encoding="utf-8"))
    ratings = pd.read_csv(shared_file(f"{name}.csv"))
    results = analyze_ratings(ratings, Scale(*reference["scale"]), options=Options("none"))
    (scale,) = results.scales.values()

    def points(value):
        return scale.low + (value - scale.floor) * scale.unit

    groups = pooled(results.group_means, "item_group")
    for group, expected in reference["groups"].items():
        assert points(groups.loc[group, "mean"]) == close(expected["mean_of_item_means"])
    tests = pooled(results.tests, "group_a", "group_b", "method")
    for pair in reference["welch"]:
        for method, key in (("items", "item_means"), ("paper", "ratings")):
            found = tests.loc[(pair["a"], pair["b"], method), ["t", "df", "p_value"]].tolist()
            assert found == pytest.approx([pair[key][k] for k in ("t", "df", "p")], rel=1e-4, abs=0)

    agreement = pooled(results.agreement, "measure")["value"]
    for level, value in reference["krippendorff_alpha"].items():
        assert agreement[f"alpha_{level}"] == close(value)
    assert agreement["icc1"] == close(reference["icc1"]["anova_unbalanced"])
    if spearman := reference.get("spearman_item_mean_vs_PKL_R"):
        assert agreement["spearman_score"] == close(spearman["rho"])

    lmer, model = reference["lmer"], results.models.iloc[0]
    intercept, *terms = lmer["fixed"]
    mean, se, df = groups.loc[lmer["baseline"], ["mixed_mean", "mixed_se", "mixed_df"]]
    assert [points(mean), se * scale.unit, df] == close(
        [intercept[k] for k in ("estimate", "se", "df")]
    )
    for term in terms:
        row = tests.loc[lmer["baseline"], term["term"].removeprefix("item_group"), "mixed"]
        found = [-row["difference"] * scale.unit, row["se"] * scale.unit, row["df"], row["p_value"]]
        assert found == pytest.approx(
            [term[k] for k in ("estimate", "se", "df", "p")], rel=1e-4, abs=0
        )
    for part, variance in lmer["variance"].items():
        assert model[f"variance_{part.lower()}"] * scale.unit**2 == close(variance)
    shift = 2 * (len(ratings) - len(groups)) * np.log(scale.unit)
    assert model["reml_criterion"] + shift == close(lmer["reml_criterion"])
    assert [model["f"], model["df2"]] == close([lmer["anova"]["F"], lmer["anova"]["df2"]])
