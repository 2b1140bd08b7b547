"""What format version 1 stored opens, whole, and gives the same numbers."""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import psycopg
import pytest

import crowdval
from crowdval.store.opening import URL_VARIABLE
from crowdval.study.items import COLUMNS, VERSION_1_COLUMNS
from tests.servers import postgres_database
from tests.survey.site import Site

FROZEN = Path(__file__).with_name("version_1")
NUMBERS = {
    "item_scores": (["question", "theme", "item"], ["n", "n_unsure", "mean", "se", "ci_low"]),
    "group_means": (["question", "theme", "item_group"], ["n", "mean", "se", "mixed_mean"]),
    "tests": (["question", "theme", "group_a", "group_b", "method"], ["t", "df", "p_adjusted"]),
    "agreement": (["question", "theme", "measure", "item_group"], ["value", "ci_low"]),
}


@pytest.fixture(params=["sqlite", "postgresql"])
def released(request, tmp_path, monkeypatch):
    source = FROZEN / request.param
    study = SimpleNamespace(
        folder=shutil.copytree(source / "study", tmp_path / "study"),
        expected=source / "expected",
        facts=json.loads((source / "expected" / "facts.json").read_text(encoding="utf-8")),
    )
    if request.param == "sqlite":
        yield study
        return
    with postgres_database() as url:
        with psycopg.connect(url) as connection:
            connection.execute((source / "dump.sql").read_text(encoding="utf-8"))
        monkeypatch.setenv(URL_VARIABLE, url)
        yield study


@pytest.fixture
def site(released):
    site = Site(released.folder)
    yield site
    site.stop()


def assert_same_numbers(results, expected):
    for name, (keys, columns) in NUMBERS.items():
        then = pd.read_csv(expected / f"{name}.csv").set_index(keys)[columns]
        now = results.frames[name].set_index(keys).loc[then.index, columns]
        pd.testing.assert_frame_equal(now, then, check_dtype=False, rtol=1e-4, atol=1e-6)


def test_the_study_exports_the_same_ratings(released, cli, tmp_path):
    cli("export", "--study", released.folder, "-o", tmp_path / "ratings.csv")
    then = pd.read_csv(released.expected / "ratings.csv")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "ratings.csv")[then.columns], then)


def test_the_study_gives_the_same_numbers(released):
    report = crowdval.analyze(study=released.folder, write=False)
    assert_same_numbers(report.results, released.expected)


def test_everyone_keeps_their_status_and_the_plan_its_hash(released):
    summary = crowdval.status(released.folder)
    assert summary.funnel == released.facts["funnel"]
    assert {r.participant: r.status for r in summary.raters} == released.facts["statuses"]
    protocol = crowdval.protocol(released.folder)
    assert protocol.hash == protocol.fixed.hash == released.facts["protocol_hash"]


def with_own_columns(tmp_path):
    """The released study, with the researcher's notes under each name that has come to be read."""
    folder = shutil.copytree(FROZEN / "sqlite" / "study", tmp_path / "study")
    items = pd.read_csv(folder / "items.csv", dtype=str, keep_default_na=False)
    assert tuple(items.columns) == VERSION_1_COLUMNS
    own = {name: f"my {name} | my {name}" for name in COLUMNS if name not in items}
    items.assign(**own).to_csv(folder / "items.csv", index=False)
    return folder


def test_columns_that_later_got_a_meaning_stay_the_researchers_own(tmp_path):
    folder, expected = with_own_columns(tmp_path), FROZEN / "sqlite" / "expected"
    before = {name: (folder / name).read_bytes() for name in ("items.csv", "study.toml")}
    site = Site(folder)
    site.stop()
    facts = json.loads((expected / "facts.json").read_text(encoding="utf-8"))
    assert crowdval.status(folder).funnel == facts["funnel"]
    assert crowdval.protocol(folder).hash == facts["protocol_hash"]
    assert_same_numbers(crowdval.analyze(study=folder, write=False).results, expected)
    archive = crowdval.write_archive(folder, tmp_path / "archive")
    assert "my answer" not in (archive / "items.csv").read_text(encoding="utf-8")
    assert before == {name: (folder / name).read_bytes() for name in before}


def test_new_items_for_old_settings_may_have_such_columns(tmp_path, cli):
    source, folder = tmp_path / "mine.csv", tmp_path / "study"
    source.write_text("theme,item,answer\ngun,rifle,see my notes\n", encoding="utf-8")
    folder.mkdir()
    shutil.copy(FROZEN / "sqlite" / "study" / "study.toml", folder)
    assert "set it to 2" in cli("build-items", "--from", source, "--study", folder).output
    assert crowdval.status(folder).items[0].answer == ""


def test_those_who_took_consent_back_stay_out_of_a_new_archive(released, tmp_path):
    archive = crowdval.write_archive(released.folder, tmp_path / "archive")
    people, ratings = (pd.read_csv(archive / f"{n}.csv") for n in ("participants", "ratings"))
    # Of 27 who consented, one has not begun, one withdrew in the survey, one withdrew by email,
    # one returned the submission and one revoked consent.
    assert (len(people), ratings["participant"].nunique()) == (27, 22)
    assert_same_numbers(crowdval.analyze(archive, write=False).results, released.expected)


@pytest.mark.parametrize("way_back", ["link", "address"])
def test_the_halfway_rater_finishes(released, site, way_back):
    halfway = released.facts["halfway"]
    person = site.visit(halfway[way_back])
    assert person.page.text("item") == halfway["item"]
    assert person.finish().page.kind == "done"
    stored = {}
    for row in site.export():
        if row["participant"] == halfway["participant"]:
            stored.setdefault(row["item"].casefold(), {})[row["question"]] = row["value"]
    given = halfway["answers"] | person.answers
    assert stored == {item.casefold(): answers for item, answers in given.items()}


def test_a_new_rater_joins_them(released, site):
    site.complete("liberal", "5f" + "a" * 22)
    assert site.status().funnel["Usable"] == released.facts["funnel"]["Usable"] + 1


def test_the_password_and_the_preview_link_still_hold(released, site):
    assert crowdval.dashboard_password(released.folder) == released.facts["dashboard_password"]
    assert site.visit(released.facts["preview_path"]).page.kind == "consent"


def test_the_archive_gives_the_same_numbers():
    report = crowdval.analyze(FROZEN / "archive.zip", write=False)
    assert_same_numbers(report.results, FROZEN / "sqlite" / "expected")


@pytest.mark.parametrize("by", ["document", "author"])
def test_the_model_gives_the_same_scores(by):
    model = FROZEN / "model"
    table = crowdval.predict(model / "corpus.csv", model=model / "saved", by=by).table
    then = pd.read_csv(model / f"{by}s.csv")
    assert table["score"].tolist() == pytest.approx(then["score"].tolist(), abs=1e-4)
