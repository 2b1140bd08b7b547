"""Likert ratings, from a file or a study to the report."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from importlib.resources import files
from pathlib import Path
from typing import cast

import pandas as pd
from matplotlib.figure import Figure

from crowdval.analysis.balance import group_weights
from crowdval.analysis.dataset import Asked, Dataset, StudyFacts
from crowdval.analysis.frames import ALL
from crowdval.analysis.options import Options
from crowdval.analysis.ratings import encode_ratings
from crowdval.analysis.readers.answers import Wording
from crowdval.analysis.readers.checking import check
from crowdval.analysis.readers.columns import gather
from crowdval.analysis.readers.reading import read_ratings
from crowdval.analysis.readers.scales import Scales
from crowdval.analysis.sample import rated_groups, ratings_by_group, sample_notes
from crowdval.analysis.validation.crowd import CrowdAnswers, answers_to
from crowdval.errors import CrowdvalError
from crowdval.study import Study
from crowdval.study.items import Item, read_items
from crowdval.tables import TableOrigin, read_batches, table_bytes
from crowdval.tasks.analyst import Analyst, BesideAModel, FileOptions, TaskReport
from crowdval.tasks.likert.gold import right_points
from crowdval.tasks.likert.plots import forest, scatter, sunshine
from crowdval.tasks.likert.report.document import report_files
from crowdval.tasks.likert.report.methods import methods_paragraph
from crowdval.tasks.likert.settings import questions_of
from crowdval.tasks.likert.statistics.pipeline import analyze_dataset
from crowdval.tasks.likert.statistics.results import Results
from crowdval.vocabulary import UNSURE, Balance, settle_balance


@dataclass(frozen=True, eq=False, repr=False)
class Report(TaskReport):
    """An analysis. Its figures are returned, not shown.

    Attributes:
        results: The finding, and every statistic as a tidy DataFrame.
        dataset: The ratings and participants as they were read.
        path: ``report.html``, or None if nothing was written.
    """

    results: Results

    @property
    def methods(self) -> str:
        """The methods paragraph."""
        return methods_paragraph(self.results, self.dataset)

    def sunshine(
        self, theme: str = ALL, question: str | None = None, compact: bool = False
    ) -> Figure:
        """Draw one theme's items, or all, on a dial. `compact` labels about a dozen at most."""
        return sunshine.sunshine(self.results, theme, question, compact)

    def forest(self, question: str | None = None) -> Figure:
        """Draw each item group's mean, pooled and by theme."""
        return forest.forest(self.results, question)

    def by_rater_group(self, question: str | None = None) -> Figure:
        """Draw each item group's mean as each group of raters saw it."""
        return forest.by_rater_group(self.results, question)

    def distance_against_lean(self) -> Figure:
        """Draw how far each item is rated from neutral against the model's distance."""
        return scatter.distance_against_lean(self.results)

    def score_against_lean(self) -> Figure:
        """Draw each item's mean rating against the model's signed score."""
        return scatter.score_against_lean(self.results)


class LikertAnalyst(Analyst):
    """Means, tests and neutrality, with the sunshine plot."""

    def questions(self, study: Study) -> dict[str, Asked]:
        return {q.name: Asked.model_validate(q.model_dump()) for q in questions_of(study)}

    def read_file(self, source: TableOrigin, options: FileOptions) -> Dataset:
        items = () if options.items is None else read_items(options.items)
        dataset = read_ratings(
            source,
            Scales.parse(options.scale, options.bipolar),
            items=pd.DataFrame(map(asdict, items)) if items else None,
            wording=Wording(options.labels, options.unsure),
            columns=options,
        )
        return _with_gold(dataset, [item for item in items if item.is_gold])

    def read_archived(self, path: Path, facts: StudyFacts) -> Dataset:
        table = gather(read_batches(path, ["participant", "item", "question", "value", "status"]))
        if not len(table):
            raise CrowdvalError(f"{table.source} has no ratings; fetch the archive again.")
        return check(table, Scales.parse(facts.scales, ()), Wording(), ())

    def analyze(self, dataset: Dataset, options: Options) -> Report:
        return Report(analyze_dataset(dataset, options), dataset)

    def report_files(self, report: TaskReport) -> dict[str, bytes]:
        return report_files(cast(Results, report.results), report.dataset)

    def crowd_answers(self, report: TaskReport) -> list[CrowdAnswers]:
        results = cast(Results, report.results)
        return [answers_to(report.dataset, name, results.options) for name in results.scales]

    def beside_a_model(self, report: TaskReport) -> BesideAModel:
        """Documents are in no groups, and none is claimed to be neutral, so most is left out."""
        results, study = cast(Results, report.results), report.dataset.study
        if len(results.item_groups) > 1 and not (study and study.sample):
            return super().beside_a_model(report)
        frames = {name: results.frames[name] for name in ("agreement", "unrated_items", "sample")}
        frames["item_scores"] = results.item_scores.drop(columns="verdict")
        balance = results.options.balance
        notes = sample_notes(results.sample, balance, balance)
        notes += encode_ratings(report.dataset, None).notes
        return BesideAModel(frames, tuple(notes), has_page=False)

    def archive_files(self, dataset: Dataset, balance: Balance) -> dict[str, bytes]:
        """Give a script for R, with the scales and the weights that it reads."""
        scales = [(name, int(scale.high), scale.bipolar) for name, scale in dataset.scales.items()]
        return {
            "scales.csv": table_bytes(["question", "points", "bipolar"], scales),
            "weights.csv": table_bytes(["rater_group", "weight"], _weights(dataset, balance)),
            "analysis.R": (files("crowdval.tasks.likert") / "analysis.R").read_bytes(),
        }


def _with_gold(dataset: Dataset, gold: Sequence[Item]) -> Dataset:
    """Judge a file's raters as the survey judges a study's."""
    if not gold:
        return dataset
    points = {name: range(int(s.low), int(s.high) + 1) for name, s in dataset.scales.items()}
    keys = ["theme", "item", "question"]
    right = pd.DataFrame(
        [
            (item.theme, item.item, question, set(map(float, own)))
            for item in gold
            for question, own in right_points(item, points).items()
        ],
        columns=[*keys, "right"],
    )
    rows = dataset.ratings[["participant", *keys, "value"]].astype(str).merge(right)
    rows = rows[rows["value"] != UNSURE]
    verdicts = [
        float(value) in own for value, own in zip(rows["value"], rows["right"], strict=True)
    ]
    pages = rows.assign(right=verdicts).groupby(["participant", "theme", "item"])["right"].all()
    counted = pages.groupby("participant").agg(gold_pages="size", gold_accuracy="mean")
    return replace(dataset, participants=dataset.participants.join(counted, on="participant"))


def _weights(dataset: Dataset, balance: Balance) -> list[tuple[str, float]]:
    """The rater groups' weights in the report; none if it balances nothing."""
    ratings = encode_ratings(dataset, None)
    balance = settle_balance(balance, rated_groups(ratings))
    if balance == "none":
        return []
    groups = ratings.raters.groups
    weights = group_weights(balance, groups, ratings_by_group(ratings))
    return [(group, weight) for group, weight in zip(groups[:-1], weights.tolist(), strict=False)]
