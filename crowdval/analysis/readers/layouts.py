"""Find each answer's participant, item, question and value, in a table of any layout.

This serves every task: a value stays the text that it was. `points` makes scale points of it.
"""

from collections import defaultdict
from dataclasses import dataclass, fields, replace

import numpy as np

from crowdval.analysis.readers import crowdflower, jspsych, long, mturk, qualtrics, wide
from crowdval.analysis.readers.columns import TextColumns, from_frame, gather, where
from crowdval.analysis.readers.headings import ItemFinder
from crowdval.analysis.readers.listing import describe_items
from crowdval.analysis.readers.marks import settle_marks
from crowdval.analysis.readers.people import may_describe_raters
from crowdval.analysis.readers.sheet import (
    ITEM_FACTS,
    ITEM_NAMES,
    VALUE_NAMES,
    AnswerSheet,
    without_html,
)
from crowdval.analysis.readers.stated import (
    LAYOUTS,
    LONG,
    RATERS_IN_COLUMNS,
    RATERS_IN_ROWS,
    FileLayout,
    Stated,
)
from crowdval.analysis.readers.summaries import without_summaries
from crowdval.errors import CrowdvalError
from crowdval.tables import Table, TableSource, origin_of, read_batches
from crowdval.vocabulary import LEANING, RELEVANCE

_CELLS_IN_A_BATCH = 200_000


@dataclass(frozen=True, eq=False)
class FoundAnswers:
    """A file's answers, one a row.

    Attributes:
        table: `participant`, `item`, `value` and `status`, and those that the file has of
            `question`, `rater_group`, `exclusion`, `flags`, `simulated` and an item's facts.
            `prompt` is the question's wording, and `column` where a wide table had the answer.
        notes: Sentences on how the file was read.
        tool: The tool that wrote it, if that shows.
        counts_from_zero: Whether that tool records an answer's position, of which the first is 0.
    """

    table: TextColumns
    notes: list[str]
    tool: str
    counts_from_zero: bool


def find_answers(source: TableSource, stated: Stated) -> FoundAnswers:
    """Read what the file and the user state.

    Raises:
        UnclearFileError: If that is not enough. It has the options of the likeliest reading.
    """
    if stated.layout not in (None, *LAYOUTS):
        raise CrowdvalError(f"The layout {stated.layout!r} is none of {', '.join(LAYOUTS)}.")
    table = _read(source, stated)
    is_jspsych = jspsych.is_jspsych(table)
    sheet = tool_sheet(jspsych.with_sessions(table, stated) if is_jspsych else table, stated)
    sheet = rows_where(sheet, stated)
    if not len(sheet.table):
        raise CrowdvalError(f"{sheet.source} has a header but no ratings; is it the right file?")
    if is_jspsych:
        sheet = jspsych.rating_trials(sheet, stated)
        if sheet.tool:  # Its first column of items is now `item`, and its answers are `value`.
            items = ["item", *stated.item_column[1:]]
            stated = replace(stated, item_column=items, value_column=["value"])

    layout = stated.layout or _stated_layout(sheet, stated)
    read = {LONG: long.read_long, RATERS_IN_COLUMNS: wide.raters_in_columns}
    table, notes = read.get(layout, wide.raters_in_rows)(sheet, stated)
    if not len(table):
        raise CrowdvalError(f"{table.source} holds no ratings; is it the right file?")
    table, summaries = without_summaries(table, is_wide=layout != LONG)
    table, marked = settle_marks(table)
    notes = [*sheet.notes, *notes, *summaries, *marked]
    if stated.items is not None:
        table, mismatches = describe_items(table, stated.items)
        notes += mismatches
    return FoundAnswers(table, notes, sheet.tool, sheet.counts_from_zero)


def _read(source: TableSource, stated: Stated) -> TextColumns:
    origin = origin_of(source)
    if origin.frame is not None:
        return from_frame(origin.frame, origin.name)
    head = next(read_batches(origin, size=2))
    # Naming these finds the header below any title, and the right sheet of a workbook.
    required = [name for name in ("participant", "item") if name in head]
    size = max(100, _CELLS_IN_A_BATCH // len(head.headers))
    return gather(read_batches(origin, required, _useful(head, stated), size), origin.name)


def _useful(head: Table, stated: Stated) -> list[str] | None:
    """Name the columns that matter in a plain long table, which may be large. None means all."""
    names_columns = any(getattr(stated, option.name) for option in fields(FileLayout))
    # Named questions may have columns of their own, and listed items may be words like "value".
    may_name_columns = (stated.questions and "question" not in head) or stated.items is not None
    of_a_tool = head.codebook.wordings or {"trial_type", "unit_id", "responseid"} & {*head.names}
    is_plain = all(name in head for name in ("participant", "item", "value"))
    if names_columns or may_name_columns or of_a_tool or not is_plain:
        return None
    about_raters = filter(may_describe_raters, head.headers)
    return ["value", "question", *ITEM_FACTS, *stated.questions, *stated.carried, *about_raters]


def tool_sheet(table: TextColumns, stated: Stated) -> AnswerSheet:
    """Describe the columns as the tool that wrote them means them."""
    if not len(table):
        return AnswerSheet.plain(table)
    if qualtrics.is_qualtrics(table):
        return qualtrics.qualtrics_sheet(table)
    if mturk.is_mturk(table):
        return mturk.mturk_sheet(table, stated)
    if crowdflower.is_crowdflower(table):
        return crowdflower.crowdflower_sheet(table, stated)
    sheet = AnswerSheet.plain(table)
    if table.headers[0] == "Timestamp" and not _looks_long(sheet, stated):
        return replace(sheet, tool="Google Forms")
    return sheet


def rows_where(sheet: AnswerSheet, stated: Stated) -> AnswerSheet:
    """Keep the rows that meet ``--where``. Several values of one column are alternatives."""
    values = defaultdict(set)
    for condition in stated.where:
        name, equals, value = condition.partition("=")
        if not equals:
            raise CrowdvalError(f"--where {condition!r} must be COLUMN=VALUE or COLUMN!=VALUE.")
        column = sheet.select_one(name.removesuffix("!").strip(), "--where")
        if _folded(value) not in map(_folded, sheet[column].categories):
            raise CrowdvalError(
                f"{sheet.source} has no {value[:60]!r} in the column {column}; correct --where."
            )
        values[column, not name.endswith("!")].add(_folded(value))
    kept = np.ones(len(sheet.table), bool)
    for (column, is_wanted), texts in values.items():
        matching = {text for text in sheet[column].categories if _folded(text) in texts}
        kept &= where(sheet[column], matching.__contains__) == is_wanted
    return sheet.keeping(kept, "--where left out {}.")


def _folded(text: str) -> str:
    return " ".join(without_html(text).casefold().split())


def _stated_layout(sheet: AnswerSheet, stated: Stated) -> str:
    """Return the layout that the tool, the headers or the named columns imply.

    With raters in rows, the headings or the options must still say which columns are items.
    """
    if sheet.shown is not None or sheet.tool == "jsPsych":
        return LONG
    if sheet.tool and not stated.item_column:
        return RATERS_IN_ROWS
    return LONG if _looks_long(sheet, stated) else RATERS_IN_ROWS


def _looks_long(sheet: AnswerSheet, stated: Stated) -> bool:
    if stated.items is not None:  # Listed items may be words such as "value".
        finder = ItemFinder(stated.items)
        if 2 * sum(bool(finder.rows(c.wording)) for c in sheet.columns) > len(sheet.columns):
            return False
    who = long.participant_column(sheet, stated)
    item = sheet.usual(ITEM_NAMES)
    value = sheet.usual([*VALUE_NAMES, *stated.questions, LEANING, RELEVANCE])
    has_value = bool(value) or len(stated.value_column) == 1
    if item or stated.item_column:
        # Where every column is a rated word, one of them may be "word".
        is_rated = item and item.name != "item" and sheet.answered([item], stated) and not has_value
        if not is_rated and (who or has_value):
            return True
    if who is None:
        return bool(value) and len(sheet.answered(sheet.columns, stated)) < 3
    has_several_rows_each = 2 * len(sheet[who].categories) <= len(sheet.table) > 2
    return has_several_rows_each or (bool(value) and len(sheet.answered(sheet.columns, stated)) < 2)
