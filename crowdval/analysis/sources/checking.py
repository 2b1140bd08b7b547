"""Check a long table row by row, and give it the form that the statistics take."""

import numpy as np
import pandas as pd

from crowdval.analysis.options import LEANING, RELEVANCE, Scale
from crowdval.analysis.sources import raters, spelling
from crowdval.analysis.sources.answers import Wording
from crowdval.analysis.sources.columns import Columns, constant, respell, spelled, where
from crowdval.analysis.sources.dataset import Dataset
from crowdval.analysis.sources.scales import Scales
from crowdval.errors import CrowdvalError

UNNAMED_QUESTION = (
    "Answers that name no question were taken for leaning, from liberal (low) to conservative "
    "(high). If they rate something else, name it, as in --scale quality=1:5."
)
_UNSURE = "unsure"
_USUAL = (LEANING, RELEVANCE)


def check(
    table: Columns, scales: Scales, wording: Wording, notes: list[str], listed: bool
) -> Dataset:
    """Return the ratings of a table with the usual column names. Other columns are dropped.

    `listed` says that the items were spelled from a list.
    """
    skipped = where(table["value"], wording.is_skipped)
    if skipped.all():
        raise CrowdvalError(f"{table.source} holds no ratings; is it the right file?")
    if skipped.any():
        notes = [*notes, f"Skipped answers ({int(skipped.sum()):,}) count in no statistic."]
        table = table.take(~skipped)
    asked = "question" in table and (table["question"] != "").any()
    if not asked:
        table = table.with_columns(question=constant(scales.default_question, len(table)))
        if not scales.named:
            notes = [*notes, UNNAMED_QUESTION]
    for name in ("participant", "item", "question"):
        if (empty := table[name] == "").any():
            raise table.error(empty, f"{name} is empty; fill it in or delete the row.")
    named = ("question", "rater_group", "theme", "item_group", "picked_by", "exclusion", "flags")
    table = table.with_columns(**{name: spelling.labels(table[name]) for name in named})
    table = table.with_columns(
        item=spelling.item_texts(table, listed),
        question=respell(
            table["question"], lambda q: q.casefold() if q.casefold() in _USUAL else q
        ),
        status=raters.statuses(table),
    )
    settled = scales.settle(table["question"].categories.tolist(), table.source)
    _check_one_each(table, "rater_group", ["participant"])
    _check_one_each(table, "status", ["participant"])
    _check_one_each(table, "item_group", ["theme", "item"])

    texts = ("participant", "rater_group", "theme", "item", "item_group", "question", "picked_by")
    ratings = pd.DataFrame({name: table[name] for name in (*texts, "status")}).assign(
        value=_values(table, settled, wording),
        distance=table.numbers("distance"),
        score=table.numbers("score"),
        simulated=raters.is_simulated(table),
    )
    return Dataset(table.source, ratings, settled, _participants(table), tuple(notes))


def _values(table: Columns, scales: dict[str, Scale], wording: Wording) -> pd.Categorical:
    """Write each answer as a scale point or as `unsure`."""
    answers, questions = table["value"], table["question"]
    texts = answers.categories.tolist()
    codes = np.zeros(len(table), np.intp)
    values: list[str] = []
    for question, scale in scales.items():
        rows = questions == question
        codes[rows], used = pd.factorize(answers.codes[rows])
        codes[rows] += len(values)
        given = [texts[code] for code in used]
        rated = [text for text in given if not wording.is_unsure(text)]
        points = wording.points(rated, scale.low, scale.high)
        for text in rated:
            point = points.get(text)
            if point is None or not scale.low <= point <= scale.high or point % 1:
                faulty = rows & (answers == text)
                place = f" in column {table.first('column', faulty)}"
                subject = f"{question}{place if 'column' in table else ''} is {text[:40]!r}"
                raise table.error(faulty, f"{subject}, {_remedy(point, scale)}.")
        values += [str(points.get(text, _UNSURE)) for text in given]
    return spelled(codes, values)


def _remedy(point: float | None, scale: Scale) -> str:
    span = f"{scale.low:g}:{scale.high:g}"
    if point is None:
        return (
            f"which is no point of the scale {span}; correct it, list the answers from lowest to "
            'highest with --labels "A|B|C", or name it with --unsure'
        )
    if scale.low <= point <= scale.high:
        return f"which lies between two points of the scale {span}; correct it"
    return (
        f"but the scale is {span}; correct it or --scale, "
        f'or add --unsure {point:g} if it means "don\'t know"'
    )


def _check_one_each(table: Columns, name: str, owners: list[str]) -> None:
    """Refuse an owner, such as a participant, whose rows disagree in the column `name`."""
    owner = np.zeros(len(table), np.int64)
    for each in owners:
        owner = owner * len(table[each].categories) + table[each].codes
    labels = table[name]
    given = pd.Series(np.where(labels == "", np.nan, labels.codes))
    differs = (given.notna() & (given != given.groupby(owner).transform("first"))).to_numpy()
    if differs.any():
        raise table.error(
            differs,
            f"{name} is {table.first(name, differs)[:40]!r}, but an earlier row gives this "
            f"{owners[-1]} another; make them agree.",
        )


def _participants(table: Columns) -> pd.DataFrame:
    names = ("participant", "rater_group", "status", "exclusion", "flags")
    people = pd.DataFrame({name: table[name] for name in names})
    return people.drop_duplicates("participant").astype(str)
