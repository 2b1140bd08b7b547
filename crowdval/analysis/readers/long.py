"""Tables with a row for each answer, or for each item that a participant rated."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

import numpy as np
import pandas as pd

from crowdval.analysis.readers.columns import TextColumns, combined, determines, spelled, stacked
from crowdval.analysis.readers.headings import ItemFinder, is_question_name, question_in
from crowdval.analysis.readers.marks import is_mark
from crowdval.analysis.readers.people import describe_raters
from crowdval.analysis.readers.sheet import (
    ITEM_FACTS,
    ITEM_NAMES,
    PARTICIPANT_NAMES,
    VALUE_NAMES,
    AnswerSheet,
    Column,
    without,
)
from crowdval.analysis.readers.stated import NO_PARTICIPANT, Stated, UnclearFileError
from crowdval.reporting.wording import listed
from crowdval.tables import normalize_name
from crowdval.vocabulary import LEANING, RELEVANCE

_NO_QUESTION = ""
_RATER_HINT = re.compile(r"(^|_)(subj|particip|rater|worker|annot|judge|coder|user|pid$|pp$)")
_OTHER_ROLES = {*ITEM_FACTS, "rater_group", "question", "flags", "simulated"} - {"score"}


def read_long(sheet: AnswerSheet, stated: Stated) -> tuple[TextColumns, list[str]]:
    """Return the table with the usual column names and a row for each answer, and notes."""
    who = participant_column(sheet, stated)
    items = [sheet.select_one(asked, "--item-column") for asked in stated.item_column]
    if sheet.shown is None and not items and (usual := sheet.usual(ITEM_NAMES)):
        items = [usual]
    values = _value_columns(sheet, stated, _free(sheet, who, *items))
    items = items or _item_columns(sheet, stated, _free(sheet, who, *values), who)
    free = without(sheet.columns, [who, *items, *values])
    if who is None and stated.participant_column != NO_PARTICIPANT:
        likeliest = likeliest_participant(sheet, _free(sheet, *items, *values), items)
        raise UnclearFileError(
            f"{sheet.source} has no column 'participant'",
            "name the column that tells raters apart with --participant-column, or give "
            f"{NO_PARTICIPANT} to take each row for another rater",
            {"participant_column": sheet.spell([likeliest])[0] if likeliest else NO_PARTICIPANT},
        )
    raters = sheet[who] if who else sheet.row_names()
    about_items = without(free, sheet.answers or ())
    facts, _, notes = describe_raters(sheet, free, raters, stated.rater_group)
    if who is None:
        notes.append("Each row counts as another rater, so raters' own habits cannot be seen.")
    for name in (*ITEM_FACTS, "question", *stated.carried):
        if column := sheet.usual([name], about_items):
            facts[name] = sheet[column]
    facts["item"] = combined([sheet[column] for column in items])
    if sheet.shown is not None:
        notes.append(
            f"Items are from {listed(c.name for c in items)}, and answers from "
            f"{listed(c.name for c in values)}."
        )
    table = TextColumns(sheet.source, list(facts), list(facts.values()), sheet.table.rows)
    which, rows = np.divmod(np.arange(len(values) * len(table)), len(table))
    if len(values) > 1:
        table = table.take(rows)
    if set(values.values()) != {_NO_QUESTION}:
        table = table.with_columns(question=spelled(which, list(values.values())))
    return table.with_columns(
        value=stacked([sheet.answers_in(column) for column in values]),
        prompt=spelled(which, [sheet.table.wordings[column.index] for column in values]),
    ), notes


def participant_column(sheet: AnswerSheet, stated: Stated) -> Column | None:
    """Return the column that the user, or its name, says is the participant."""
    if stated.participant_column == NO_PARTICIPANT:
        return None
    if stated.participant_column:
        return sheet.select_one(stated.participant_column, "--participant-column")
    of_the_tool = without(sheet.columns, [*(sheet.answers or ()), *(sheet.shown or ())])
    return sheet.usual(PARTICIPANT_NAMES, of_the_tool)


def value_choices(sheet: AnswerSheet, stated: Stated) -> dict[Column, str]:
    """Return the columns of ``--value-column``, each with any question given as ``QUESTION=``."""
    chosen: dict[Column, str] = {}
    for asked in stated.value_column:
        question, equals, name = asked.partition("=")
        if (
            not equals
            or any(asked in (c.name, c.wording) for c in sheet.columns)
            or " " in question
        ):
            question, name = _NO_QUESTION, asked
        chosen |= dict.fromkeys(sheet.select(name, "--value-column"), question.casefold())
    return chosen


def _free(sheet: AnswerSheet, *taken: Column | None) -> list[Column]:
    """Return the columns that have no role yet."""
    return [
        column
        for column in sheet.columns
        if column not in taken
        and normalize_name(column.wording) not in _OTHER_ROLES
        and not is_mark(column.name)
    ]


def _value_columns(sheet: AnswerSheet, stated: Stated, free: Sequence[Column]) -> dict[Column, str]:
    """Return the columns of answers, each with its question if anything names that."""
    if stated.value_column:
        return _with_questions(value_choices(sheet, stated), stated)
    among = free if sheet.answers is None else sheet.answers
    usual = sheet.usual(VALUE_NAMES, among)
    if usual and (asked := sheet.usual(["question"])):
        listed_questions = {text.casefold() for text in sheet[asked].categories}
        if not any(sheet.usual([q], among) for q in set(stated.questions) - listed_questions):
            return {usual: _NO_QUESTION}
    own = _own_columns(sheet, stated, among)
    lacking = [question for question in stated.questions if question not in own.values()]
    if own and not lacking:
        is_wanted = stated.takes_any_question and LEANING not in own.values()
        return own | {usual: LEANING} if usual and usual not in own and is_wanted else own

    fitting = sheet.answered((column for column in among if column not in own), stated)
    only = usual or (fitting[0] if sheet.answers is not None and len(fitting) == 1 else None)
    if only and not own and len(lacking) < 2 and not _rivals(only, fitting, lacking):
        return _with_questions({only: _NO_QUESTION}, stated)
    raise _unclear_values(sheet, own, lacking, fitting, among, stated)


def _own_columns(sheet: AnswerSheet, stated: Stated, among: Sequence[Column]) -> dict[Column, str]:
    """Find the columns that are named after a question."""
    wanted = list(stated.questions)
    if stated.takes_any_question and not sheet.usual(["value"], among):
        wanted += [LEANING, RELEVANCE]
    own: dict[Column, str] = {}
    for question in wanted:
        names = [normalize_name(question), "lean"] if question == LEANING else [question]
        # A question that the user named may stand in any column, even one of a tool's own.
        columns = sheet.columns if question in stated.questions and sheet.shown else among
        column = sheet.usual(names, among) or sheet.usual([normalize_name(question)], columns)
        if column:
            own.setdefault(column, question)
    return own


def _rivals(only: Column, fitting: Sequence[Column], lacking: Sequence[str]) -> bool:
    """Say whether another column than `only` may hold the answers that are wanted."""
    others = [column for column in fitting if column != only]
    if lacking and (_resembling(lacking[0], others) or _is_another(only, lacking[0])):
        return True
    if normalize_name(only.wording) == "value":
        return False
    if lacking and lacking != [LEANING]:
        return bool(others)
    return any(normalize_name(column.wording) in VALUE_NAMES for column in others)


def _is_another(column: Column, question: str) -> bool:
    return (
        is_question_name(column.wording, ()) and question_in(column.wording, [question]) != question
    )


def _resembling(question: str, columns: Sequence[Column]) -> Column | None:
    names = {normalize_name(column.wording): column for column in columns}
    asking = [c for c in columns if question_in(c.wording, [question]) == question]
    near = [names[name] for name in get_close_matches(question, names, n=1, cutoff=0.7)]
    return next(iter([*asking, *near]), None)


def _with_questions(columns: dict[Column, str], stated: Stated) -> dict[Column, str]:
    """Name each column's question: as given, by its heading, or as the one that is left."""
    questions = {}
    for column, given in columns.items():
        asked = question_in(column.wording, stated.questions)
        is_wanted = asked in stated.questions or stated.takes_any_question
        questions[column] = given or (asked if asked and is_wanted else _NO_QUESTION)
    unnamed = [column for column, question in questions.items() if not question]
    lacking = [question for question in stated.questions if question not in questions.values()]
    if len(columns) == 1 and unnamed:
        return questions
    if len(unnamed) == len(lacking) == 1:
        return questions | {unnamed[0]: lacking[0]}
    return questions | {column: normalize_name(column.wording) for column in unnamed}


def _unclear_values(
    sheet: AnswerSheet,
    own: dict[Column, str],
    lacking: Sequence[str],
    fitting: Sequence[Column],
    among: Sequence[Column],
    stated: Stated,
) -> UnclearFileError:
    def merit(column: Column) -> tuple[bool, bool, int]:
        is_usual = normalize_name(column.wording) in VALUE_NAMES
        return is_usual, question_in(column.wording, ()) is not None, column.index

    left = sorted(fitting, key=merit, reverse=True)
    likeliest = [f"{question}={sheet.spell([column])[0]}" for column, question in own.items()]
    for question in lacking:
        if left:
            column = _resembling(question, left) or left[0]
            left.remove(column)
            likeliest.append(f"{question}={sheet.spell([column])[0]}")
    if lacking:
        cause = f"{sheet.source} has no column for the question {listed(map(repr, lacking))}"
        likeliest = likeliest if len(likeliest) == len(own) + len(lacking) else []
    else:
        cause = f"{sheet.source} has no one column 'value'"
        is_clear = left and (sheet.answers is None or any(merit(left[0])[:2]))
        likeliest = [sheet.spell([column])[0] for column in (left[:1] if is_clear else fitting)]
    advice = "name the column of answers with --value-column"
    if fitting:
        found = f"answers seem to be in {listed(column.name for column in fitting)}"
    else:
        found = f"none of {listed((column.name for column in among), 12)} has answers that fit"
        if "--value-column" not in stated.if_no_answers:
            advice += f", or {stated.if_no_answers}"
    return UnclearFileError(
        f"{cause} ({found})",
        advice,
        {"value_column": likeliest} if likeliest else {},
    )


def _item_columns(
    sheet: AnswerSheet, stated: Stated, free: Sequence[Column], who: Column | None
) -> list[Column]:
    """Return what a tool showed, if one column settles the item. Otherwise ask."""
    among = [column for column in free if sheet.shown is None or column in sheet.shown]
    among = [column for column in among if len(sheet[column].categories) > 1] or among
    if stated.items is not None:
        finder = ItemFinder(stated.items)
        for column in among:
            texts = sheet[column].categories[:200].tolist()
            if 2 * sum(bool(finder.rows(text)) for text in texts) > len(texts):
                return [column]
    likeliest = _likeliest_items(sheet, among, who)
    if sheet.shown is not None and len(likeliest) == 1:
        if all(determines(sheet[likeliest[0]], sheet[column]) for column in among):
            return likeliest
        if named := sheet.usual(["item"], among):
            return [named]
    found = f" (raters saw {listed(c.name for c in among)})" if sheet.shown else ""
    raise UnclearFileError(
        f"{sheet.source} has no column 'item'{found}",
        "name the column of what was rated with --item-column, or several that make one item",
        {"item_column": [sheet.spell([c])[0] for c in likeliest]} if likeliest else {},
    )


def _likeliest_items(
    sheet: AnswerSheet, among: Sequence[Column], who: Column | None
) -> list[Column]:
    """Take the column of the most text, and others until no rater has an item twice."""
    if who:  # What never changes within a rater describes the rater.
        among = [c for c in among if not determines(sheet[who], sheet[c])] or among
    among = [column for column in among if not sounds_like_a_rater(column)] or among
    repeated = [c for c in among if len(sheet[c].categories) < len(sheet.table)] or among

    def is_a_grouping(column: Column) -> bool:
        """Say whether raters meet its values again and again, but those of a finer column once."""
        if who is None or repeats(sheet[who], sheet[column]) <= len(sheet.table) // 2:
            return False
        return any(
            repeats(sheet[who], sheet[finer]) <= len(sheet.table) // 10
            and determines(sheet[finer], sheet[column])
            for finer in repeated
        )

    def merit(column: Column) -> tuple[bool, float]:
        is_text = sheet.wordiness(column) > 0 and not is_a_grouping(column)
        return is_text, len(sheet[column].categories) * (1 + np.log1p(sheet.wordiness(column)))

    ranked = sorted(repeated, key=merit, reverse=True)
    chosen = ranked[:1]
    for column in ranked[1:] if who else ():
        so_far = [sheet[c] for c in (who, *chosen) if c]
        is_text = sheet.wordiness(column) > 0
        if is_text and repeats(*so_far, sheet[column]) < repeats(*so_far) / 2:
            chosen.append(column)
    return sorted(chosen, key=lambda column: column.index)


def likeliest_participant(
    sheet: AnswerSheet, among: Sequence[Column], items: Sequence[Column]
) -> Column | None:
    """Return the column with the fewest values under which hardly any item comes twice."""
    shown = [sheet[column] for column in items]
    fitting = [c for c in among if repeats(sheet[c], *shown) <= len(sheet.table) // 10]
    several_rows_each = [c for c in fitting if len(sheet[c].categories) < len(sheet.table)]
    return min(
        several_rows_each,
        key=lambda c: (not sounds_like_a_rater(c), len(sheet[c].categories)),
        default=None,
    )


def sounds_like_a_rater(column: Column) -> bool:
    """Say whether a header hints at raters. That only ranks the readings that are offered."""
    return _RATER_HINT.search(normalize_name(column.name)) is not None


def repeats(*columns: pd.Categorical) -> int:
    """Count the rows that repeat an earlier one in all these columns."""
    return int(pd.DataFrame(dict(enumerate(c.codes for c in columns))).duplicated().sum())
