"""What every task's report folder has: the page with its opening, CSV files, LaTeX and figures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from crowdval.analysis.dataset import Dataset
from crowdval.analysis.frames import Finding
from crowdval.analysis.provenance import cautions
from crowdval.analysis.report import gold
from crowdval.reporting import latex
from crowdval.reporting.drawing import Drawn
from crowdval.reporting.folder import frame_bytes
from crowdval.reporting.page import (
    Block,
    Chapter,
    Glossary,
    Grid,
    Headline,
    Picture,
    bullets,
    render_page,
)
from crowdval.reporting.wording import count

SIMULATED = "Simulated ratings: no person gave them, and they say nothing about the model."


@dataclass(frozen=True, eq=False)
class ReportParts:
    """What a task puts into its report.

    Attributes:
        sections: The page after the finding, by heading. Empty sections are left out.
        frames: Each CSV file, by its name. One is `sample`.
        tables: The tables that a paper would print, by the name of their LaTeX file.
        methods: The methods paragraph.
        lead: A figure to stand right below the finding's sentence.
    """

    finding: Finding
    sections: Mapping[str, Sequence[Block]]
    figures: Sequence[Drawn]
    frames: Mapping[str, pd.DataFrame]
    tables: Mapping[str, Sequence[Grid]]
    methods: str
    title: str = "Ratings report"
    lead: Picture | None = None


def folder_files(parts: ReportParts, dataset: Dataset) -> dict[str, bytes]:
    """Return every file of the report folder, by its path within it."""
    warning = SIMULATED if dataset.simulated else ""
    files = {path: content for drawn in parts.figures for path, content in drawn.files.items()}
    for name, frame in parts.frames.items():
        files[f"{name}.csv"] = frame_bytes(frame.assign(simulated=dataset.simulated))
    for name, grids in parts.tables.items():
        if grids:
            text = "\n".join(latex.table(grid, warning) for grid in grids)
            files[f"latex/{name}.tex"] = text.encode()
    files["latex/methods.tex"] = f"{latex.escape(parts.methods)}\n".encode()

    sections = {"Finding": _opening(parts, dataset), **parts.sections}
    if len(accuracies := gold.accuracies(dataset)):
        files["gold.csv"] = frame_bytes(accuracies.assign(simulated=dataset.simulated))
        sections["Gold items"] = gold.section(accuracies, dataset)
    files["report.html"] = render_page(
        f"{parts.title}: {dataset.name}",
        [Chapter(*section) for section in sections.items()],
        subtitle=_subtitle(parts.frames["sample"], dataset),
        warning=warning,
    )
    return files


def _opening(parts: ReportParts, dataset: Dataset) -> list[Block]:
    finding = parts.finding
    blocks: list[Block] = [Headline(finding.sentence), *filter(None, [parts.lead]), finding.tested]
    blocks += bullets([*finding.details, *cautions(dataset)])
    return [*blocks, Glossary("What the terms mean", finding.terms)] if finding.terms else blocks


def _subtitle(sample: pd.DataFrame, dataset: Dataset) -> str:
    used = sample[sample["used"]]
    raters, answers = int(used["n_raters"].sum()), int(used["n_answers"].sum())
    text = f"{count(answers, 'answer')}."
    if raters:  # A file may not say who answered.
        text = f"{count(raters, 'rater')}, {text}"
    if raters == answers and not dataset.study:  # A file that names no raters has one a row.
        text = f"{count(answers, 'answer')}."
    return f"{text} Model: {dataset.model}." if dataset.model else text
