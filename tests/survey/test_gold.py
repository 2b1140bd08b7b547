"""Gold items, in the Likert task: accuracy, the rule that excludes, and what pages give away."""

import re
from dataclasses import replace

import pandas as pd
import pytest

from crowdval.assembly.loading import load_study
from crowdval.errors import CrowdvalError
from crowdval.jobs.analyze import analyze
from crowdval.jobs.protocol import protocol
from crowdval.study.items import write_items
from tests.servers import write_study

GOLD = [f"word {n}" for n in range(5)]


@pytest.fixture
def gold_site(open_site, tmp_path):
    def gold_site(answer="leaning=6|7", gold=GOLD, **settings):
        study = write_study(tmp_path / "study", 24, items_per_participant=8, **settings)
        items = [replace(i, answer=answer) if i.item in gold else i for i in study.items]
        write_items(study.folder / "items.csv", items)
        return open_site()

    return gold_site


def take(site, *on_gold, group="liberal"):
    """Finish the survey, with these answers to the gold items in turn."""
    person, answers = site.begin(group), iter(on_gold)
    while person.page.kind == "item":
        if person.page.text("item") in GOLD:
            person.rate(relevance="4", leaning=next(answers, on_gold[-1]))
        else:
            person.rate()
    return person


def test_the_rule_excludes_from_analysis_and_never_from_pay(backend, gold_site):
    site = gold_site(min_gold_accuracy=0.6)
    enough, too_few, unsure = (
        take(site, *"67711"),
        take(site, *"77111"),
        take(site, *"11", "unsure"),
    )
    for person in enough, too_few, unsure:
        person.submit(comment="")

    raters = [site.rater(person) for person in (enough, too_few, unsure)]
    assert [(r.status, r.gold_pages, r.gold_accuracy) for r in raters] == [
        ("complete", 5, 0.6),
        ("excluded", 5, 0.4),
        ("complete", 2, 0.0),  # Two pages are too few to judge by.
    ]
    assert raters[1].exclusion == "too few gold items right"
    assert raters[1].answered_all
    assert too_few.page.text("code") == enough.page.text("code") != ""
    assert {row["participant"] for row in site.export()} == {r.participant for r in raters[::2]}
    assert site.tally().total() == 16  # The excluded rater's items are offered again.


def test_without_the_rule_accuracy_is_only_reported(gold_site):
    site = gold_site(gold=[f"word {n}" for n in range(24)])
    person = site.begin()
    while person.page.kind == "item":
        person.rate(relevance="4", leaning="1")

    assert (site.rater(person).status, site.rater(person).gold_accuracy) == ("complete", 0)
    assert {row["gold_accuracy"] for row in site.export()} == {"0.0"}


def test_a_corrected_answer_is_judged_again(gold_site):
    site = gold_site(min_gold_accuracy=1)
    person = take(site, *"17777")
    assert site.rater(person).status == "excluded"

    first = next(text for text in person.answers if text in GOLD)
    next(n for n in range(1, 11) if person.go_to(n).page.text("item") == first)
    person.submit(relevance="4", leaning="7")

    assert (site.rater(person).status, site.tally().total()) == ("complete", 8)


def test_a_gold_page_looks_like_any_other(gold_site):
    person, looks = gold_site(min_gold_accuracy=0.6).begin(), set()
    while person.page.kind == "item":
        if not person.check:
            source = person.page.source.replace(person.page.text("theme"), "")
            looks.add(re.sub(r'(word |Page |/|<progress id="progress" value=")\d+', "", source))
        person.rate()

    assert len(looks) == 1


def test_the_report_and_the_archive_give_each_raters_accuracy(cli, gold_site, tmp_path):
    site = gold_site(min_gold_accuracy=0.6)
    for answers in "77777", "77771", "11111":
        take(site, *answers)
    cli("export", "--study", site.folder, "--archive", "-o", tmp_path / "archive.zip")

    report = analyze(tmp_path / "archive.zip", output=tmp_path / "report")

    gold = pd.read_csv(tmp_path / "report" / "gold.csv")
    assert gold["gold_accuracy"].tolist() == [0, 0.8, 1]
    assert gold["status"].tolist() == ["excluded", "complete", "complete"]
    assert "under 60% of them were right" in report.methods

    cli("export", "--study", site.folder, "--all", "-o", tmp_path / "export.csv")
    analyze(
        tmp_path / "export.csv",
        scale="1:7",
        items=site.folder / "items.csv",
        output=tmp_path / "file",
    )
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "file" / "gold.csv"), gold)


def test_the_rule_and_the_answers_are_part_of_the_plan(gold_site):
    site = gold_site(min_gold_accuracy=0.6)
    take(site, "7")
    planned = protocol(site.folder)
    assert "got under 60% of them right" in planned.text

    site.edit("study.toml", "min_gold_accuracy = 0.6", "min_gold_accuracy = 0.9")
    changed = protocol(site.folder)
    assert changed.hash != changed.fixed.hash == planned.hash
    assert "is 0.9; the plan had 0.6" in changed.fixed.departures[0]

    site.edit("items.csv", "leaning=6|7", "leaning=1")
    with pytest.raises(CrowdvalError, match=r"had the answer 'leaning=6\|7'"):
        site.restart()


def test_a_wrong_answer_can_be_corrected_after_it_was_served(backend, cli, gold_site):
    site = gold_site(min_gold_accuracy=0.6)
    was_right, is_right, halfway = take(site, "7"), take(site, "1"), site.begin()
    before = [row["value"] for row in site.export(everyone=True)]
    assert "nothing was changed" in cli("regrade", "--study", site.folder).output

    site.edit("items.csv", "leaning=6|7", "leaning=1")
    assert "run `crowdval regrade`" in cli("status", "--study", site.folder, fails=True).stderr
    said = cli("regrade", "--study", site.folder).output

    demoted, restored = site.rater(was_right), site.rater(is_right)
    assert [(r.status, r.gold_accuracy) for r in (demoted, restored)] == [
        ("excluded", 0),
        ("complete", 1),
    ]
    assert f"No longer excluded for that: {restored.participant}." in said
    assert [row["value"] for row in site.export(everyone=True)] == before
    assert "answer have changed: 5" in protocol(site.folder).fixed.departures[0]
    listing = cli("status", "--study", site.folder, "--participants").output
    assert re.search(rf"{restored.participant}.*5 of 5", listing)
    assert "Of 10 pages with a gold item, 50% were answered rightly" in listing

    assert halfway.rate().page.kind == "retry"  # This server would judge by the old answers.
    site.restart()
    assert halfway.submit().finish().page.kind == "done"


def test_regrading_changes_nothing_if_anything_else_was_edited(cli, gold_site):
    site = gold_site(min_gold_accuracy=0.6)
    person = take(site, "7")
    site.edit("items.csv", "leaning=6|7", "leaning=1")
    site.edit("items.csv", "word 0,", "another word,")
    assert "'word 0'" in cli("regrade", "--study", site.folder, fails=True).stderr
    cli("recover", "--study", site.folder)
    assert site.rater(person).gold_accuracy == 1


def test_the_quota_allows_for_the_pages_that_gold_takes(gold_site):
    study = load_study(gold_site(min_gold_accuracy=0.6, ratings_per_group=3).folder)

    assert study.quota == 19  # 19 other items, 3 times each, at 3 to a rater


@pytest.mark.parametrize(
    ("how", "message"),
    [
        ({"answer": "7"}, "names none of the questions .relevance, leaning.; write it as in"),
        ({"answer": "leaning=8"}, "not among the points of leaning; give one from 1 to 7"),
        ({"gold": GOLD[:2], "min_gold_accuracy": 0.5}, "needs 3 gold items .* has 2"),
    ],
)
def test_gold_that_cannot_work_is_refused_before_anyone_is_served(gold_site, how, message):
    with pytest.raises(CrowdvalError, match=message):
        gold_site(**how)
