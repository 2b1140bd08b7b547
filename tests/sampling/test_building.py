import re
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import crowdval
from crowdval import CrowdvalError, sample_items
from crowdval.assembly.loading import load_study
from crowdval.jobs.demo import ADDRESSES
from crowdval.recruiters import recruiter_of
from crowdval.study.origin import read_origin
from tests.sampling.corpora import LABELS, predictions_of, releases, reviews
from tests.survey.site import Site

STARS = {"question": 'How "good" is it?', "labels": "Awful||||Great", "prediction_columns": "stars"}


def test_a_spreadsheet_of_labels_becomes_a_category_study_without_politics(cli, tmp_path):
    corpus = reviews().rename(columns={"text": "Review"})
    corpus.loc[0, "Review"], corpus.loc[1, "gpt"] = " ", None
    corpus.loc[2, "gpt"] = f"{corpus.loc[2, 'gpt'].upper()}."
    corpus = corpus.assign(email="a@example.org", probability=0.9, reply=corpus["Review"])
    corpus.to_excel(tmp_path / "reviews.xlsx", index=False)
    folder = tmp_path / "study"
    options = ["--text-column", "review", "--prediction-column", "gpt", "--size", 60]
    printed = cli("build-items", "--sample", tmp_path / "reviews.xlsx", "--study", folder, *options)
    assert "Rows with no text, which are no part of the corpus: 1." in printed.stdout
    study, table = load_study(folder), predictions_of(folder)
    assert list(study.task_settings.questions[0].labels) == LABELS
    assert not re.search('politic|theme|liberal"', (folder / "study.toml").read_text("utf-8"))
    own = ["item", "author", "probability", "gpt", "document", "stratum"]
    assert list(table) == [*own, "stars", "city", "corpus_probability"]
    assert list(table["gpt"]) == ["", *reviews()["gpt"][2:]]
    assert table["probability"].sum() == pytest.approx(60)
    rows = table.set_index("item")
    for item in study.items:
        assert item.shown == corpus["Review"][rows["document"][item.item] - 2]
        assert item.probability == pytest.approx(rows["probability"][item.item], rel=1e-12)
    assert study.items_each >= 30


def test_numbers_of_unknown_meaning_are_never_served(tmp_path):
    built = sample_items(reviews(), tmp_path, size=20, prediction_columns="stars")
    assert "until then the survey is not served" in repr(built)
    with pytest.raises(CrowdvalError, match="the question still has placeholders"):
        Site(tmp_path)
    with pytest.raises(CrowdvalError, match="already has another question"):
        sample_items(reviews(), tmp_path, size=20, **STARS)


@pytest.mark.parametrize(
    ("values", "options", "stored"),
    [
        (["low", "High"], {"task": "likert", "labels": "Low|Mid|High"}, [1, 3]),
        ([0, 2], {"labels": "0 never||2 often"}, [1, 3]),
        ([0.25, 0.5], {"labels": "0 never||2 often"}, [0.25, 0.5]),
        ([0, 1], {"labels": "0=No|1=Yes"}, ["No", "Yes"]),
        (["yes", "Ignore"], {"labels": "No|Yes"}, ["Yes", "Ignore"]),
        (["None", "Some"], {}, ["None", "Some"]),
    ],
)
def test_predictions_are_stored_in_the_raters_terms(tmp_path, values, options, stored):
    sample_items(reviews(8).assign(m=values * 4), tmp_path, prediction_columns="m", **options)
    assert list(predictions_of(tmp_path)["m"]) == stored * 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prediction_columns": "gtp"}, "no column 'gtp'.*--prediction-column"),
        ({"prediction_columns": "gpt", "task": "pairs"}, "row 1: gpt is 'positive', not a number"),
        ({"prediction_columns": "gpt", "labels": "A|B"}, "No prediction in gpt is one of"),
        ({"prediction_columns": ["gpt", "GPT"]}, "one column twice"),
        (STARS | {"task": "best-worst"}, "give --question twice"),
        (STARS | {"labels": "Awful|"}, "one label for each"),
        (STARS | {"size": 1}, "--size is 1"),
        (STARS | {"task": "intrusion"}, "cannot serve"),
        (STARS | {"name_column": "text"}, "holds more than names"),
    ],
)
def test_a_request_that_cannot_work_writes_nothing(tmp_path, options, message):
    with pytest.raises(CrowdvalError, match=message):
        sample_items(reviews(20), tmp_path, **options)
    assert not list(tmp_path.iterdir())


def test_the_users_own_predictions_file_is_not_replaced(tmp_path):
    reviews().to_csv(tmp_path / "predictions.csv")
    with pytest.raises(CrowdvalError, match="would be replaced"):
        sample_items(reviews(), tmp_path, **STARS)


def test_a_word_studys_settings_are_not_taken_for_a_sample(tmp_path):
    crowdval.import_items(pd.DataFrame({"item": ["tax", "gun"]}), tmp_path)
    with pytest.raises(CrowdvalError, match="was written for other items"):
        sample_items(reviews(), tmp_path, prediction_columns="stars")


def test_a_sample_is_not_replaced_by_other_items(tmp_path):
    sample_items(reviews(), tmp_path, prediction_columns="gpt")
    before = (tmp_path / "items.csv").read_bytes()
    with pytest.raises(CrowdvalError, match="holds a sample of"):
        crowdval.import_items(pd.DataFrame({"item": ["tax", "gun"]}), tmp_path)
    assert (tmp_path / "items.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["Up"] * 40, "every prediction is 'Up'"),
        ([f"The label is {n}" for n in range(40)], "40 different labels"),
        (["Up", "Down", *[""] * 38], "only 2 of 40 passages"),
    ],
)
def test_predictions_that_cannot_be_tested_are_refused(tmp_path, values, message):
    with pytest.raises(CrowdvalError, match=message):
        sample_items(reviews(40).assign(m=values), tmp_path, prediction_columns="m")


@pytest.mark.parametrize("values", [[True, False], ["Yes", "no."]])
def test_yes_and_no_are_not_served_without_their_question(tmp_path, values):
    built = sample_items(reviews(8).assign(m=values * 4), tmp_path, prediction_columns="m")
    assert load_study(tmp_path).unwritten_question()
    assert "too few for a verdict" in repr(built)


def test_a_passage_carries_its_documents_prediction_and_says_so(tmp_path):
    corpus = reviews(10, sentences=20)
    built = sample_items(corpus, tmp_path, size=1_000, **STARS)
    table = predictions_of(tmp_path)
    assert len(built.items) == len(table) > 30
    assert set(table["probability"]) == {1}
    assert list(table["stars"]) == list(corpus["stars"][table["document"] - 1])
    assert " ".join(item.shown for item in built.items) == " ".join(corpus["text"])
    assert read_origin(tmp_path).sample.inherited
    assert "carries its whole document's prediction" in repr(built)


def test_long_and_repeated_documents_are_flagged(tmp_path):
    corpus = reviews(10)
    corpus.loc[0, "text"], corpus.loc[1, "text"] = reviews(1, 300)["text"][0], corpus["text"][2]
    built = sample_items(corpus, tmp_path, unit="document", **STARS)
    assert built.flags[:4] == (("cut short",), ("duplicate",), ("duplicate",), ())
    assert load_study(tmp_path).items[0].shown.endswith(". […]")
    long = sample_items(reviews(90, 30), tmp_path / "long", unit="document", **STARS)
    assert "judged 3 times" in repr(long)
    with pytest.raises(CrowdvalError, match="use --unit passage"):
        sample_items(reviews(5, 300), tmp_path, unit="document", **STARS)


@pytest.mark.parametrize("dropped", [[], ["author_name"]])
@pytest.mark.parametrize("task", ["likert", "pairs", "best-worst"])
def test_no_page_gives_away_the_author_or_the_prediction(tmp_path, task, dropped):
    corpus = releases(8).drop(columns=dropped)
    asked = {"question": ["Most?", "Least?"][: 1 + (task == "best-worst")]}
    asked["labels"] = "No|Yes" if task == "likert" else ()
    built = sample_items(corpus, tmp_path, task=task, prediction_columns="lean", **asked)
    assert built.masked[0] == ("Ann Quillfeather", "(D-OH)", "Quillfeather")
    site = Site(tmp_path)
    page = site.arrive().submit(consent="yes").submit().page
    site.stop()
    assert "Rep. [name] [party] spoke." in page.source
    secrets = ["Quill", "Zandv", "-OH", *corpus["author"], *map(str, corpus["lean"])]
    assert not [text for text in (*secrets, *(i.item for i in built.items)) if text in page.source]


def test_a_folder_of_texts_can_be_sampled_unblinded(cli, tmp_path):
    for number, row in releases(6).iterrows():
        path = tmp_path / "texts" / row["author_name"] / f"{number}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{row['text']} We must cut taxes and protect Social Security.")
    arguments = ["build-items", "--sample", tmp_path / "texts", "--study", tmp_path / "study"]
    assert "Ann Quillfeather; (D-OH)" in cli(*arguments).stdout
    assert "Nothing was masked" in cli(*arguments, "--no-blind").stdout
    assert "Ann Quillfeather (D-OH)" in load_study(tmp_path / "study").items[0].shown
    assert predictions_of(tmp_path / "study")["file"][0] == "Ann Quillfeather/0.txt"


@pytest.mark.parametrize("task", ["likert", "category", "pairs", "best-worst"])
def test_a_default_study_takes_ten_minutes_and_a_few_hundred_dollars(tmp_path, task):
    sample_items(ADDRESSES, tmp_path, task=task)
    study = load_study(tmp_path)
    pay = recruiter_of(study).pay
    minutes = pay.expected_minutes(study)
    assert 9 <= minutes <= 12
    assert 5_000 < pay.cost(study.participants_needed, minutes) < 30_000
    assert study.settings.speeding_seconds > 3
    assert len(study.settings.rater_group.groups) == 3
    assert not study.unwritten_question()


def test_the_model_scores_each_passage_as_predict_would(tmp_path):
    items = sample_items(ADDRESSES, tmp_path, size=20, blind=False).items
    texts = pd.DataFrame([(item.author, item.shown) for item in items], columns=["author", "text"])
    scores = np.array([item.score for item in items], float)
    np.testing.assert_allclose(scores, crowdval.predict(texts).table["score"], atol=1e-5)


def test_memory_does_not_grow_with_the_text(tmp_path, monkeypatch):
    monkeypatch.setattr("crowdval.assembly.sampling.population._BATCH_ROWS", 20)
    sample_items(reviews(4), tmp_path / "first", **STARS)
    peaks = []
    for rows in (1_200, 2_200):
        corpus = tmp_path / f"{rows}.csv"
        corpus.write_text("text,stars\n" + f"{'a' * 4_000},3\n" * rows)
        tracemalloc.start()
        sample_items(corpus, tmp_path / str(rows), size=4, unit="document", blind=False, **STARS)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 0.2 * 1_000 * 4_000


@pytest.mark.parametrize("options", [STARS, {"prediction_columns": "gpt"}])
def test_simulated_raters_follow_the_predictions(tmp_path, options):
    sample_items(reviews(), tmp_path, size=40, **options)
    crowdval.simulate(tmp_path, participants=5)
    crowdval.export(tmp_path, output=tmp_path / "answers.csv", simulated=True)
    answers = pd.read_csv(tmp_path / "answers.csv", dtype=str).merge(predictions_of(tmp_path))
    same = answers["value"] == answers[options["prediction_columns"]].astype(str)
    assert 0.45 < same.mean() < 0.9


def test_a_label_for_everything_else_is_offered_last(tmp_path):
    corpus = reviews().replace({"gpt": dict(zip(LABELS, ["Taxes", "None of these"], strict=False))})
    sample_items(corpus, tmp_path, size=30, prediction_columns="gpt")
    labels = load_study(tmp_path).task_settings.questions[0].labels
    assert list(labels)[-2:] == ["Taxes", "None of these"]
