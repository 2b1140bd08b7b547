"""Find what is to be analyzed: a study, an archive or a table from elsewhere."""

import warnings
from dataclasses import dataclass, replace
from pathlib import Path

from crowdval.analysis.dataset import Dataset
from crowdval.analysis.options import Options
from crowdval.analysis.readers.stated import UnclearFileError
from crowdval.assembly.archive_reading import is_archive, read_archive
from crowdval.assembly.dataset import planned_options, read_study_data
from crowdval.assembly.loading import load_study
from crowdval.errors import CrowdvalError, CrowdvalWarning
from crowdval.reporting.wording import listed
from crowdval.store.instrument import has_ratings
from crowdval.study.folder import SETTINGS_FILE
from crowdval.study.origin import SampleRecord
from crowdval.tables import TableOrigin
from crowdval.tasks import TASKS, task_named, task_of
from crowdval.tasks.analyst import Analyst, FileOptions
from crowdval.vocabulary import Balance

_MOST_DOUBTS = 5


@dataclass(frozen=True)
class AskedOptions:
    """The `Options` that the user gave. A balance or margin of None means the study's own."""

    balance: Balance | None
    margin: float | None
    target: str | None
    seed: int

    def over(self, planned: Options) -> Options:
        """Fill in what was not given."""
        margin = planned.margin if self.margin is None else self.margin
        return Options(self.balance or planned.balance, margin, self.target, self.seed)


@dataclass(frozen=True)
class Source:
    """Answers that are ready, with who analyzes them, how, and where the report goes."""

    dataset: Dataset
    analyst: Analyst
    options: Options
    study_folder: Path
    report_folder: Path = Path("report")
    archive: Path | None = None

    @property
    def sample(self) -> SampleRecord | None:
        """The draw, if this is a sampled study or its archive."""
        return self.dataset.study.sample if self.dataset.study else None


def open_source(
    given: TableOrigin | None,
    study: Path,
    simulated: bool,
    reading: FileOptions,
    asked: AskedOptions,
    task: str | None = None,
) -> Source:
    """Read a table, an archive or a study folder or, if none is `given`, the `study`.

    `task` is that of a table. A study or an archive has its own.
    """
    options = asked.over(Options())
    path = given.paths[0] if given and len(given.paths) == 1 else None
    if path and (path / SETTINGS_FILE).is_file():
        study, given = path, None
    if given is None:
        _refuse_file_options(reading)
        return _own_ratings(study, simulated, asked, task)
    asked_task, task = task, task or "likert"
    archive = path if path and is_archive(path) else None
    if archive:
        _refuse_file_options(reading)
        dataset = read_archive(archive)
        if facts := dataset.study:
            _refuse_other_task(asked_task, facts.task)
            task, options = facts.task, asked.over(Options(facts.balance, facts.margin))
    else:
        dataset = _read_file(task_named(task).analyst(), given, reading)
    if simulated and not dataset.simulated:
        raise CrowdvalError(f"{dataset.name} is not marked as simulated; leave out --simulated.")
    return Source(dataset, TASKS[task].analyst(), options, study, archive=archive)


def _read_file(analyst: Analyst, origin: TableOrigin, reading: FileOptions) -> Dataset:
    """Read a table from elsewhere, and keep among its notes what was assumed to do so."""
    with warnings.catch_warnings(record=True, action="always", category=CrowdvalWarning) as caught:
        try:
            dataset = analyst.read_file(origin, reading)
        except UnclearFileError as error:
            raise _with_a_whole_reading(error, analyst, origin, reading) from None
    assumed = (str(each.message) for each in caught or () if each.category is CrowdvalWarning)
    return replace(dataset, notes=(*dict.fromkeys(assumed), *dataset.notes))


def _with_a_whole_reading(
    error: UnclearFileError, analyst: Analyst, origin: TableOrigin, reading: FileOptions
) -> UnclearFileError:
    """Try the likeliest reading, and add to it whatever that would be refused for in turn."""
    for _ in range(_MOST_DOUBTS if error.likeliest else 0):
        try:
            analyst.read_file(origin, replace(reading, **error.likeliest))
            break
        except UnclearFileError as further:
            likeliest = {**error.likeliest, **further.likeliest}
            if likeliest == error.likeliest:
                return _with_a_further_fault(error, f"{further.cause}; {further.advice}.")
            advice = f"{error.advice}. Also, {further.cause}"
            error = UnclearFileError(error.cause, advice, likeliest)
        except CrowdvalError as fault:
            return _with_a_further_fault(error, str(fault))
    return error


def _with_a_further_fault(error: UnclearFileError, fault: str) -> UnclearFileError:
    advice = f"{error.advice}. The likeliest reading has a fault to mend: {fault.removesuffix('.')}"
    return UnclearFileError(error.cause, advice, error.likeliest)


def _own_ratings(folder: Path, simulated: bool, asked: AskedOptions, task: str | None) -> Source:
    study = load_study(folder)
    _refuse_other_task(task, study.settings.task)
    options = asked.over(planned_options(study))
    dataset = read_study_data(study, simulated, options)
    # A rehearsal's report never takes the place of a real one.
    name = "report-simulated" if simulated and has_ratings(folder) else "report"
    return Source(dataset, task_of(study).analyst(), options, folder, folder / name)


def _refuse_other_task(asked: str | None, own: str) -> None:
    if asked not in {None, own}:
        raise CrowdvalError(f"This study's task is {own}, not {asked}; leave out --task.")


def _refuse_file_options(reading: FileOptions) -> None:
    if reading.given:
        raise CrowdvalError(
            "A study or archive has its own scales, items and rater groups; name a ratings file, "
            f"or leave out {listed(reading.given)}."
        )
