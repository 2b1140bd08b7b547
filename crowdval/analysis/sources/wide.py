"""Tables with a row for each respondent: plain ones, and Qualtrics and Google Forms exports.

Only answers to items, the rater's group and whether they finished are taken from such a table.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from crowdval.analysis.sources import headings, raters
from crowdval.analysis.sources.answers import Wording
from crowdval.analysis.sources.columns import Columns, respell, spelled, stacked, where
from crowdval.analysis.sources.scales import Scales
from crowdval.errors import CrowdvalError
from crowdval.tables import normalize_name

_NOT_ITEMS = re.compile(
    r"|unnamed_\d+|(participant|rater|worker|respondent|subject|response|prolific)(_?p?id)?|id"
    r"|rater_group|status|simulated|timestamp"
)
_ABOUT_THE_RATER = re.compile(
    r"age|sex|gender|race|ethnicity|education|income|ideology|party|pid\d?|politics|group|consent"
    r"|condition|order|batch|duration|progress|finished|score|name|e_?mail|zip|attention\w*"
)
_ADDRESSES_THE_RATER = re.compile(r"\b(you|your|yourself|I|select)\b")
_QUALTRICS_QUESTION = re.compile(r'"ImportId":\s*"(\d+_)?QID')
_QUALTRICS_NOT_REAL = {
    **dict.fromkeys(("1", "17", "survey_preview", "2", "survey_test"), "preview"),
    **dict.fromkeys(("8", "9", "12", "spam", "preview_spam", "imported_spam"), "spam"),
}


@dataclass(frozen=True)
class _Column:
    """A column that may hold answers: its place, its wording and any short name beside that."""

    index: int
    wording: str
    name: str = ""


@dataclass(frozen=True)
class _Rated:
    """A column of answers to one question about one item."""

    column: _Column
    theme: str
    heading: headings.Heading


def is_qualtrics(table: Columns) -> bool:
    """Say whether a table has Qualtrics' rows of question wording and import ids."""
    return _import_ids(table) is not None or (
        "startdate" in table and "Start Date" in table["startdate"][:1]
    )


def lengthen(
    table: Columns,
    scales: Scales,
    items: pd.DataFrame | None,
    wording: Wording,
    rater_group: str | None,
) -> tuple[Columns, list[str]]:
    """Return the table with a row for each answer, and notes on how it was read.

    Without a list of `items`, the columns that look like ratings are taken.
    """

    def on_scale(text: str) -> bool:
        return any(wording.could_be_point(text, s.low, s.high) for s in scales.given.values())

    table, columns = _qualtrics(table) if is_qualtrics(table) else _plain(table)
    notes: list[str] = []
    answered = [c for c in columns if _share(table.cells[c.index], on_scale, wording) > 0.5]
    if items is None:
        rated = [_Rated(c, "", headings.likeliest(c.wording)) for c in answered]
        rated = [each for each in rated if not _is_about_rater(each.heading)]
        if any(each.heading.rest for each in rated):  # the items are the rows of grids
            rated = [each for each in rated if each.heading.rest]
    else:
        rated = _listed(table.source, columns, items)
    if len(rated) < (2 if items is None else 1):
        raise CrowdvalError(
            f"{table.source} has no columns participant, item and value, nor a column for each "
            f"item{' of --items' if items is not None else ' with answers on the scale'}; "
            "rename its columns, check --scale, or list the items with --items."
        )
    taken = {each.column for each in rated}
    others = [column for column in columns if column not in taken]
    groups, source = _groups(table, others, rater_group)
    if source:
        notes.append(f"Rater groups are from the column {_shown(source)}.")
    if passed := [c for c in answered if c not in taken and c != source]:
        notes.append(
            "Columns not read as items, though their answers fit the scale: "
            f"{', '.join(map(_shown, passed[:8]))}{', and others' if passed[8:] else ''}. "
            "To have one read, list it with --items."
        )
    questions = [
        headings.question_in(f"{each.column.name} {each.heading.rest}", scales.named)
        or scales.default_question
        for each in rated
    ]
    notes += _check_repeats(table.source, rated, questions)
    return _stack(table.with_columns(rater_group=groups), rated, questions), notes


def _plain(table: Columns) -> tuple[Columns, list[_Column]]:
    pairs = enumerate(zip(table.headers, table.names, strict=True))
    return table, [_Column(i, header) for i, (header, n) in pairs if not _NOT_ITEMS.fullmatch(n)]


def _import_ids(table: Columns) -> int | None:
    return next((i for i, text in enumerate(table.cells[0][:2]) if '"ImportId"' in text), None)


def _qualtrics(table: Columns) -> tuple[Columns, list[_Column]]:
    ids = _import_ids(table)
    columns = [
        _Column(index, cells[0] if ids != 0 else header, header)
        for index, (header, cells) in enumerate(zip(table.headers, table.cells, strict=True))
        if (_QUALTRICS_QUESTION.search(cells[ids]) if ids is not None else cells[0] != header)
        and normalize_name(header) not in {"status", "finished", "progress"}
    ]
    table = table.take(np.arange(1 if ids is None else ids + 1, len(table)))
    kind = respell(table["status"], lambda text: _QUALTRICS_NOT_REAL.get(normalize_name(text), ""))
    stopped = where(table["finished"], lambda text: text and text.casefold() not in raters.TRUE)
    status = np.where(kind != "", np.asarray(kind), np.where(stopped, "unfinished", ""))
    return table.with_columns(status=pd.Categorical(status)), columns


def _share(cells: pd.Categorical, test: Callable[[str], object], wording: Wording) -> float:
    """Return the share of a column's answers that pass a test or say "don't know"."""
    given = ~where(cells, wording.is_skipped)
    passed = where(cells, lambda text: wording.is_unsure(text) or test(text))
    return float(passed[given].mean()) if given.any() else 0.0


def _is_about_rater(heading: headings.Heading) -> bool:
    if heading.rest:
        return heading.item in {"Selected Choice", "Display Order"} or bool(
            re.search(r" - Text$|^I (am|have|want|agree|consent)\b|Click|Submit", heading.item)
        )
    text = heading.item
    return bool(
        _ABOUT_THE_RATER.fullmatch(normalize_name(text))
        or (" " in text and _ADDRESSES_THE_RATER.search(text))
    )


def _listed(source: str, columns: Sequence[_Column], items: pd.DataFrame) -> list[_Rated]:
    finder = headings.ItemFinder(items)
    themes, texts = items["theme"].tolist(), items["item"].tolist()
    rated = []
    for column in columns:
        splits = [*headings.readings(column.wording), headings.Heading(column.name, column.wording)]
        split = next((split for split in splits if finder.rows(split.item)), None)
        if split is None or column.wording.endswith((" - Text", "Display Order")):
            continue
        rows = finder.rows(split.item)
        if len(rows) > 1:
            context = f"{column.name} {split.rest}"
            rows = [row for row in rows if headings.mentions(context, themes[row])]
        if len(rows) != 1:
            raise CrowdvalError(
                f"{source}, column {_shown(column)}: --items has {split.item[:60]!r} under several "
                f"themes; name the theme in the heading, as in 'theme [{split.item[:20]}]'."
            )
        rated.append(_Rated(column, themes[rows[0]], headings.Heading(texts[rows[0]], split.rest)))
    return rated


def _groups(
    table: Columns, others: Sequence[_Column], asked: str | None
) -> tuple[pd.Categorical, _Column | None]:
    if asked is None and "rater_group" in table:
        return table["rater_group"], None
    political = [
        column
        for column in others
        if _share(table.cells[column.index], raters.political_group, Wording()) > 0.5
        and where(table.cells[column.index], lambda text: "liberal" in text.casefold()).any()
    ]
    if asked is None:
        own = r"\b(your|yourself|are you|ideology|politic\w+)\b"
        found = [c for c in political if re.search(own, c.wording, re.IGNORECASE)]
        found = [
            c for c in found if not headings.likeliest(c.wording).rest or "Choice" in c.wording
        ]
        if len(found) != 1:
            return table["rater_group"], None
    else:
        every = [*others, *(_Column(i, header) for i, header in enumerate(table.headers))]
        found = [
            c for c in every if normalize_name(asked) in map(normalize_name, (c.wording, c.name))
        ]
        found = found or [c for c in others if headings.mentions(c.wording, asked)]
        if len({column.index for column in found}) != 1:
            raise CrowdvalError(
                f"{table.source} has {'several columns' if found else 'no column'} matching "
                f"--rater-group {asked!r}; give one column's whole name or wording."
            )
    cells = table.cells[found[0].index]
    return respell(cells, raters.political_group) if found[0] in political else cells, found[0]


def _check_repeats(source: str, rated: Sequence[_Rated], questions: Sequence[str]) -> list[str]:
    firsts: dict[tuple[str, str, str], _Rated] = {}
    for each, question in zip(rated, questions, strict=True):
        first = firsts.setdefault((each.theme, each.heading.item, question), each)
        if normalize_name(first.heading.rest) != normalize_name(each.heading.rest):
            raise CrowdvalError(
                f"{source}: columns {_shown(first.column)} and {_shown(each.column)} ask different "
                "things about one item; name each question by a word of its heading, as in "
                "--scale clear=1:5 --scale offensive=1:7, or give them the same heading."
            )
    if len(firsts) == len(rated):
        return []
    return [
        f"{len(rated) - len(firsts):,} columns repeat an earlier column's item and question, and "
        "were read on the same scale. If any showed the scale reversed, recode it first."
    ]


def _stack(table: Columns, rated: Sequence[_Rated], questions: Sequence[str]) -> Columns:
    """Put the columns of answers one below the other, less the cells that were never shown."""
    answers = [table.cells[each.column.index] for each in rated]
    filled = [np.flatnonzero(cells != "") for cells in answers]
    rows = np.concatenate(filled)
    which = np.repeat(np.arange(len(rated)), list(map(len, filled)))
    who = table["participant"]
    if "participant" not in table:
        who = spelled(np.arange(len(table)), list(map(str, table.rows)))
    elif 2 * len(who.categories) <= len(table) > 2:
        raise CrowdvalError(
            f"{table.source} has several rows for each participant but no columns item and value; "
            "give its columns those names."
        )
    columns = {
        "participant": who[rows],
        **{name: table[name][rows] for name in ("rater_group", "status", "simulated")},
        "theme": spelled(which, [each.theme for each in rated]),
        "item": spelled(which, [each.heading.item for each in rated]),
        "question": spelled(which, questions),
        "column": spelled(which, [_shown(each.column) for each in rated]),
        "value": stacked([cells[kept] for cells, kept in zip(answers, filled, strict=True)]),
    }
    return Columns(table.source, list(columns), list(columns.values()), table.rows[rows])


def _shown(column: _Column) -> str:
    text = column.wording
    return repr(text if len(text) <= 70 else f"{text[:35]}\u2026{text[-34:]}")
