"""From the plan to the report, with the real server behind HTTPS and the mock for Prolific."""

from contextlib import nullcontext
from itertools import count, cycle

import httpx
import pytest
from werkzeug import Request, Response

from crowdval.jobs.export import export
from crowdval.jobs.protocol import protocol
from crowdval.jobs.status import status
from crowdval.recruiters.prolific.ledger import last_sync
from crowdval.recruiters.prolific.settings import prolific_settings
from crowdval.simulation.sitting import Person, Population, Sitting
from crowdval.store.opening import URL_VARIABLE
from crowdval.tables import read_table
from tests.recruiters.prolific.project import Project, people
from tests.servers import Server, postgres_database

GROUPS = {"Liberal": "liberal", "Moderate": "centrist", "Conservative": "conservative"}
# What becomes of people in turn: Prolific's status, and after how many items they leave.
FATES = [("AWAITING REVIEW", None)] * 6
FATES += [("RETURNED", None), ("TIMED-OUT", 1), ("TIMED-OUT", None), ("RETURNED", 1)]


def proxy_to(url):
    @Request.application
    def forward(request):
        reply = httpx.get(url + request.path)
        return Response(reply.content, reply.status_code)

    return forward


def quota_groups(prolific, study):
    """The rater group of each place that a study buys."""
    fields = prolific.studies[study]
    quota = next(f for f in fields["filters"] if f["filter_id"] == "political-spectrum-us")
    places = quota.get("weightings") or {
        quota["selected_values"][0]: fields["total_available_places"]
    }
    labels = prolific.choices["political-spectrum-us"]
    return [GROUPS[labels[choice]] for choice, number in places.items() for _ in range(number)]


@pytest.fixture
def database(request, monkeypatch):
    """The address of a new PostgreSQL database, or None for SQLite."""
    with postgres_database() if request.param == "postgresql" else nullcontext() as url:
        monkeypatch.setenv(URL_VARIABLE, url or "")
        yield url


@pytest.mark.parametrize(
    ("submissions", "fault", "database"),
    [
        (0, "time-out", "sqlite"),
        (20, "429", "sqlite"),
        (20, None, "postgresql"),
        (21, "500", "sqlite"),
        (100, None, "sqlite"),
        (101, "not JSON", "sqlite"),
    ],
    indirect=["database"],
)
def test_a_whole_study(tmp_path, cli, prolific, public, submissions, fault, database):
    per_group = max(3, submissions // 7)  # More than the first study can yield.
    design = {"items_per_participant": 3, "ratings_per_group": per_group}
    prolific.approves_late = True
    project = Project(tmp_path / "study", cli, prolific, public, **design)
    population, numbers, codes = (
        Population(project.study),
        count(),
        prolific_settings(project.study).codes,
    )

    def spoil(*requests):
        """Lose the reply to the next request of each kind, after Prolific has acted on it."""
        for request in requests if fault else ():
            prolific.fail(request, fault, after=True)

    def recruit(study, group, fate, leaves_after=None):
        row = prolific.arrive(study, child=f"{study[4:]}{group[:2].encode().hex()}")
        ids = {"session_id": row["id"], "study_id": row["study_id"]}
        person = Person(next(numbers), row["participant"], group, leaves_after=leaves_after, **ids)
        sitting = Sitting(server.url, population, person)
        sitting.go()
        if sitting.exit and fate != "TIMED-OUT":
            prolific.submit(row, sitting.page.text("code"))
            assert row["entered_code"] == codes.completed
        row["status"] = fate
        return row if sitting.exit and fate != "RETURNED" else None

    planned = cli("plan", "--study", project.folder, "--runs", 20, "--budget", 30).output
    registered = protocol(project.folder).hash
    spoil("POST /studies/$")
    project.run("create")
    first = project.newest
    assert len(quota_groups(prolific, first)) == 6 * per_group
    assert str(6 * per_group) in planned

    with Server(project.folder, database_url=database) as server:
        public.app = proxy_to(server.url)
        spoil("POST /studies/.*/transition")
        project.run("publish", "--yes")
        arrivals = zip(range(submissions), cycle(GROUPS.values()), cycle(FATES))
        good = [recruit(first, group, *fate) for _, group, fate in arrivals]

        spoil("GET /submissions/$")
        assert f"Read {submissions} submissions" in project.run("sync")
        returned = [row for row in prolific.submissions.values() if row["status"] == "RETURNED"]
        assert set(project.left_out()) == people(*returned)

        short = {row.rater_group: row.needed for row in status(project.folder).coverage}
        project.run("create", "--top-up")
        project.run("publish", "--yes")
        bought = quota_groups(prolific, project.newest)
        assert {group: bought.count(group) for group in short} == short
        good += [recruit(project.newest, group, "AWAITING REVIEW") for group in bought]

    good = [row for row in good if row]
    project.run("sync")
    spoil("POST /submissions/.*/transition")
    assert f"Approved {len(good)} submissions" in project.run("approve", "--yes")
    assert "Approved 0" in project.run("approve", "--yes")
    assert prolific.payments == dict.fromkeys(people(*good), 1)
    assert len(prolific.studies) == 2
    assert not prolific.pending_faults

    export(project.folder, output=tmp_path / "ratings.csv", with_prolific_ids=True)
    assert set(read_table(tmp_path / "ratings.csv").text("prolific_id")) == people(*good)
    analysis = cli("analyze", "--study", project.folder).output
    report = (project.folder / "report" / "report.html").read_text(encoding="utf-8")
    assert f"{last_sync(project.folder):%Y-%m-%d}" in analysis
    assert registered[:12] in report
    scores = read_table(project.folder / "report" / "item_scores.csv")
    answers = sum(scores.numbers("n")) + sum(scores.numbers("n_unsure"))
    assert answers == len(good) * 3 * 2
