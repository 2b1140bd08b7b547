"""Ratings that are ready to analyze, and what is known of where they came from."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from operator import attrgetter
from typing import Literal

import pandas as pd
from pydantic import BaseModel

from crowdval.analysis.options import Scale
from crowdval.study.items import Item
from crowdval.study.origin import SampleRecord
from crowdval.study.protocol import PlanRecord


class Asked(BaseModel, frozen=True):
    """A question as raters saw it. Its answers run from 1 to the number of labels."""

    prompt: str
    labels: tuple[str, ...]
    bipolar: bool
    dont_know: bool


class AskedOfRater(BaseModel, frozen=True):
    """A question about the rater, with the label of each stored answer."""

    prompt: str
    choices: dict[str, str]


class StudyFacts(BaseModel, frozen=True):
    """What a report says of a study besides its ratings. An archive stores it as ``study.json``.

    Attributes:
        recruiter: Its name in a sentence.
        questions: The scales, in a task that has any.
        cautions: What the recruiter's records leave in doubt.
        median_minutes: The usable raters' median time. Version 1 gave each rater's time instead.
        sample: The draw, if the items are a sample of a corpus.
    """

    format_version: Literal[2] = 2
    task: str
    recruiter: str
    title: str
    simulated: bool
    questions: dict[str, Asked] = {}
    demographics: dict[str, AskedOfRater]
    items_per_participant: int
    attention_checks: int
    failed_checks_to_exclude: int
    min_gold_accuracy: float = 0
    margin: float
    balance: str
    model: str | None
    last_sync: datetime | None
    cautions: tuple[str, ...]
    median_minutes: float | None = None
    sample: SampleRecord | None = None
    plan: PlanRecord | None
    versions: dict[str, str]

    @property
    def scales(self) -> dict[str, Scale]:
        """Each question's scale."""
        return {
            name: Scale(1, len(q.labels), q.bipolar, (q.labels[0], q.labels[-1]))
            for name, q in self.questions.items()
        }


@dataclass(frozen=True, eq=False)
class Dataset:
    """Checked ratings, as the statistics take them.

    Attributes:
        name: The file's name, or the study's title.
        ratings: One row an answer, with raters who are left out marked by `status`.
        scales: Each question's scale.
        participants: One row a rater; for a study or its archive, with demographics. In an
            archive, everyone's `seconds` is the median.
        barred: Raters whose answers may not be used even as a check.
        notes: Sentences on how the source was read.
        study: For a study or its archive, its settings and history.
        model: The model that the items' `distance` and `score` come from, if that is known.
        items: Every item that raters could be shown, rated or not, if that is known: `theme`,
            `item`, `item_group` and `display`, spelled as in `ratings`.
    """

    name: str
    ratings: pd.DataFrame
    scales: Mapping[str, Scale]
    participants: pd.DataFrame
    notes: tuple[str, ...] = ()
    study: StudyFacts | None = None
    model: str | None = None
    barred: frozenset[str] = frozenset()
    items: pd.DataFrame | None = None

    @property
    def simulated(self) -> bool:
        """Whether the raters were simulated. Real and simulated ones never share a dataset."""
        return bool(self.ratings["simulated"].iloc[0])


def listed_items(items: Iterable[Item]) -> pd.DataFrame:
    """Make a `Dataset`'s table of items."""
    columns = ["theme", "item", "item_group", "display", "score", "picked_by"]
    return pd.DataFrame(map(attrgetter(*columns), items), columns=columns)


def model_label(name: str, fingerprint: str | None) -> str:
    """Name a model in a report: by its folder's own name, since a whole path may name a person."""
    short = name.replace("\\", "/").rstrip("/").rpartition("/")[2]
    return f"{short} (fingerprint {fingerprint[:12]})" if fingerprint else short
