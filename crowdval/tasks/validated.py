"""Any task's analysis, led by whether people agree with a model's predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd
from matplotlib.figure import Figure

from crowdval.analysis.dataset import Dataset
from crowdval.analysis.estimates.section import corrected_estimates
from crowdval.analysis.provenance import history
from crowdval.analysis.report import sample
from crowdval.analysis.report.document import ReportParts, folder_files
from crowdval.analysis.validation import paper, report
from crowdval.analysis.validation.addition import Addition
from crowdval.analysis.validation.crowd import CrowdAnswers
from crowdval.analysis.validation.finding import state_finding
from crowdval.analysis.validation.matching import match
from crowdval.analysis.validation.options import ValidationOptions
from crowdval.analysis.validation.plot import agreement_figure
from crowdval.analysis.validation.predictions import Predictions
from crowdval.analysis.validation.statistics import CrowdValidation, validate
from crowdval.errors import CrowdvalError
from crowdval.reporting import latex
from crowdval.reporting.drawing import draw_all
from crowdval.reporting.page import Block, Bullets, bullets
from crowdval.reporting.wording import count, listed
from crowdval.tasks.analyst import Analyst, TaskReport
from crowdval.tasks.results import TableResults

_RATINGS_PAGE = "ratings.html"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ValidationReport(TaskReport):
    """Whether people agree with one or more models.

    Attributes:
        results: The finding, and frames such as ``validation``, ``estimates`` and the task's own.
        ratings: The task's analysis of the ratings alone.
    """

    results: TableResults
    ratings: TaskReport
    validation: CrowdValidation
    estimates: Addition

    @property
    def sentence(self) -> str:
        """The result in words that can go into a paper."""
        further = self.estimates.for_paper
        return paper.result_sentence(self.validation, further, self.results.simulated)

    @property
    def methods(self) -> str:
        """The methods paragraph."""
        frames, plan = self.results.frames, self.results.options
        further = self.estimates.methods
        return paper.methods_paragraph(self.validation, self.dataset, frames, plan, further)

    def figure(self, model: str | None = None, question: str | None = None) -> Figure:
        """Draw each model beside a held-out rater, and one in detail: by default, the best."""
        standings = [own for of_question in self.validation.standings for own in of_question]
        for own in standings:
            if model in {None, own.model.name} and question in {None, own.sample.crowd.question}:
                return agreement_figure(self.validation, own, self.results.simulated)
        known = listed(f"{own.model.name} on {own.sample.crowd.question}" for own in standings)
        raise CrowdvalError(f"There is no such model and question; choose from {known}.")


def validated(
    ratings: TaskReport,
    analyst: Analyst,
    predictions: Predictions,
    options: ValidationOptions,
    wordings: Sequence[Sequence[str]] = (),
) -> ValidationReport:
    """Set predictions against a task's analysis. `wordings` are a file's ``--labels``."""
    crowds = [_worded(crowd, wordings) for crowd in analyst.crowd_answers(ratings)]
    samples, notes = match(crowds, predictions, options)
    own, dataset = ratings.results, ratings.dataset
    estimates = corrected_estimates(samples, options, own.simulated)
    validation = validate(samples, options)
    beside, further = analyst.beside_a_model(ratings), list(estimates.details)
    if beside.has_page and not (dataset.study and dataset.study.sample):
        further.append(f"Of the ratings alone: {own.finding.sentence}")
    if unrated := len(own.frames["unrated_items"]):
        further.append(
            f"The results leave out {count(unrated, predictions.unit)} with no usable rating; "
            "unrated_items.csv has the list."
        )
    frames = {name: frame for name, frame in validation.frames.items() if len(frame)}
    results = TableResults(
        finding=state_finding(validation, further),
        notes=(*notes, *estimates.notes, *beside.notes),
        options=own.options,
        simulated=own.simulated,
        frames=frames | dict(estimates.frames) | beside.frames,
    )
    return ValidationReport(
        results=results,
        dataset=dataset,
        ratings=ratings,
        validation=validation,
        estimates=estimates,
    )


def _worded(crowd: CrowdAnswers, wordings: Sequence[Sequence[str]]) -> CrowdAnswers:
    """Let a model answer in the words of a file's scale."""
    if (scale := crowd.scale) is None or crowd.wording:
        return crowd
    fitting = [words for words in wordings if len(words) == scale.high - scale.low + 1]
    points = {word: scale.low + at for words in fitting for at, word in enumerate(words)}
    return replace(crowd, wording=points)


def without_item_scores(dataset: Dataset) -> Dataset:
    """Drop a sample's `score`, since a task's own agreement with it would ignore the weights."""

    def blanked(frame: pd.DataFrame) -> pd.DataFrame:
        return frame.assign(score=float("nan")) if "score" in frame else frame

    items = None if dataset.items is None else blanked(dataset.items)
    return replace(dataset, ratings=blanked(dataset.ratings), items=items)


def validation_files(whole: ValidationReport, analyst: Analyst) -> dict[str, bytes]:
    """Give every file of the report folder. The task's own page, if it has one, stands beside."""
    results, dataset, estimates = whole.results, whole.dataset, whole.estimates
    files, on_raters = {}, [paper.among_raters(whole.validation, results.agreement)]
    if analyst.beside_a_model(whole.ratings).has_page:
        files = analyst.report_files(whole.ratings)
        files[_RATINGS_PAGE] = files["report.html"]
        files["latex/ratings_methods.tex"] = files["latex/methods.tex"]
        on_raters.append(f"{_RATINGS_PAGE}, in this folder, reports on the ratings alone.")
    wanted = report.wanted_figures(whole.validation, results.simulated)
    figures = draw_all([*wanted, *estimates.figures])
    shown = report.pictures(figures)
    people = sample.raters(results.sample) + sample.demographics(dataset)
    sentence, methods = whole.sentence, whole.methods
    sections: dict[str, Sequence[Block]] = {
        "For a paper": list(filter(None, [sentence, methods])),
        **report.sections(whole.validation, estimates, shown),
        "Raters and exclusions": [*filter(None, on_raters), *people],
        "How the data were handled": bullets([*dataset.notes, *results.notes]),
        "Record": [Bullets(history(dataset, results.options.seed))],
    }
    tables = {**report.paper_tables(whole.validation), **estimates.tables, "sample": people}
    parts = ReportParts(
        results.finding,
        sections,
        figures,
        results.frames,
        tables,
        methods,
        title="Validation report",
        lead=shown["validation"],
    )
    if sentence:
        files["latex/result.tex"] = f"{latex.escape(sentence)}\n".encode()
    return files | folder_files(parts, dataset)
