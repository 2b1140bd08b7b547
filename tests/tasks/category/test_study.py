import re

import pandas as pd
import pytest

import crowdval
from tests.survey.site import Site
from tests.tasks.category.studies import LABELS, build


@pytest.fixture(scope="module")
def rehearsed(cli, tmp_path_factory):
    folder = build(tmp_path_factory.mktemp("category") / "study")
    cli("simulate", "--study", folder, "--participants", 24)
    return folder


def test_a_study_its_export_and_its_archive_give_the_same_labels(cli, rehearsed, tmp_path):
    own = crowdval.analyze(study=rehearsed, simulated=True).results
    assert own.finding.verdict == "agreement"
    assert set(own.item_shares["label"]) == {*LABELS, "Calm", "Angry"}
    gold = own.item_labels.iloc[0]
    assert (gold["item"], gold["answer"], gold["label"]) == ("Text number 0", "Economy", "Economy")
    cli("export", "--study", rehearsed, "--simulated", "-o", tmp_path / "answers.csv")
    cli("export", "--study", rehearsed, "--simulated", "--archive", "-o", tmp_path / "archive.zip")
    archived = crowdval.analyze(tmp_path / "archive.zip", write=False).results
    for name, frame in own.frames.items():
        pd.testing.assert_frame_equal(archived.frames[name], frame, obj=name)
    exported = crowdval.analyze(tmp_path / "answers.csv", task="category", write=False).results
    pd.testing.assert_frame_equal(exported.item_labels, own.item_labels, atol=0.01)


def test_status_protocol_and_plan(cli, rehearsed):
    assert "SIMULATED" in cli("status", "--study", rehearsed, "--simulated").output.upper()
    protocol = crowdval.protocol(study=rehearsed).text
    assert "Angry (It blames" in protocol
    assert "nominal alpha" in protocol
    planned = crowdval.plan(rehearsed, pilot=rehearsed, power=0.9, effect=0.4, runs=100)
    assert planned.suggested.power["majority"] >= 0.9 > planned.current.power["majority"]
    assert planned.suggested.item_rmse < planned.current.item_rmse


def test_only_an_offered_label_is_stored(tmp_path):
    site = Site(build(tmp_path / "study"))
    person = site.begin()
    first = person.page.text("item")
    person.submit(category="Weather", tone="Calm")
    assert person.page.text("item") == first
    assert "Please choose one of these answers." in person.page.source
    assert person.page.forms[0].preset["tone"] == "Calm"
    assert person.submit(category=LABELS[1]).page.text("item") != first
    assert [row["value"] for row in site.export(everyone=True)] == [LABELS[1], "Calm"]
    site.stop()


@pytest.mark.parametrize(
    ("labels", "answer", "message"),
    [
        ("A|B", "C", "'C', which is not among the labels"),
        ("A|a", "", "twice"),
        ("A|unsure", "", "dont_know"),
    ],
)
def test_unusable_labels_are_refused(cli, tmp_path, labels, answer, message):
    (tmp_path / "texts.csv").write_text(f"item,answer\none,{answer}\ntwo,\n", encoding="utf-8")
    options = ["--from", tmp_path / "texts.csv", "--task", "category", "--labels", labels]
    assert message in cli("build-items", "--study", tmp_path / "s", *options, fails=True).stderr
    assert not (tmp_path / "s" / "study.toml").exists()


def test_gold_items_that_screen_raters_do_not_raise_alpha(tmp_path):
    folder = tmp_path / "study"
    items = pd.DataFrame({"item": list("abcdefg"), "answer": ["Yes", "No", "Yes", *[""] * 4]})
    crowdval.import_items(items, folder, task="category", labels="Yes|No")
    site = Site(folder)
    site.edit("study.toml", "min_gold_accuracy = 0", "min_gold_accuracy = 0.6")
    site.restart()
    for own in ("Yes", "No"):  # They agree on the gold items alone.
        person = site.begin()
        while person.page.kind == "item":
            answer = dict(items.to_numpy()).get(person.page.text("item")) or own
            if asked := re.search("select \u201c(.)\u201d here", person.page.source):
                assert person.page.forms[0].choices == {"category": list("ABCDEF")}
                answer = asked[1]
            person.submit(category=answer)
    site.stop()
    results = crowdval.analyze(study=folder, write=False).results
    assert results.agreement.set_index("measure")["value"]["agreement_observed"] == 0
    assert len(results.item_labels) == 7
