"""What is settled once when a server starts, and what each of its workers then holds."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from sqlalchemy import URL

from crowdval.study import Study, load_study
from crowdval.survey.database import database_file, database_url, mark_postgresql, open_database
from crowdval.survey.instrument import install
from crowdval.survey.keys import SECRET_FILE, Keys, load_keys
from crowdval.survey.rendering import Renderer, read_overrides


@dataclass(frozen=True)
class Deployment:
    """A study that is ready to serve. Workers get this, and never read the study's files.

    Attributes:
        study: In a rehearsal, without its public address and secure links.
        item_ids: The database's id for each of the study's items.
        overrides: The study's own templates, by file name.
    """

    study: Study
    simulated: bool
    url: URL
    keys: Keys
    health: dict[str, str | bool]
    item_ids: list[int]
    overrides: dict[str, str]


def deploy(folder: str | Path, simulated: bool = False) -> Deployment:
    """Check a study and its templates, and create or update its database and secret."""
    study = load_study(folder)
    served = _on_this_machine(study) if simulated else study
    overrides = read_overrides(study.folder)
    Renderer(served, simulated, overrides).try_every_page()
    url = database_url(study.folder, simulated)
    with open_database(url, create=True) as database:
        with database.write() as connection:
            item_ids = install(connection, study, simulated)
        keys = load_keys(study.folder, database, simulated)
    if not database.is_sqlite:
        mark_postgresql(study.folder)
    _keep_private(study.folder)
    return Deployment(served, simulated, url, keys, keys.health(study), item_ids, overrides)


def _keep_private(folder: Path) -> None:
    """Files that were copied here, as from a backup, may have come with wider permissions."""
    for path in [*folder.glob(f"{database_file(folder).name}*"), folder / SECRET_FILE]:
        with suppress(OSError):
            path.chmod(0o600)


def _on_this_machine(study: Study) -> Study:
    prolific = study.settings.prolific.model_copy(update={"secure_links": False})
    changes = {"public_url": "", "prolific": prolific}
    return replace(study, settings=study.settings.model_copy(update=changes))
