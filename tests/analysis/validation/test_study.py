"""A sampled study, its protocol and its archive."""

import shutil
import zipfile
from dataclasses import replace

import pandas as pd
import pytest

import crowdval
from crowdval.assembly.loading import load_study
from crowdval.study.protocol import list_departures, plan_hash

CORPUS = pd.DataFrame(
    {
        "text": f"We came for meal number {number} and stayed for an hour or two.",
        "stars": 1 + number % 5,
        "gpt": ["negative", "neutral", "positive"][number % 3],
        "city": ["Lyon", "Porto"][number % 2],
        "author": f"guest{number % 11}",
        "author_name": f"Ann Quill{'e' * (number % 11)}t",
        "ref": f"r{number}",
        "post_id": 987_654_000 + number,
    }
    for number in range(120)
)


def rehearsed(folder, **options):
    crowdval.sample_items(CORPUS, folder, size=24, unit="document", **options)
    crowdval.simulate(folder, participants=5)
    return folder


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sampled") / "study"
    return rehearsed(folder, prediction_columns="stars", question="How good was the meal?")


def analyze(source, **options):
    return crowdval.analyze(source, simulated=True, write=False, **options)


def test_the_archive_gives_every_number_and_holds_no_unsampled_text(study, tmp_path):
    report = analyze(study, by="city")
    assert report.results.finding.sentence.startswith("People agree")
    assert report.sentence.startswith("[Simulated ratings.]")
    assert any("which guided the draw" in line for line in report.results.finding.details)
    assert "From 120 documents we drew 24 at random" in report.methods
    path = crowdval.write_archive(study, tmp_path / "a.zip", simulated=True, keep_columns="author")
    again = analyze(path, by="city").results
    assert again.finding == report.results.finding
    assert {"validation", "estimates", "by_author"} <= set(again.frames)
    for name, frame in report.results.frames.items():
        pd.testing.assert_frame_equal(again.frames[name], frame)
    with zipfile.ZipFile(path) as archive:
        whole = " ".join(archive.read(name).decode() for name in archive.namelist())
    assert sum(text in whole for text in CORPUS["text"]) == 24
    assert not any(secret in whole for secret in ("r119", "987654119", "Quill"))
    assert str(study) not in whole


@pytest.mark.parametrize(
    ("task", "column", "measure"), [("category", "gpt", "kappa"), ("pairs", "stars", "spearman")]
)
def test_other_tasks_validate_with_no_option(tmp_path, task, column, measure):
    folder = rehearsed(tmp_path / "s", task=task, prediction_columns=column, question="How good?")
    assert analyze(folder).results.validation.set_index("measure")["value"][measure] > 0.3
    assert f"### Agreement with {column}" in crowdval.protocol(folder).text


def test_a_later_model_joins_the_studys_own(study):
    later = pd.read_csv(study / "items.csv")[["item", "score"]].rename(columns={"score": "later"})
    rows = analyze(study, predictions=later).results.validation.set_index(["model", "measure"])
    pd.testing.assert_series_equal(
        rows.loc["later", "spearman"], rows.loc["stars", "spearman"], check_names=False
    )


def test_ratings_are_reported_even_if_the_predictions_were_cut_short(study, tmp_path):
    folder = shutil.copytree(study, tmp_path / "copy")
    pd.read_csv(folder / "predictions.csv")[:100].to_csv(folder / "predictions.csv", index=False)
    report = analyze(folder)
    assert "has 100 rows, but the corpus had 120 documents" in report.dataset.notes[0]
    assert "validation" not in report.results.frames


def test_the_protocol_fixes_the_rule_and_the_draw(study):
    text = crowdval.protocol(study).text
    assert "From 120 documents, 24 were drawn at random" in text
    assert "People agree with a model if" in text
    assert "Neutrality" not in text
    fixed = load_study(study)
    changed = replace(fixed, items=(replace(fixed.items[0], probability=1), *fixed.items[1:]))
    assert plan_hash(changed) != plan_hash(fixed)
    plan = {"margin": 0.2, "balance": "equal", "excluded_by_hand": 0}
    assert "author or probability has changed: 1" in list_departures(fixed, changed, **plan)[0]
