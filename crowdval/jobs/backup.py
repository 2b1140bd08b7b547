"""Copy a live database safely."""

import warnings
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from crowdval.errors import CrowdvalError, CrowdvalWarning
from crowdval.store.backup import copy_database
from crowdval.store.served_files import served_files
from crowdval.study.folder import PREDICTIONS_FILE
from crowdval.study.origin import read_origin

BACKUPS_FOLDER = "backups"


@dataclass(frozen=True)
class Backup:
    """A backup's file, and how many participants it holds."""

    path: Path
    participants: int


def backup(study: str | Path = "instance", *, output: str | Path | None = None) -> Backup:
    """Copy the study's database, SQLite or PostgreSQL, into one SQLite file.

    Raters are not held up. The copy holds participants' ids, so only its owner can read it.

    Args:
        study: The study folder.
        output: A new file, or a folder for a dated one; by default the study's ``backups/``.
    """
    path = Path(output) if output else Path(study) / BACKUPS_FOLDER
    if not output or path.is_dir() or str(output).endswith(("/", "\\")):
        path /= f"survey-{datetime.now(UTC):%Y%m%d-%H%M%S}.sqlite"
    if path.suffix.lower() not in {".sqlite", ".sqlite3", ".db"}:
        raise CrowdvalError(
            f"{path}: a backup cannot have that ending; end a file's name in .sqlite, and a "
            "folder's in /."
        )
    if path.resolve().parent == Path(study).resolve() and path.stem in {"survey", "simulated"}:
        raise CrowdvalError(f"{path} is part of the study; choose another output.")
    participants = copy_database(Path(study), path)
    _warn_if_no_predictions(Path(study))
    return Backup(path, participants)


def _warn_if_no_predictions(folder: Path) -> None:
    origin = read_origin(folder)
    if origin and origin.sample and PREDICTIONS_FILE not in served_files(folder):
        warnings.warn(
            f"The backup lacks {PREDICTIONS_FILE}, which the analysis needs, because the study was "
            f"served without it; put it in {folder}, restart `crowdval serve` and back up again.",
            CrowdvalWarning,
            stacklevel=3,
        )
