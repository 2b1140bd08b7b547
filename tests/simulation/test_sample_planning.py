"""Planning a study of a corpus sample. All ratings are SIMULATED."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from analysis.estimates_studies import corpus_of, sample_of
from analysis.sample_planning import build, compare_assumed, make_world
from crowdval.analysis.options import Scale
from crowdval.analysis.validation.models import ModelAnswers
from crowdval.assembly.loading import load_study
from crowdval.errors import CrowdvalError
from crowdval.jobs.plan import plan
from crowdval.jobs.simulate import simulate
from crowdval.planning.plan import quick_power
from crowdval.planning.sampled.variation import measured


@pytest.fixture(scope="module")
def corpus():
    return make_world("likert", np.random.default_rng(0))[1].head(1_000)


@pytest.fixture(scope="module")
def study(tmp_path_factory, corpus):
    return build(tmp_path_factory.mktemp("plan") / "study", corpus, "likert", 200)


def test_the_forecast_is_what_simulated_studies_give(tmp_path):
    planned, found = compare_assumed(tmp_path, "likert", 300, runs=6)
    assert planned == pytest.approx(found, rel=0.2)


@pytest.mark.parametrize("claim", ["agreement", "estimate"])
def test_the_suggested_sample_is_the_smallest_that_is_enough(study, corpus, tmp_path, claim):
    design = plan(study, half_width=0.1, claim=claim).suggested
    assert 0.098 < design.half_width[claim] <= 0.1
    built = plan(
        build(shutil.copytree(study, tmp_path / "again"), corpus, "likert", design.items)
    ).current
    assert (built.participants, built.cost) == (design.participants, design.cost)


def test_a_budget_is_kept_and_a_target_out_of_reach_is_said(study, cli):
    result = plan(study, half_width=0.01, budget=100)
    assert not result.reached and 95 < result.suggested.cost <= 100
    printed = cli("plan", "--study", study, "--half-width", 0.01, "--budget", 100).output
    assert "No sample within the budget" in printed
    assert "plus or minus" in quick_power(load_study(study))[1]


def test_percentage_points_are_not_taken_for_a_half_width(study):
    with pytest.raises(CrowdvalError, match=r"give 0\.05"):
        plan(study, half_width=5)


def test_an_edited_sample_is_noticed_before_anyone_is_paid(study, tmp_path, cli):
    assert not [note for note in plan(study).notes if "drawn" in note]
    folder = shutil.copytree(study, tmp_path / "edited")
    lines = (folder / "items.csv").read_text("utf-8").splitlines(keepends=True)
    (folder / "items.csv").write_text("".join([*lines[:-10], ",mine,,,,,,,,,\n"]), "utf-8")
    printed = " ".join(cli("plan", "--study", folder).output.split())
    assert "200 documents were drawn, but items.csv now has 190" in printed
    assert "test nothing: 1." in printed
    (folder / "predictions.csv").unlink()
    with pytest.raises(CrowdvalError, match="crowdval recover"):
        plan(folder)


def test_a_better_model_needs_fewer_items(study):
    poor, good = (plan(study, half_width=0.08, agreement=r).suggested.items for r in (0.4, 0.8))
    assert good < poor / 2


def test_a_pilots_variances_are_recovered():
    rng = np.random.default_rng(0)
    true, unit = rng.normal(0, 1, 2_000), np.concatenate([rng.permutation(2_000) for _ in "abc"])
    rater = np.arange(6_000) // 20
    value = true[unit] + rng.normal(0, 0.4, 300)[rater] + rng.normal(0, 0.7, 6_000)
    pilot = sample_of(corpus_of(2_000), unit, rater, value, Scale(-9, 9))
    model = ModelAnswers("model", true + rng.normal(0, 1, 2_000))
    found = measured(replace(pilot, models=(model,)), 0.6)
    parts = [found.items, found.raters, found.noise, found.explained]
    assert parts == pytest.approx([1, 0.16, 0.49, 0.5], rel=0.2)


def test_a_rehearsal_can_be_the_pilot_and_is_marked(study, corpus, tmp_path, cli):
    pilot = build(tmp_path / "pilot", corpus, "likert", 30)
    simulate(pilot, participants=4)
    printed = cli("plan", "--study", study, "--pilot", pilot).output
    assert "From the pilot's 4 SIMULATED raters" in printed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"power": 0.8}, "planned by --half-width"),
        ({"claim": "neutral"}, "choose agreement or estimate"),
        ({"budget": 1}, "raise the budget"),
        ({"half_width": 0}, "half-width is 0"),
        ({"agreement": 70}, "between 0 and 1"),
    ],
)
def test_a_wrong_request_gets_one_line(study, options, message):
    with pytest.raises(CrowdvalError, match=message):
        plan(study, **options)
