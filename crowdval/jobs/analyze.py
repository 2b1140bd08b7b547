"""Analyze a study, an archive or any ratings table, and write the report."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from crowdval.analysis import Options, Results, analyze_ratings
from crowdval.analysis.options import Balance, describe_balance
from crowdval.analysis.plots import forest, scatter, sunshine
from crowdval.analysis.report.document import cautions, report_files
from crowdval.analysis.report.folder import write_folder
from crowdval.analysis.report.methods import methods_paragraph
from crowdval.analysis.results import ALL
from crowdval.analysis.sources.answers import Wording
from crowdval.analysis.sources.archive import is_archive, read_archive, study_dataset
from crowdval.analysis.sources.dataset import Dataset
from crowdval.analysis.sources.reading import read_ratings
from crowdval.analysis.sources.scales import ScaleArgument, Scales
from crowdval.errors import CrowdvalError
from crowdval.study import load_study
from crowdval.study.folder import SETTINGS_FILE
from crowdval.study.items import read_items

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class Report:
    """An analysis. Its figures are returned, not shown.

    Attributes:
        results: The finding, and every statistic as a tidy DataFrame.
        dataset: The ratings and participants as they were read.
        path: ``report.html``, or None if nothing was written.
    """

    results: Results
    dataset: Dataset
    path: Path | None

    @property
    def methods(self) -> str:
        """The methods paragraph."""
        return methods_paragraph(self.results, self.dataset)

    @property
    def cautions(self) -> list[str]:
        """What qualifies the finding: no sync with Prolific, or a departure from the protocol."""
        return cautions(self.dataset)

    def sunshine(
        self, theme: str = ALL, question: str | None = None, compact: bool = False
    ) -> "Figure":
        """Draw one theme's items, or all, as rays. `compact` labels only as many as fit a page."""
        return sunshine.sunshine(self.results, theme, question, compact)

    def forest(self, question: str | None = None) -> "Figure":
        """Draw each item group's mean, pooled and by theme."""
        return forest.forest(self.results, question)

    def by_rater_group(self, question: str | None = None) -> "Figure":
        """Draw each item group's mean as each group of raters saw it."""
        return forest.by_rater_group(self.results, question)

    def distance_against_lean(self) -> "Figure":
        """Draw how far each item is rated from neutral against the model's distance."""
        return scatter.distance_against_lean(self.results)

    def score_against_lean(self) -> "Figure":
        """Draw each item's mean rating against the model's signed score."""
        return scatter.score_against_lean(self.results)


def analyze(
    ratings: str | Path | pd.DataFrame | None = None,
    *,
    study: str | Path = "instance",
    simulated: bool = False,
    output: str | Path | None = None,
    write: bool = True,
    scale: ScaleArgument = (),
    bipolar: str | Sequence[str] = (),
    items: str | Path | None = None,
    labels: Sequence[Sequence[str]] = (),
    unsure: str | Sequence[str] = (),
    rater_group: str | None = None,
    balance: Balance | None = None,
    margin: float | None = None,
    target: str | None = None,
    model: str | Path | None = None,
    seed: int = 0,
) -> Report:
    """Analyze ratings and write the report folder.

    Args:
        ratings: A ratings file, an archive or a DataFrame. By default, the study's own ratings.
        study: The study folder.
        simulated: Read the study's rehearsal instead of its real ratings.
        output: The report folder; by default ``report`` in the study or the working folder.
        write: Whether to write any file.
        scale: For a file: ``"1:7"``, ``["leaning=1:7", "relevance=1:5"]``, or `Scale` objects.
        bipolar: For a file: questions besides `leaning` whose middle is neutral.
        items: For a file: a table of the items, with their groups and themes.
        labels: For a file: each scale's answer labels, from lowest to highest.
        unsure: For a file: further answers that mean "don't know".
        rater_group: For a file: the name or wording of the column of raters' groups.
        balance: `equal`, `none`, `downsample` or a share for each rater group. By default the
            study's, or `equal`.
        margin: The largest lean that counts as neutral. By default the study's, or 0.2.
        target: The item group that is claimed to be neutral; by default `neighborhood`.
        model: A model folder, or ``builtin``, that scores the items anew.
        seed: Seeds down-sampling and permutations.
    """
    if isinstance(ratings, str):
        ratings = Path(ratings)
    if isinstance(ratings, Path) and (ratings / SETTINGS_FILE).is_file():
        study, ratings = ratings, None
    study, folder = Path(study), Path("report")
    own_scales = ratings is None or (isinstance(ratings, Path) and is_archive(ratings))
    if own_scales and (scale or bipolar or items or labels or unsure or rater_group):
        raise CrowdvalError(
            "A study or archive has its own scales, items and rater groups; name a ratings file, "
            "or leave out --scale, --bipolar, --items, --labels, --unsure and --rater-group."
        )
    asked = Options(
        balance or "equal", Options.margin if margin is None else margin, target, seed=seed
    )

    def planned(planned_balance: str, planned_margin: float) -> Options:
        chosen = planned_margin if margin is None else margin
        return replace(asked, balance=balance or planned_balance, margin=chosen)

    if ratings is None:
        from crowdval.jobs.study_data import read_study_data
        from crowdval.survey.instrument import has_ratings

        loaded = load_study(study)
        options = planned(loaded.settings.analysis.balance, loaded.settings.analysis.margin)
        data = read_study_data(loaded, simulated, options.margin, describe_balance(options.balance))
        dataset = study_dataset(data.facts, data.ratings, data.participants)
        # A rehearsal's report never takes the place of a real one.
        folder = study / ("report-simulated" if simulated and has_ratings(study) else "report")
    elif isinstance(ratings, Path) and own_scales:
        dataset = read_archive(ratings)
        options = planned(dataset.study.balance, dataset.study.margin) if dataset.study else asked
    else:
        options = asked
        dataset = read_ratings(
            ratings,
            Scales.parse(scale, _several(bipolar)),
            items=None if items is None else pd.DataFrame(map(asdict, read_items(items))),
            wording=Wording(labels, _several(unsure)),
            rater_group=rater_group,
        )
    if simulated and not dataset.ratings["simulated"].all():
        raise CrowdvalError(f"{dataset.name} is not marked as simulated; leave out --simulated.")
    if model is not None:
        from crowdval.bbbg.lexicon import resolve_model
        from crowdval.jobs.scoring import score_items

        dataset = score_items(dataset, resolve_model(model, study))

    try:
        results = analyze_ratings(dataset.ratings, dataset.scales, dataset.participants, options)
    except CrowdvalError as error:
        raise CrowdvalError(f"{dataset.name}: {error}") from error
    dataset = _with_departures(dataset, options, target, model)
    if not write:
        return Report(results, dataset, None)
    folder = folder if output is None else Path(output)
    write_folder(folder, report_files(results, dataset))
    return Report(results, dataset, folder / "report.html")


def _several(names: str | Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def _with_departures(
    dataset: Dataset, options: Options, target: str | None, model: str | Path | None
) -> Dataset:
    """Add the departures from a study's protocol that only this run's options make."""
    facts = dataset.study
    if facts is None or facts.plan is None:
        return dataset
    balance = describe_balance(options.balance)
    changes = {
        f"The balance is {balance}; the archive's is {facts.balance}.": balance != facts.balance,
        f"The margin is {options.margin:g}; the archive's is {facts.margin:g}.": (
            options.margin != facts.margin
        ),
        f"The item group {target} was named as the target at analysis.": target is not None,
        f"The items were scored anew by the model {dataset.model}.": (
            model is not None and dataset.model != facts.model
        ),
    }
    departures = (*facts.plan.departures, *(text for text, made in changes.items() if made))
    plan = facts.plan.model_copy(update={"departures": departures})
    return replace(dataset, study=facts.model_copy(update={"plan": plan}))
