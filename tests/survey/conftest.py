import pytest

from crowdval.store.opening import URL_VARIABLE
from tests.servers import postgres_database, write_study
from tests.survey.site import Site


@pytest.fixture(autouse=True)
def _no_outside_database(monkeypatch):
    monkeypatch.delenv(URL_VARIABLE, raising=False)


@pytest.fixture(params=["sqlite", "postgresql"])
def backend(request, monkeypatch, _no_outside_database):
    """Run a test on each database. List it before `open_site` or `site`."""
    if request.param == "sqlite":
        yield request.param
        return
    with postgres_database() as url:
        monkeypatch.setenv(URL_VARIABLE, url)
        yield request.param


@pytest.fixture
def open_site(tmp_path):
    """Serve a study of 12 items, 6 to a rater. Keywords replace lines of study.toml."""
    sites = []

    def open_site(name="study", simulated=False, items=12, **settings):
        folder = tmp_path / name
        if not folder.exists():
            write_study(folder, items, **{"items_per_participant": 6, **settings})
        sites.append(Site(folder, simulated))
        return sites[-1]

    yield open_site
    for site in sites:
        site.stop()


@pytest.fixture
def site(open_site):
    return open_site()


@pytest.fixture
def wait(monkeypatch):
    """Move the wall clock on by so many seconds."""
    import time

    real, ahead = time.time, [0]
    monkeypatch.setattr(time, "time", lambda: real() + ahead[0])

    def wait(seconds):
        ahead[0] += seconds

    return wait
