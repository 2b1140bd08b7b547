"""What a sampled study's backup holds, and what its archive gives away."""

import random
import shutil

import pandas as pd
import pytest

import crowdval
from crowdval import CrowdvalWarning
from tests.sampling.corpora import predictions_of, reviews
from tests.survey.site import Site

ROWS = range(200)
DRAW = random.Random(0)
WRITERS = [DRAW.randrange(40) for _ in ROWS]
PERSONAL = {
    "author": [f"jo_eats{n}" for n in WRITERS],
    "screenName": [["zorblat", "quixby"][n % 2] for n in ROWS],
    "served": [["Mary Okonkwo", "Peter Vanterpool"][n % 2] for n in ROWS],
    "answers": [f"@diner{n % 7}" for n in ROWS],
    "alias": [f"{'x' * n}quux" for n in WRITERS],
    "followers": [3 * n for n in WRITERS],
    "mobile": [5_550_100_000 + n % 30 for n in ROWS],
    "lat": [45.76401 + n / 1e4 for n in ROWS],
    "ticket": [f"T-{n:04}" for n in ROWS],
}
HARMLESS = {
    "author_party": ["DR"[n % 2] for n in WRITERS],
    "state": [["New York", "Ohio", "North Dakota"][n % 3] for n in WRITERS],
    "year": [2000 + n % 20 for n in ROWS],
    "price": [round(DRAW.uniform(5, 50), 2) for _ in ROWS],
}


@pytest.fixture(scope="module")
def rehearsed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rehearsed")
    corpus = reviews().assign(**PERSONAL, **HARMLESS)
    crowdval.sample_items(corpus, folder, size=40, prediction_columns="gpt")
    crowdval.simulate(folder, participants=3)
    return folder


def test_an_archive_names_nobody_and_gives_the_same_numbers(cli, rehearsed, tmp_path):
    printed = cli("export", "--archive", "--simulated", "--study", rehearsed, "-o", tmp_path / "a")
    assert all(name in printed.stderr for name in PERSONAL)
    table = predictions_of(tmp_path / "a")
    assert list(table)[6:] == ["stars", "city", *HARMLESS]
    assert table["author"].nunique() == len(set(WRITERS))
    whole = " ".join(path.read_text("utf-8") for path in (tmp_path / "a").iterdir())
    assert "jo_eats" not in whole
    options = {"simulated": True, "write": False, "by": "author_party"}
    own, again = (crowdval.analyze(s, **options).results for s in (rehearsed, tmp_path / "a"))
    assert again.finding == own.finding
    for name in ("validation", "estimates"):
        pd.testing.assert_frame_equal(again.frames[name], own.frames[name])


def test_a_column_is_published_on_request(cli, rehearsed, tmp_path):
    command = ["export", "--archive", "--simulated", "--study", rehearsed, "-o", tmp_path / "a"]
    assert "no column 'lta'" in cli(*command, "--keep-column", "lta", fails=True).stderr
    cli(*command, "--keep-column", "author", "--keep-column", "followers")
    table = predictions_of(tmp_path / "a")
    assert all(list(table[name]) == PERSONAL[name] for name in ("author", "followers"))
    assert "mobile" not in table


def test_a_backup_restores_the_predictions_as_they_were_at_the_first_rating(tmp_path):
    study, restored = tmp_path / "study", tmp_path / "restored"
    crowdval.sample_items(reviews(), study, size=8, prediction_columns="gpt")
    whole = (study / "predictions.csv").read_bytes()
    site = Site(study)
    site.arrive().submit(consent="yes").submit().finish()
    site.stop()
    (study / "predictions.csv").write_bytes(whole[:500])  # As a spreadsheet cuts a long file.
    Site(study).stop()
    restored.mkdir()
    shutil.copy(crowdval.backup(study).path, restored / "survey.sqlite")
    for folder in (restored, study):
        crowdval.recover(folder)
        assert (folder / "predictions.csv").read_bytes() == whole


def test_a_backup_says_if_the_server_never_had_the_predictions(tmp_path):
    crowdval.sample_items(reviews(), tmp_path, size=8, prediction_columns="gpt")
    (tmp_path / "predictions.csv").unlink()
    Site(tmp_path).stop()
    with pytest.warns(CrowdvalWarning, match=r"lacks predictions\.csv"):
        crowdval.backup(tmp_path)
