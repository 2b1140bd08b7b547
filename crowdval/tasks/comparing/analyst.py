"""Comparisons, from a file or a study to the report."""

from dataclasses import dataclass
from pathlib import Path
from typing import cast

from matplotlib.figure import Figure

from crowdval.analysis.dataset import Asked, Dataset, StudyFacts
from crowdval.analysis.options import Options
from crowdval.analysis.readers.texts import archived_texts
from crowdval.analysis.validation.crowd import CrowdAnswers
from crowdval.errors import CrowdvalError
from crowdval.study import Study
from crowdval.tables import TableOrigin
from crowdval.tasks.analyst import Analyst, FileOptions, TaskReport
from crowdval.tasks.comparing.pages import item_columns
from crowdval.tasks.comparing.plot import positions_figure
from crowdval.tasks.comparing.reading import checked_comparisons, read_comparisons
from crowdval.tasks.comparing.report import methods_paragraph, report_files
from crowdval.tasks.comparing.statistics import analyze_comparisons
from crowdval.tasks.comparing.task import Comparing
from crowdval.tasks.comparing.validation import compared_crowd
from crowdval.tasks.results import TableResults


@dataclass(frozen=True, eq=False, repr=False)
class PositionsReport(TaskReport):
    """An analysis of pairs or of best-worst answers."""

    results: TableResults

    @property
    def methods(self) -> str:
        """The methods paragraph."""
        return methods_paragraph(self.results, self.dataset)

    def figure(self) -> Figure:
        """Draw each item's position with its interval."""
        return positions_figure(self.results.item_scores, self.results.simulated)


class ComparingAnalyst(Analyst):
    """Positions with intervals, item groups compared, and checks on the raters."""

    def __init__(self, task: type[Comparing]) -> None:
        self._task, self._picks = task, list(task.columns.values())
        self._slots = task.settings_model.items_per_page

    def questions(self, study: Study) -> dict[str, Asked]:
        slots = tuple(item_columns(self._slots))
        return {
            field: Asked(prompt=prompt, labels=slots, bipolar=False, dont_know=False)
            for field, prompt in self._task(study).prompts.items()
        }

    def read_file(self, source: TableOrigin, options: FileOptions) -> Dataset:
        return read_comparisons(source, options, self._task.name, self._slots, self._picks)

    def read_archived(self, path: Path, facts: StudyFacts) -> Dataset:
        required = ["participant", "status", *item_columns(self._slots), *self._picks]
        return checked_comparisons(archived_texts(path, required), self._picks)

    def analyze(self, dataset: Dataset, options: Options) -> PositionsReport:
        if options.target:
            raise CrowdvalError(f"The task {self._task.name} takes no --target; leave it out.")
        return PositionsReport(analyze_comparisons(dataset, self._picks, options), dataset)

    def crowd_answers(self, report: TaskReport) -> list[CrowdAnswers]:
        return [compared_crowd(report, self._picks)]

    def report_files(self, report: TaskReport) -> dict[str, bytes]:
        return report_files(cast(TableResults, report.results), report.dataset)
