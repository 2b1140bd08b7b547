"""Categories, from a file or a study to the report."""

from dataclasses import dataclass
from pathlib import Path
from typing import cast

from matplotlib.figure import Figure

from crowdval.analysis.dataset import Asked, Dataset, StudyFacts
from crowdval.analysis.options import Options
from crowdval.analysis.validation.crowd import CrowdAnswers
from crowdval.study import Study
from crowdval.tables import TableOrigin
from crowdval.tasks.analyst import Analyst, FileOptions, TaskReport
from crowdval.tasks.category.figure import label_figure
from crowdval.tasks.category.reading import read_archived_labels, read_labels
from crowdval.tasks.category.report import methods_paragraph, report_files
from crowdval.tasks.category.settings import questions_of
from crowdval.tasks.category.statistics import analyze_labels
from crowdval.tasks.category.validation import labeled_crowds
from crowdval.tasks.results import TableResults


@dataclass(frozen=True, eq=False, repr=False)
class CategoryReport(TaskReport):
    """An analysis of categories. ``results.item_labels`` has each item's consensus."""

    results: TableResults

    @property
    def methods(self) -> str:
        """The methods paragraph."""
        return methods_paragraph(self.results, self.dataset)

    def figure(self, question: str | None = None) -> Figure:
        """Draw each label's items, and what it is confused with."""
        return label_figure(self.results, question)


class CategoryAnalyst(Analyst):
    """Shares, consensus, agreement and contested items."""

    def questions(self, study: Study) -> dict[str, Asked]:
        return {
            q.name: Asked(prompt=q.prompt, labels=q.labels, bipolar=False, dont_know=q.dont_know)
            for q in questions_of(study)
        }

    def read_file(self, source: TableOrigin, options: FileOptions) -> Dataset:
        return read_labels(source, options)

    def read_archived(self, path: Path, facts: StudyFacts) -> Dataset:
        return read_archived_labels(path, facts)

    def analyze(self, dataset: Dataset, options: Options) -> CategoryReport:
        return CategoryReport(analyze_labels(dataset, options), dataset)

    def crowd_answers(self, report: TaskReport) -> list[CrowdAnswers]:
        return labeled_crowds(report)

    def report_files(self, report: TaskReport) -> dict[str, bytes]:
        return report_files(cast(TableResults, report.results), report.dataset)
