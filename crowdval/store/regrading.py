"""Judge stored pages again, after the right answers of items were corrected or added."""

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, select, update

from crowdval.store import tally
from crowdval.store.instrument import install
from crowdval.store.ownership import open_study_database
from crowdval.store.schema import pages, participants, shown_items, stored_answers, stored_items
from crowdval.store.usable import HAS_FAILED_GOLD, IS_REAL, counting_rules
from crowdval.study import Item, Study

Judge = Callable[[Sequence[Item], Mapping[str, str]], bool | None]
"""Given a page's items and its answers, it says whether they are right; None without gold."""


@dataclass(frozen=True)
class Regraded:
    """What changed.

    Attributes:
        items: Those whose `answer` differs from the one that was served.
        now_failing: The raters whom the rule on gold items now excludes, by pseudonym.
        now_passing: Those whom it no longer excludes.
    """

    items: tuple[Item, ...] = ()
    now_failing: tuple[str, ...] = ()
    now_passing: tuple[str, ...] = ()


def regrade_pages(study: Study, judge: Judge, check_answers: Collection[str]) -> Regraded:
    """Store the items' present answers, and the verdicts that follow. All of it, or none.

    A server that still has the old answers stores nothing more.
    """
    with open_study_database(study.folder) as database, database.write() as connection:
        stored = {(row.theme, row.item): row for row in connection.execute(select(stored_items))}
        corrected = []
        for item in study.items:
            row = stored.get((item.theme, item.item))
            if row and row.answer != item.answer:
                corrected.append(item)
                one = stored_items.c.id == row.id
                connection.execute(update(stored_items).where(one).values(answer=item.answer))
        if not corrected:
            return Regraded()
        before = _failing(connection, study)
        item_ids, _ = install(connection, study, False, check_answers)
        _judge_again(connection, dict(zip(item_ids, study.items, strict=True)), judge)
        tally.rebuild(connection, item_ids, study.settings, time.time())
        after = _failing(connection, study)
    return Regraded(tuple(corrected), tuple(sorted(after - before)), tuple(sorted(before - after)))


def _failing(connection: Connection, study: Study) -> set[str]:
    query = select(participants.c.pseudonym).where(IS_REAL, HAS_FAILED_GOLD)
    return set(connection.scalars(query, counting_rules(study.settings, time.time())))


def _judge_again(connection: Connection, items: Mapping[int, Item], judge: Judge) -> None:
    shown = defaultdict(list)
    in_order = select(shown_items).order_by(*shown_items.primary_key)
    for person, position, _, item_id in connection.execute(in_order):
        shown[person, position].append(items[item_id])
    answers: dict[tuple[int, int], dict[str, str]] = defaultdict(dict)
    for person, position, field, value in connection.execute(select(stored_answers)):
        answers[person, position][field] = value
    verdicts = [
        {"person": person, "page": position, "right": judge(shown[person, position], given)}
        for (person, position), given in answers.items()
    ]
    if verdicts:
        one = (pages.c.participant_id == bindparam("person")) & (
            pages.c.position == bindparam("page")
        )
        connection.execute(update(pages).where(one).values(is_right=bindparam("right")), verdicts)
