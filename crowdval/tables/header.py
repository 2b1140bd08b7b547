"""Find a table's header below any title, among several readings of one file."""

from collections import Counter
from collections.abc import Sequence
from statistics import median_high

from crowdval.tables.cells import normalize_name

SAMPLE_ROWS = 50
_LONGEST_NAME = 200


def holds(row: Sequence[str], names: Sequence[str]) -> bool:
    """Say whether a row has a cell for each of these column names."""
    found = {normalize_name(cell) for cell in row if len(cell) <= _LONGEST_NAME}
    return found.issuperset(map(normalize_name, names))


def find_header(readings: Sequence[list[list[str]]], required: Sequence[str]) -> tuple[int, int]:
    """Return the best reading's index and the index of its header row.

    A reading is the file's first rows under one separator, or one sheet's. The header is the
    first row that has the required names. Failing that, it is the first well-filled row of the
    reading whose rows agree best on their width.
    """
    named = []
    for choice, rows in enumerate(readings if required else ()):
        start = next((start for start, row in enumerate(rows) if holds(row, required)), None)
        if start is not None:
            named.append((start, -_filled(rows[start]), -len(rows[start]), choice))
    if named:
        start, *_, choice = min(named)
        return choice, start
    choice = max(range(len(readings)), key=lambda index: _regularity(readings[index]))
    rows = readings[choice]
    most = max(map(_filled, rows), default=0)
    full = {start: _extent(row) for start, row in enumerate(rows) if 2 * _filled(row) > most}
    usual = median_high(full.values()) if full else 0
    return choice, next((start for start, extent in full.items() if extent >= usual), 0)


def _extent(row: list[str]) -> int:
    return max(index for index, cell in enumerate(row) if cell.strip())


def _filled(row: list[str]) -> int:
    return sum(1 for cell in row if cell.strip())


def _regularity(rows: list[list[str]]) -> tuple[int, int]:
    widths = Counter(len(row) for row in rows if _filled(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, int(bool(rows))))
