"""A study of pairs or best-worst, from its pages to its report."""

from random import Random

import numpy as np
import pandas as pd
import pytest

from crowdval.assembly.loading import load_study
from crowdval.errors import CrowdvalError
from crowdval.jobs.analyze import analyze
from crowdval.jobs.plan import plan
from crowdval.jobs.simulate import simulate
from crowdval.tasks import task_of
from crowdval.tasks.comparing.answers import Compared
from crowdval.tasks.comparing.pages import deal_pages
from tests.survey.site import Site
from tests.tasks.comparing.simulated import SLOTS, write_comparing_study

both = pytest.mark.parametrize("task", SLOTS)


@pytest.mark.parametrize(("size", "slots"), [(5, 2), (5, 4), (61, 2), (200, 2), (200, 4)])
def test_items_are_shown_evenly_and_stay_connected_when_raters_drop_out(size, slots):
    rng, counts, kept = Random(0), [0] * size, []
    while min(counts) < 6:
        pages = deal_pages(counts, [("", "")] * size, 5, slots, rng)
        assert all(len(set(page)) == slots for page in pages)
        if rng.random() < 0.6:
            kept += pages
            for index in np.ravel(pages):
                counts[index] += 1
    assert max(counts) - min(counts) <= 1
    nothing = np.zeros(len(kept), np.intp)
    assert Compared(np.array(kept).T, nothing[None], None, nothing, size).islands().max() == 0


@both
def test_a_rehearsal_goes_the_whole_way(cli, tmp_path, task):
    study = write_comparing_study(tmp_path / "study", task, answer="best", language="de")
    simulate(study, participants=12)
    own = analyze(study=study, simulated=True).results.item_scores
    cli("status", "--study", study, "--simulated")
    cli("protocol", "--study", study)
    cli("export", "--study", study, "--simulated", "-o", tmp_path / "answers.csv")
    cli("export", "--study", study, "--simulated", "--archive", "-o", tmp_path / "archive.zip")

    assert own["item"][0] == "<b>word 0"
    assert "<b>word" not in (study / "report" / "report.html").read_text(encoding="utf-8")
    pd.testing.assert_frame_equal(
        analyze(tmp_path / "archive.zip", write=False).results.item_scores, own
    )
    exported = analyze(tmp_path / "answers.csv", task=task, items=study / "items.csv", write=False)
    pd.testing.assert_frame_equal(exported.results.item_scores, own)


@both
def test_a_larger_gap_is_easier_to_show(tmp_path, task):
    study = write_comparing_study(tmp_path / "study", task, size=20)
    small, large = (plan(study, effect=gap, budget=150, runs=15).current for gap in (0.1, 2))
    assert small.power["difference"] < 0.5 < large.power["difference"]


def test_a_plan_is_for_the_references_though_other_groups_are_larger(cli, tmp_path):
    cli("build-items", "--task", "pairs", "--model", "builtin", "--study", tmp_path)
    printed = cli("plan", "--study", tmp_path, "--runs", 10, "--effect", 0.1).output
    assert "conservative and liberal items differ" in printed
    assert "The number of items limits the power" in printed


def test_best_equal_to_worst_is_asked_again(tmp_path):
    site = Site(write_comparing_study(tmp_path / "study", "best-worst"))
    try:
        person = site.begin("liberal")
        person.submit(best="2", worst="2")
        assert person.page.status == 400
        assert "choose a different one" in person.page.source
        assert "<b>word" not in person.page.source
    finally:
        site.stop()


def test_a_gold_item_must_win_or_lose(tmp_path):
    study = load_study(write_comparing_study(tmp_path / "study", "pairs", answer="Worst"))
    task, (gold, other, third) = task_of(study), study.items[:3]
    assert task.is_right([gold, other], {"choice": "2"}) is True
    assert task.is_right([other, gold], {"choice": "2"}) is False
    assert task.is_right([other, third], {"choice": "2"}) is None
    with pytest.raises(CrowdvalError, match="has the answer 'yes'; write best"):
        write_comparing_study(tmp_path / "bad", "pairs", answer="yes")
