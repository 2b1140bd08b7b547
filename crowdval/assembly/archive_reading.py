"""Read a replication archive, zipped or unpacked."""

import io
import json
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from pydantic import ValidationError

from crowdval.analysis.dataset import Dataset, StudyFacts, listed_items
from crowdval.analysis.readers.people import join_raters
from crowdval.errors import CrowdvalError
from crowdval.study.folder import ITEMS_FILE
from crowdval.study.items import read_items
from crowdval.tables import read_table
from crowdval.tasks import TASKS
from crowdval.vocabulary import TAKES_CONSENT_BACK, reason_in, without_free_text

FACTS, RATINGS, PARTICIPANTS = "study.json", "ratings.csv", "participants.csv"
MAX_UNPACKED_BYTES = 2_000_000_000

_NEVER_SYNCED = (
    "The study was never synced with Prolific, so returned submissions may be in these results."
)
_NEEDED = (FACTS, RATINGS, PARTICIPANTS)
_OF_GOLD = ("gold_pages", "gold_accuracy")
_OF_EACH_RATER = ("participant", "rater_group", "status", "exclusion", "flags")


def is_archive(path: Path) -> bool:
    """Say whether a path is an archive's folder or zip file."""
    if path.is_dir():
        return (path / FACTS).is_file()
    return zipfile.is_zipfile(path) and _inside(path) is not None


def holds_real_ratings(path: Path) -> bool:
    """Say whether a path is an archive of a real study, and not of a rehearsal."""
    if not is_archive(path):
        return False
    with suppress(KeyError, TypeError, ValueError, zipfile.BadZipFile, zlib.error):
        return not json.loads(_member(path, FACTS))["simulated"]
    return True


def shares_a_rater(path: Path, participants: bytes) -> bool:
    """Say whether an archive lists anyone who is in this content of a ``participants.csv``."""
    with suppress(KeyError, OSError, ValueError, zipfile.BadZipFile, zlib.error):
        earlier, now = (
            set(pd.read_csv(io.BytesIO(table))["participant"])
            for table in (_member(path, PARTICIPANTS), participants)
        )
        return not earlier.isdisjoint(now)
    return False


def _member(path: Path, name: str) -> bytes:
    root = path if path.is_dir() else zipfile.Path(path, _inside(path) or "")
    return (root / name).read_bytes()


def read_archive(path: Path) -> Dataset:
    """Read an archive that `is_archive` has accepted."""
    if path.is_dir():
        return _read_folder(path, path.name)
    with TemporaryDirectory() as folder:
        _unpack(path, _NEEDED, ITEMS_FILE, folder)
        return _read_folder(Path(folder), path.name)


@contextmanager
def archived_file(path: Path, name: str) -> Iterator[Path]:
    """Give the path of a folder's or a zipped archive's file, which may not exist."""
    if path.is_dir():
        yield path / name
        return
    with TemporaryDirectory() as folder:
        _unpack(path, (), name, folder)
        yield Path(folder, name)


def _unpack(path: Path, needed: Sequence[str], optional: str, folder: str) -> None:
    inside = _inside(path)
    with zipfile.ZipFile(path) as archive:
        try:
            is_there = f"{inside}{optional}" in archive.namelist()
            for name in [*needed, optional] if is_there else needed:
                member = archive.getinfo(f"{inside}{name}")
                if member.file_size > MAX_UNPACKED_BYTES:
                    raise CrowdvalError(
                        f"{path.name}: {name} is over the limit of {MAX_UNPACKED_BYTES // 10**9} "
                        "GB for a zip file; unpack the archive and name its folder."
                    )
                member.filename = name
                archive.extract(member, folder)
        except (KeyError, zipfile.BadZipFile, zlib.error) as error:
            raise CrowdvalError(
                f"{path.name}: {name} is missing or damaged; fetch it again."
            ) from error


def _inside(path: Path) -> str | None:
    """Return the folder within a zip file that holds the archive; people often zip one again."""
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name.rpartition("/")[2] == FACTS]
    return names[0].removesuffix(FACTS) if names else None


def _read_folder(folder: Path, name: str) -> Dataset:
    facts = _read_facts(folder / FACTS, name)
    columns = [*_OF_EACH_RATER, *facts.demographics]
    table = read_table(folder / PARTICIPANTS, required=columns, optional=["seconds", *_OF_GOLD])
    people = pd.DataFrame({column: table.text(column) for column in columns})
    if facts.median_minutes is None:
        people["seconds"] = pd.Series(table.numbers("seconds"), dtype=float)
    else:
        people["seconds"] = 60 * facts.median_minutes
    for column in _OF_GOLD:
        if column in table:
            people[column] = pd.Series(table.numbers(column), dtype=float)
    people["exclusion"] = people["exclusion"].map(without_free_text)
    took_consent_back = people["exclusion"].map(reason_in).isin(TAKES_CONSENT_BACK)
    barred = frozenset(people.loc[took_consent_back, "participant"])
    dataset = TASKS[facts.task].analyst().read_archived(folder / RATINGS, facts)
    if dataset.simulated != facts.simulated:
        raise CrowdvalError(f"{RATINGS} and {FACTS} disagree on whether the ratings are simulated.")
    people = join_raters(dataset.participants, people)
    has_items = (folder / ITEMS_FILE).exists()
    return replace(
        dataset,
        name=facts.title,
        participants=people,
        barred=barred,
        study=facts,
        model=facts.model,
        items=listed_items(read_items(folder / ITEMS_FILE)) if has_items else None,
    )


def _read_facts(path: Path, name: str) -> StudyFacts:
    try:
        stored = json.loads(path.read_bytes())
        if stored["format_version"] == 1:
            stored = _from_version_1(stored)
        newest = StudyFacts.model_fields["format_version"].default
        if stored["format_version"] > newest or stored["task"] not in TASKS:
            raise CrowdvalError(f"{name} was written by a newer crowdval; upgrade to read it.")
        return StudyFacts.model_validate(stored)
    except (KeyError, TypeError, ValueError, ValidationError) as error:
        raise CrowdvalError(f"{name}: {FACTS} is damaged; fetch the archive again.") from error


def _from_version_1(stored: dict[str, Any]) -> dict[str, Any]:
    """Every study of version 1 asked for Likert ratings on Prolific."""
    is_checked = stored["simulated"] or stored["last_sync"]
    cautions = [] if is_checked else [_NEVER_SYNCED]
    return stored | {
        "format_version": 2,
        "task": "likert",
        "recruiter": "Prolific",
        "cautions": cautions,
    }
