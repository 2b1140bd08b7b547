"""The report on intrusion answers: what it says, and in which order."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from crowdval.analysis.dataset import Dataset
from crowdval.analysis.provenance import history
from crowdval.analysis.report import methods, sample
from crowdval.analysis.report.document import ReportParts, folder_files
from crowdval.reporting.cells import Cell, Row, estimate, grid, number, p_value
from crowdval.reporting.drawing import WantedFigure, draw_all
from crowdval.reporting.page import Block, Bullets, Grid, bullets, folded, introduced
from crowdval.reporting.wording import count, listed
from crowdval.tasks.intrusion.plot import topics_figure
from crowdval.tasks.intrusion.statistics import has_raters
from crowdval.tasks.results import TableResults
from crowdval.vocabulary import UNGROUPED, UNSTATED, describe_balance

_CAPTION = "Each topic's share of right answers, and each model's mean with its 95% interval."
_TESTS = (
    "Each pair of models is compared with topics as the unit. A test that took every answer as "
    "independent would find differences far too often, since some topics are much easier than "
    "others. A difference that is not shown may still exist: its interval says how large."
)
_AGREEMENT = "How far the topics' own scores, such as their coherence, follow what people found."
_SHARE: dict[str, Cell] = {
    "Answers": number("n", 0),
    "Share right [95% interval]": estimate("mean", signed=False),
}


def report_files(results: TableResults, dataset: Dataset) -> dict[str, bytes]:
    """Return every file of the report folder, by its path within it."""
    draw = partial(topics_figure, results.group_means, results.topic_scores, results.simulated)
    figures = draw_all([WantedFigure("topics", _CAPTION, draw, partial(draw, narrow=True))])
    paragraph = methods_paragraph(results, dataset)
    tables = {
        "means": _models(results.group_means),
        "tests": _tests(results.tests),
        "agreement": _agreement(results.agreement),
        "sample": sample.raters(results.sample) + sample.demographics(dataset)
        if has_raters(dataset)
        else [],
    }
    by_rater_group = grid(
        "Each model's share in each group of raters",
        results.rater_group_means,
        {"Rater group": "rater_group", "Model": _model},
        {"Raters": number("n_raters", 0), **_SHARE},
    )
    model = [f"Model: {dataset.model}."] if dataset.model else []
    sections: dict[str, Sequence[Block]] = {
        "Models": [figures[0].picture, *tables["means"]],
        "Differences between models": introduced(_TESTS, *tables["tests"]),
        "Topics": [*_topics(results.topic_scores), *_items(results)],
        "Agreement": introduced(_AGREEMENT, *tables["agreement"]),
        "Rater groups": by_rater_group,
        "Sample and exclusions": tables["sample"],
        "How the data were handled": bullets([*dataset.notes, *results.notes]),
        "Methods": [paragraph, Bullets([*model, *history(dataset, results.options.seed)])],
    }
    parts = ReportParts(results.finding, sections, figures, results.frames, tables, paragraph)
    return folder_files(parts, dataset)


def methods_paragraph(results: TableResults, dataset: Dataset) -> str:
    """Describe the study and its analysis, for a paper."""
    models, used = results.group_means, results.sample[results.sample["used"]]
    design = f"We analyzed {count(int(models['n'].sum()), 'answer')}"
    if has_raters(dataset):
        design += f" from {count(int(used['n_raters'].sum()), 'rater')}"
    design += (
        f" on {count(int(models['n_topics'].sum()), 'topic')} of {count(len(models), 'model')}."
    )
    sentences = ["We used the intrusion task of Chang et al. (2009).", design]
    if study := dataset.study:
        shown = f"{count(study.items_per_participant, 'item')}, with the options in random order"
        sentences.append(methods.procedure(dataset, shown))
    if has_raters(dataset):
        sentences.append(methods.exclusions(results.sample, dataset))
    sentences.append("A topic's score is the share of its answers that chose the intruder.")
    if (balance := describe_balance(results.options.balance)) != "none":
        groups = listed(group for group in used["rater_group"].unique() if group != UNSTATED)
        sentences.append(f"The rater groups ({groups}) were balanced in each topic ({balance}).")
    sentences += [
        "Topics have Wilson intervals, and one-sided mid-p binomial tests against chance with "
        "Benjamini-Hochberg adjustment.",
        "A model's score is the mean of its topics' scores, and was tested against chance by a "
        "one-sided t-test with topics as the unit.",
    ]
    if len(results.tests):
        sentences.append(
            "Models were compared by Welch's t-test on topics, with Holm's adjustment."
        )
    if has_raters(dataset):
        sentences.append(
            "Models' standard errors include the covariance of topics that share raters."
        )
    return methods.paragraph(sentences, dataset.simulated)


def _model(row: Row) -> str:
    return "" if row["item_group"] == UNGROUPED else str(row["item_group"])


def _models(models: pd.DataFrame) -> list[Grid]:
    values = {
        "Topics": number("n_topics", 0),
        **_SHARE,
        "Chance": number("chance"),
        "p": p_value("p_value"),
        "Topics above chance": number("n_above_chance", 0),
    }
    best_first = models.sort_values("mean", ascending=False)
    return grid(
        "Each model against chance", best_first, {"Model": _model}, values, "The test is one-sided."
    )


def _tests(tests: pd.DataFrame) -> list[Grid]:
    values = {
        "A minus B [95% interval]": estimate("difference"),
        "t": number("t"),
        "df": number("df", 0),
        "p": p_value("p_value"),
        "Adjusted p": p_value("p_adjusted"),
    }
    labels = {"Model A": "group_a", "Model B": "group_b"}
    return grid(
        "Differences in the share right",
        tests,
        labels,
        values,
        "Only the adjusted p (Holm) allows for the number of tests.",
    )


def _agreement(agreement: pd.DataFrame) -> list[Grid]:
    values = {"Topics": number("n_topics", 0), "Spearman [95% interval]": estimate("value")}
    return grid("Shares against scores", agreement, {"Model": _model}, values)


def _topics(topics: pd.DataFrame) -> list[Grid]:
    return grid(
        "Each topic, the weakest first",
        topics.sort_values("mean", kind="stable"),
        {"Model": _model, "Topic": "topic", "Words": "words", "Verdict": "verdict"},
        {**_SHARE, "Adjusted p": p_value("p_adjusted"), "Score": number("score")},
        "Each topic is tested against chance, one-sided, at a false discovery rate of 5%.",
    )


def _items(results: TableResults) -> list[Grid]:
    if len(results.item_scores) == len(results.topic_scores):
        return []
    labels: dict[str, Cell] = {
        "Model": _model,
        "Topic": "topic",
        "Intruder": lambda row: row["answer"] or row["item"],
    }
    return folded(grid("Each intruder", results.item_scores, labels, _SHARE))
