"""What is settled once when a server starts, and what each of its workers then holds."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from sqlalchemy import URL

from crowdval.assembly.loading import load_study
from crowdval.recruiters import recruiter_of
from crowdval.store.database import Database
from crowdval.store.instrument import install
from crowdval.store.keys import SECRET_FILE, Keys, load_keys
from crowdval.store.opening import connect, database_file, database_url
from crowdval.store.ownership import open_study_database
from crowdval.study import Study
from crowdval.survey.rendering import Renderer, read_overrides
from crowdval.tasks import task_of


@dataclass(frozen=True)
class Deployment:
    """A study that is ready to serve. Workers get this, and never read the study's files.

    Attributes:
        study: In a rehearsal, without its public address and its checks on who arrives.
        item_ids: The database's id for each of the study's items.
        overrides: The study's own templates, by file name.
        edition: Names the questions and items. A server stops storing once it is superseded.
    """

    study: Study
    simulated: bool
    url: URL
    keys: Keys
    health: dict[str, str | bool]
    item_ids: list[int]
    overrides: dict[str, str]
    edition: str

    def connect(self) -> Database:
        """Make a worker's pool of connections."""
        database = connect(self.url, durable=not self.simulated)
        database.serve_only(self.edition)
        return database


def deploy(folder: str | Path, simulated: bool = False) -> Deployment:
    """Check a study and its templates, and create or update its database and secret."""
    study = load_study(folder)
    if not simulated:
        study.refuse_unwritten_question()
    served = _on_this_machine(study) if simulated else study
    overrides = read_overrides(study.folder)
    task = task_of(served)
    task.check_gold()
    task.check_items()
    Renderer(task, recruiter_of(served), simulated, overrides).try_every_page()
    url = database_url(study.folder, simulated)
    with open_study_database(study.folder, simulated, create=True, to_serve=True) as database:
        with database.write() as connection:
            item_ids, edition = install(connection, study, simulated, task.check_answers)
        keys = load_keys(study.folder, database, simulated)
        database.stamp_file()
    _keep_private(study.folder)
    return Deployment(
        served, simulated, url, keys, keys.health(study), item_ids, overrides, edition
    )


def _keep_private(folder: Path) -> None:
    """Files that were copied here, as from a backup, may have come with wider permissions."""
    for path in [*folder.glob(f"{database_file(folder).name}*"), folder / SECRET_FILE]:
        with suppress(OSError):
            path.chmod(0o600)


def _on_this_machine(study: Study) -> Study:
    return replace(
        study,
        settings=study.settings.model_copy(update={"public_url": ""}),
        recruiter_settings=study.recruiter_settings.for_rehearsal(),
    )
