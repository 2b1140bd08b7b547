"""Read a study folder, with the settings of its own task and recruiter."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from crowdval.errors import CrowdvalError
from crowdval.recruiters import RECRUITERS, recruiter_of
from crowdval.study import Study
from crowdval.study.folder import ITEMS_FILE, SETTINGS_FILE
from crowdval.study.items import read_items
from crowdval.study.settings import RecruiterSettings, Settings, TaskSettings
from crowdval.study.settings_file import check_keys, own_keys, read_toml
from crowdval.tasks import TASKS

_Kind = TypeVar("_Kind")


def load_study(folder: str | Path) -> Study:
    """Read and check ``study.toml`` and ``items.csv``."""
    folder = Path(folder)
    for name in (SETTINGS_FILE, ITEMS_FILE):
        if not (folder / name).is_file():
            raise CrowdvalError(
                f"{folder} has no {name}; run `crowdval build-items --study {folder}`, "
                "or name another folder with --study."
            )
    settings, task_settings, recruiting = read_settings(folder / SETTINGS_FILE)
    items = read_items(folder / ITEMS_FILE, columns=settings.item_columns)
    study = Study(folder, settings, task_settings, recruiting, items)
    recruiter_of(study)  # It refuses settings under which it could admit nobody.
    return study


def read_settings(path: Path) -> tuple[Settings, TaskSettings, RecruiterSettings]:
    """Read and check a ``study.toml``: the common keys, the task's and the recruiter's."""
    keys = read_toml(path)
    task = _named(keys, "task", TASKS).settings_model
    recruiter = _named(keys, "recruiter", RECRUITERS).settings_model
    check_keys(path.name, keys, Settings, task, recruiter)
    settings, recruiting = own_keys(Settings, keys), own_keys(recruiter, keys)
    least = RECRUITERS[settings.recruiter].least_reservation_minutes(recruiting)
    if settings.reservation_minutes < least:
        settings = settings.model_copy(update={"reservation_minutes": least})
    return settings, own_keys(task, keys), recruiting


def _named(keys: Mapping[str, Any], key: str, kinds: Mapping[str, _Kind]) -> _Kind:
    name = str(keys.get(key, Settings.model_fields[key].default)).strip()
    if name not in kinds:
        raise CrowdvalError(
            f"{SETTINGS_FILE}: {key} is {name[:60]!r}, but it must be one of {', '.join(kinds)}."
        )
    return kinds[name]
