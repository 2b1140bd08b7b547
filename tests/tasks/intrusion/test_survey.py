"""An intrusion study, from its pages to its report."""

import re
from collections import Counter
from random import Random

import pandas as pd
import pytest

from crowdval.assembly.loading import load_study
from crowdval.errors import CrowdvalError
from crowdval.jobs.analyze import analyze
from crowdval.jobs.build_items import build_items
from crowdval.jobs.plan import plan
from crowdval.jobs.protocol import protocol
from crowdval.jobs.simulate import simulate
from crowdval.study.items import Item, write_items
from crowdval.tasks import task_of
from tests.survey.site import Site
from tests.tasks.intrusion.studies import topic_table, write_intrusion_study

EASY = [Item("", f"easy {n}", "gold", options=f"{n}|1{n}|2{n}|fish", answer="fish") for n in "123"]


@pytest.fixture
def site(tmp_path):
    write_intrusion_study(tmp_path / "study")
    site = Site(tmp_path / "study")
    yield site
    site.stop()


def take(site, finds=lambda item: True, group="liberal"):
    """Answer every page, and note each item that was shown with its page."""
    items = {frozenset(item.offered): item for item in load_study(site.folder).items}
    person = site.begin(group)
    person.seen = []
    while person.page.kind == "item":
        options = person.page.forms[0].choices["choice"]
        if asked := re.search("“(.*)”", person.page.text("instruction")):
            person.submit(choice=asked[1])
            continue
        item = items[frozenset(options)]
        person.seen.append((item, options, person.page.source))
        person.submit(choice=item.answer if finds(item) else item.offered[0])
    return person


def test_a_page_gives_nothing_away(site):
    seen = [page for _ in range(8) for page in take(site).seen]

    assert len({options.index(item.answer) for item, options, _ in seen}) == 6
    # With the options taken out, every page is the same.
    varying = r'value="[^"]*"|<span dir="auto">.*?</span>|/r/[^"]*|Page \d+'
    assert len({re.sub(varying, "", source) for _, _, source in seen}) == 1
    assert not any("<b>tax" in source for _, _, source in seen)


@pytest.mark.parametrize("pages", [2, 4, 6])
def test_nobody_sees_a_topic_twice_and_every_item_reaches_its_target(site, pages):
    site.edit("study.toml", "items_per_participant = 6", f"items_per_participant = {pages}")
    study = load_study(site.folder)
    task, counts, rng = task_of(study), [0] * len(study.items), Random(pages)
    for _ in range(study.quota):
        shown = [index for page in task.choose_pages(counts, rng) for index in page.items]
        assert len({study.items[index].theme for index in shown}) == pages
        for index in shown:
            counts[index] += 1

    assert set(counts) == {study.settings.ratings_per_group}


def test_more_pages_than_topics_are_refused(site):
    site.edit("study.toml", "items_per_participant = 6", "items_per_participant = 7")

    with pytest.raises(CrowdvalError, match="could tell its intruders; set it to 6"):
        site.restart()


def test_a_word_that_was_not_offered_is_not_stored(site):
    person = site.begin().submit(choice="zebra")

    assert person.page.status == 400
    assert site.export(everyone=True) == []


def test_the_export_has_each_choice_and_the_order_that_was_shown(site):
    person = take(site, finds=lambda item: item.theme != "law")

    rows = [(row["item"], row["options"], row["value"] == row["answer"]) for row in site.export()]
    assert rows == [(i.item, "|".join(shown), i.theme != "law") for i, shown, _ in person.seen]


def test_options_are_fixed_by_the_first_answer(site):
    take(site)
    site.edit("items.csv", "dog|cat", "cat|dog")

    with pytest.raises(CrowdvalError, match="had the options"):
        site.restart()
    assert len(site.export()) == 6


def test_missing_intruders_never_excludes_but_missing_gold_does(site):
    site.edit("study.toml", "min_gold_accuracy = 0", "min_gold_accuracy = 0.6")
    with pytest.raises(CrowdvalError, match="item_group gold, since the others test the model"):
        site.restart()
    write_items(site.folder / "items.csv", [*load_study(site.folder).items, *EASY])
    site.restart()

    puzzled = take(site, finds=lambda item: item.is_gold)
    careless = take(site, finds=lambda item: not item.is_gold)

    assert [site.rater(person).status for person in (puzzled, careless)] == ["complete", "excluded"]
    results = analyze(study=site.folder, write=False).results
    assert results.group_means[["n", "mean"]].to_numpy().tolist() == [[3, 0]]


def test_a_rehearsal_its_export_and_its_archive_give_one_result(cli, tmp_path):
    folder = tmp_path / "study"
    write_intrusion_study(folder, language="fr")
    simulate(folder, participants=12)
    for name, options in ("archive.zip", ["--archive"]), ("export.csv", []):
        cli("export", "--study", folder, "--simulated", "-o", tmp_path / name, *options)

    own = analyze(study=folder, simulated=True)
    archived = analyze(tmp_path / "archive.zip", write=False)
    exported = analyze(tmp_path / "export.csv", task="intrusion", write=False)

    assert own.results.finding.verdict == "above chance"
    assert Counter(own.dataset.participants["status"])["complete"] >= 9
    assert "Simulated ratings" in own.path.read_text(encoding="utf-8")
    for other in archived, exported:
        assert other.results.simulated
        pd.testing.assert_frame_equal(other.results.topic_scores, own.results.topic_scores)
    assert "| pets | dog; cat; puppy; kitten; leash; " in protocol(folder).text
    assert plan(folder, pilot=folder, runs=20).current.power["chance"] > 0.8


def test_plan_finds_no_power_for_a_tiny_effect(site):
    assert plan(site.folder, effect=0.01, budget=100, runs=60).current.power["chance"] < 0.3


def test_plan_asks_for_more_topics_where_more_raters_would_not_help(tmp_path):
    build_items(tmp_path, topics=pd.concat([topic_table(model="a"), topic_table(model="b")]))

    planned = plan(tmp_path, runs=20)

    assert not planned.reached
    assert planned.suggested.participants < 200
    assert "more topics" in planned.notes[0]


def test_plan_suggests_no_more_raters_for_no_more_power(tmp_path):
    build_items(tmp_path, topics=pd.concat([topic_table(model="a"), topic_table(model="b")]))

    planned = plan(tmp_path, effect=0.01, runs=200)

    assert planned.suggested.cost == planned.current.cost
