"""`crowdval simulate`, and what keeps its raters away from anything real."""

import csv
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdval.assembly.loading import load_study
from crowdval.errors import CrowdvalError
from crowdval.jobs.simulate import simulate
from crowdval.simulation.arrivals import recruit, send
from crowdval.store.opening import URL_VARIABLE, database_file
from crowdval.store.records import open_records
from crowdval.study import Item
from crowdval.study.items import write_items
from crowdval.tasks.rater_model import PAPER_MIX, RaterModel
from tests.servers import Server, stored_ratings, write_study
from tests.simulation.scenarios import REAL, read_stored, seat

OWN_TASK = """
title = "Sentences"
debrief = "Thank you."
items_per_participant = 4
ratings_per_group = 6
attention_checks = 1
redirect_at_end = true
public_url = "https://survey.example.edu/sentences"
consent.text = "Please agree."
codes = { completed = "A", no_consent = "B", withdrawn = "C", group_full = "D" }
questions = [{ name = "fluent", prompt = "Fluent?", labels = ["No", "Partly", "Yes"] }]
"""


@pytest.fixture(scope="module")
def default_study(tmp_path_factory):
    return write_study(tmp_path_factory.mktemp("study"))


def simulated_rows(study):
    with open_records(study, simulated=True) as records:
        return stored_ratings(records)


def test_a_rehearsal_is_marked_repeatable_and_apart_from_real_data(cli, tmp_path, monkeypatch):
    study = write_study(tmp_path, items=12, items_per_participant=4)
    with Server(tmp_path) as server:
        send(seat(study, recruit(study, 1, id_prefix=REAL), server), concurrency=1)
        with pytest.raises(CrowdvalError, match="403"):
            send(seat(study, recruit(study, 1), server), concurrency=1)
    real = read_stored(study)
    monkeypatch.setenv(URL_VARIABLE, "not to be read")

    runs = []
    for concurrency in 1, 8:
        options = ["--participants", 20, "--dropout", 0.2, "--inattentive", 0.1, "--seed", 3]
        options += ["--mix", "liberal=70%, declined=30%", "--concurrency", concurrency]
        output = cli("simulate", "--study", tmp_path, *options).output
        runs.append([row._replace(seconds=0) for row in simulated_rows(study)])
    people = recruit(
        study, 20, mix={"liberal": 7, "declined": 3}, dropout=0.2, inattentive=0.1, seed=3
    )
    excluded = sum(person.inattentive and person.leaves_after is None for person in people)
    assert excluded
    assert f"20 raters: {16 - excluded} complete, {excluded} excluded, 4 dropped out." in output
    assert runs[0] == runs[1]
    assert {row.rater_group for row in runs[0]} == {"liberal", ""}
    assert read_stored(study) == real

    cli("export", "--study", tmp_path, "--simulated", "-o", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        marks = Counter(row["simulated"].lower() for row in csv.DictReader(file))
    assert marks == {"true": (16 - excluded) * 4 * 2}


def test_each_answer_follows_the_true_value_for_that_item_and_group(tmp_path):
    study = write_study(tmp_path, items=18, items_per_participant=6, ratings_per_group=1)
    exact = RaterModel(rater_sd=0, noise_sd=0, item_by_group_sd=0.4, unsure_rate=0.2)
    result = simulate(tmp_path, model=exact)
    assert (result.participants, result.complete, result.items_rated) == (9, 9, 54)
    assert not database_file(tmp_path).exists()
    rows = simulated_rows(study)
    assert {row.question for row in rows if row.value == "unsure"} == {"leaning"}
    groups = list(study.settings.rater_group.groups)
    for row in rows:
        latent = result.truths[row.question].latent
        true = latent[groups.index(row.rater_group), int(row.item.split()[1])]
        assert row.value in ("unsure", np.clip(round(4 + 3 * true), 1, 7))


def test_any_task_can_be_rehearsed(tmp_path):
    (tmp_path / "study.toml").write_text(OWN_TASK, encoding="utf-8")
    texts = ['She said "no" & <left>.', "Zwölf\nBoxkämpfer", "1984", "select 2 here"]
    items = [Item("", f"s{number}", display=text) for number, text in enumerate(texts)]
    write_items(tmp_path / "items.csv", items)
    result = simulate(tmp_path, model=RaterModel(noise_sd=2))
    with open_records(load_study(tmp_path), simulated=True) as records:
        assert [rater.checks_failed for rater in records.raters()] == [0] * 6
        rows = stored_ratings(records)
    assert result.complete == 6
    assert Counter(row.item for row in rows) == {item.item: 6 for item in items}
    assert {row.value for row in rows} == {1, 2, 3}


def test_a_template_that_hides_the_item_from_the_raters_is_named(cli, tmp_path):
    write_study(tmp_path, items=3)
    (tmp_path / "templates").mkdir()
    page = '<body data-page="item">{{ text }}<form method="post">{{ questions }}</form>'
    (tmp_path / "templates" / "item.html").write_text(page, encoding="utf-8")
    assert 'id="item"' in cli("simulate", "--study", tmp_path, fails=True).stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--mix", "green=1"], "choose from conservative, centrist, liberal"),
        (["--mix", "liberal"], "write it as"),
        (["--mix", "liberal=1,liberal=2"], "each group once"),
        (["--mix", "liberal=0"], "Every share"),
        (["--mix", "liberal=nan"], "0 or more"),
        (["--dropout", "nan"], "from 0 to 1"),
        (["--participants", 10**9], "1 to 10,000 participants"),
        (["--concurrency", 5000], "1 to 200"),
    ],
)
def test_bad_options_are_refused_before_anything_is_stored(cli, default_study, options, message):
    assert message in cli("simulate", "--study", default_study.folder, *options, fails=True).stderr
    assert not database_file(default_study.folder, simulated=True).exists()


@given(count=st.integers(1, 500), dropout=st.floats(0, 1), seed=st.integers(0, 99))
def test_arrivals_meet_every_share(default_study, count, dropout, seed):
    people = recruit(default_study, count, mix=PAPER_MIX, dropout=dropout, seed=seed)
    assert len({person.id for person in people}) == count
    groups = Counter(person.group for person in people)
    assert all(abs(groups[name] - share * count) <= 1 for name, share in PAPER_MIX.items())
    leavers = [person.leaves_after for person in people if person.leaves_after is not None]
    assert abs(len(leavers) - dropout * count) <= 0.501
    assert all(0 <= page < 30 for page in leavers)
