"""What `analyze` and the archive need of a task. This loads pandas, so the survey never does."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import ClassVar, Protocol

import pandas as pd

from crowdval.analysis.dataset import Asked, Dataset, StudyFacts
from crowdval.analysis.frames import Finding
from crowdval.analysis.options import Options
from crowdval.analysis.provenance import cautions
from crowdval.analysis.readers.scales import ScaleArgument
from crowdval.analysis.readers.stated import FileLayout
from crowdval.analysis.validation.crowd import CrowdAnswers
from crowdval.errors import CrowdvalError
from crowdval.study import Study
from crowdval.tables import TableOrigin
from crowdval.vocabulary import Balance


@dataclass(frozen=True, eq=False)
class FileOptions(FileLayout):
    """What the user says of a file from elsewhere. The fields are those of `crowdval.analyze`."""

    scale: ScaleArgument = ()
    bipolar: Sequence[str] = ()
    items: TableOrigin | None = None
    labels: Sequence[Sequence[str]] = ()
    unsure: Sequence[str] = ()

    @property
    def given(self) -> list[str]:
        """The options that the user gave, as the command line spells them."""
        return [f"--{name.replace('_', '-')}" for name, value in vars(self).items() if value]

    def refuse(self, task: str, *unwanted: str) -> None:
        """Refuse any of these options, such as ``--scale``, which mean nothing in a `task`."""
        if given := [option for option in self.given if option in unwanted]:
            raise CrowdvalError(f"The task {task} takes no {' or '.join(given)}; leave it out.")


class TaskResults(Protocol):
    """What the results of every task have."""

    @property
    def finding(self) -> Finding: ...
    @property
    def notes(self) -> tuple[str, ...]: ...
    @property
    def options(self) -> Options: ...
    @property
    def simulated(self) -> bool: ...
    @property
    def frames(self) -> dict[str, pd.DataFrame]: ...
    def _repr_html_(self) -> str: ...


@dataclass(frozen=True, eq=False, repr=False)
class TaskReport(ABC):
    """An analysis of any task."""

    results: TaskResults
    dataset: Dataset
    path: Path | None = None

    @property
    @abstractmethod
    def methods(self) -> str:
        """The methods paragraph."""

    @property
    def cautions(self) -> list[str]:
        """What qualifies the finding: unchecked raters, or a departure from the protocol."""
        return cautions(self.dataset)

    def __repr__(self) -> str:
        lines = [self.results.finding.sentence, *self._remarks()]
        if self.results.simulated:
            lines.insert(0, "These ratings are SIMULATED.")
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        """Show in a notebook what the results show there, and how the source was read."""
        results = self.results._repr_html_()
        return results + "".join(
            f"<p><small>{escape(line)}</small></p>" for line in self._remarks()
        )

    def _remarks(self) -> list[str]:
        lines = [*self.cautions, *(f"Note: {note}" for note in self.dataset.notes)]
        return [*lines, f"Report: {self.path}"] if self.path else lines


@dataclass(frozen=True, eq=False)
class BesideAModel:
    """A task's own frames and notes, and whether its own page adds to a validation's."""

    frames: dict[str, pd.DataFrame]
    notes: tuple[str, ...]
    has_page: bool


class Analyst(ABC):
    """A task's statistics and report."""

    takes_model: ClassVar[bool] = True
    """Whether an item is a text that ``--model`` can score."""

    @abstractmethod
    def questions(self, study: Study) -> dict[str, Asked]:
        """Describe the scales on which a study's answers lie, if it has any."""

    @abstractmethod
    def read_file(self, source: TableOrigin, options: FileOptions) -> Dataset:
        """Read answers that were collected elsewhere."""

    @abstractmethod
    def read_archived(self, path: Path, facts: StudyFacts) -> Dataset:
        """Read the answers table of an archive just as it was written, and check it."""

    @abstractmethod
    def analyze(self, dataset: Dataset, options: Options) -> TaskReport:
        """Compute every statistic."""

    @abstractmethod
    def report_files(self, report: TaskReport) -> dict[str, bytes]:
        """Give every file of the report folder, by its path. One is ``report.html``."""

    def crowd_answers(self, report: TaskReport) -> list[CrowdAnswers]:
        """Give each question's answers, the main one first, to set predictions against."""
        raise CrowdvalError("This task's answers validate no predictions; leave out --predictions.")

    def beside_a_model(self, report: TaskReport) -> BesideAModel:
        """Choose what of the task's own results goes with a validation."""
        return BesideAModel(report.results.frames, report.results.notes, has_page=True)

    def archive_files(self, dataset: Dataset, balance: Balance) -> dict[str, bytes]:
        """Give the files that an archive has for this task alone."""
        return {}
