"""The answers table of a task whose pages each show one item."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from operator import itemgetter
from typing import NamedTuple, TypeVar

from crowdval.study.pages import AnsweredPage

_Row = TypeVar("_Row", bound=NamedTuple)


def item_rows(
    kind: type[_Row],
    pages: Iterable[AnsweredPage],
    own_cells: Callable[[AnsweredPage], Iterable[Mapping[str, object]]],
) -> Iterator[_Row]:
    """Make a row for each of a page's `own_cells`.

    A column that they do not fill takes the field of its name from the page or its item.
    """
    in_order = itemgetter(*kind._fields)
    for page in pages:
        (item,) = page.items
        shared = page._asdict() | vars(item)
        for cells in own_cells(page):
            yield kind._make(in_order({**shared, **cells}))
