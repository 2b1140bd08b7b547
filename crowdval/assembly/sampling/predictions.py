"""Read a corpus's prediction columns as the numbers or the labels that a task can test."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from crowdval.assembly.sampling.population import CorpusUnits
from crowdval.errors import CrowdvalError
from crowdval.study.drawing import bands_of_labels, bands_of_numbers
from crowdval.tables import parse_number
from crowdval.tables.cells import MISSING
from crowdval.vocabulary import UNSURE

NO_LABEL = MISSING - {"none"}
_CATCH_ALL = re.compile(r"others?|neither|none( of (these|them|the above))?", re.IGNORECASE)
_MOST_FOUND_LABELS = 30
_LEADING_NUMBER = re.compile(r"[-+\u2212]?\d+\b")


@dataclass(frozen=True)
class UnitPredictions:
    """One model's prediction of every unit: `numbers` with NaN for none, or `labels` with ""."""

    name: str
    numbers: NDArray[np.float64] | None = None
    labels: list[str] | None = None

    def bands(self, size: int) -> NDArray[np.intp]:
        """Group the units that a sample of this size should spread over."""
        if self.numbers is not None:
            return bands_of_numbers(self.numbers, size)
        return bands_of_labels(self.labels or [], size)

    def cells(self) -> Sequence[str | float]:
        """Give the column of ``predictions.csv``."""
        if self.numbers is None:
            return self.labels or []
        return [int(x) if x.is_integer() else x for x in self.numbers.tolist()]

    def missing(self) -> int:
        """Count the units with no prediction."""
        if self.numbers is None:
            return (self.labels or []).count("")
        return int(np.isnan(self.numbers).sum())


def holds_numbers(cells: list[str]) -> bool:
    """Say whether most of a column's filled cells are numbers."""
    votes: Counter[bool] = Counter()
    for cell, count in Counter(cells).items():
        if cell.casefold() not in MISSING:
            votes[parse_number(cell) is not None] += count
    return votes[True] >= votes[False]


def label_key(label: str) -> str | float:
    """Make one label of "Positive", "positive." and "'POSITIVE'", and of 1 and 1.0."""
    number = parse_number(label)
    return " ".join(label.casefold().split()).strip("\"'*.") or label if number is None else number


def labels_in(population: CorpusUnits, source: str) -> tuple[str, ...]:
    """List the labels that the models give, each in its most usual spelling."""
    counts = Counter(cell for cells in population.predictions.values() for cell in cells)
    spellings: dict[str | float, str] = {}
    for cell, _ in counts.most_common():
        if cell.casefold() not in NO_LABEL:
            spellings.setdefault(label_key(cell), "Unsure" if cell == UNSURE else cell)
    if len(spellings) == 1:
        raise CrowdvalError(
            f"{source}: every prediction is {next(iter(spellings.values()))[:60]!r}, so raters "
            'would have no choice; list all the answers, as in --labels "Yes|No".'
        )
    if len(spellings) > _MOST_FOUND_LABELS:
        raise CrowdvalError(
            f"{source}: the predictions have {len(spellings):,} different labels, and raters can "
            f"choose among {_MOST_FOUND_LABELS} at most; leave only the label in each cell, list "
            'the answers as in --labels "Yes|No", or use --task likert for numbers.'
        )
    # In order of their names, since one by frequency would tell raters what the model thinks.
    labels = [spellings[key] for key in sorted(spellings, key=lambda k: (type(k) is str, k))]
    return tuple(sorted(labels, key=lambda label: bool(_CATCH_ALL.fullmatch(label))))


def as_labels(
    population: CorpusUnits, name: str, codes: dict[str | float, str]
) -> tuple[UnitPredictions, list[str]]:
    """Spell a column's labels as the study does. `codes` has the label for each `label_key`."""
    cells = population.predictions[name]
    counts = Counter(cells)
    spelled = {
        cell: codes.get(label_key(cell), "" if cell.casefold() in NO_LABEL else cell)
        for cell in counts
    }
    strays = [
        cell for cell, _ in counts.most_common() if spelled[cell] not in ("", *codes.values())
    ]
    listed = ", ".join(f"{cell[:30]!r} ({counts[cell]:,})" for cell in strays[:5])
    if set(spelled.values()).isdisjoint(codes.values()):
        raise CrowdvalError(
            f"No prediction in {name} is one of the labels; it has {listed or 'nothing'}. Spell "
            'the labels as it does, or say what each code means, as in --labels "0=No|1=Yes".'
        )
    notes = [f"{name} has labels that raters cannot give, which count as wrong: {listed}."]
    labels = [spelled[cells[document]] for document in population.documents.tolist()]
    return UnitPredictions(name, labels=labels), notes if strays else []


def as_numbers(
    population: CorpusUnits, name: str, scale: Sequence[str], source: str
) -> tuple[UnitPredictions, list[str]]:
    """Read a column of numbers. One in the terms of the raters' `scale` becomes its points."""
    cells = population.predictions[name]
    points = {label_key(label): float(point) for point, label in enumerate(scale, 1) if label}
    is_worded = not holds_numbers(cells)
    values: dict[str, float] = {}
    for cell in dict.fromkeys(cells):
        value = points.get(label_key(cell)) if is_worded else parse_number(cell)
        if value is None and cell.casefold() not in MISSING:
            remedy = "correct it or leave it empty"
            if is_worded:
                remedy = "use --task category, or for likert list the scale's words in --labels"
            raise CrowdvalError(
                f"{source} {population.place(cells.index(cell))}: {name} is {cell[:60]!r}, "
                f"not a number; {remedy}."
            )
        values[cell] = np.nan if value is None else value
    numbers = np.array([values[cell] for cell in cells])
    shift = 0 if is_worded else _shift_to_points(numbers, scale)
    note = f"{name} is stored as the raters' answers are: as points from 1 to {len(scale)}."
    predictions = UnitPredictions(name, (numbers + shift)[population.documents])
    return predictions, [note] if is_worded or shift else []


def _shift_to_points(numbers: NDArray[np.float64], scale: Sequence[str]) -> int:
    """Give what turns the numbers of a scale that is labeled, say, 0 to 10 into points from 1."""
    ends = [_LEADING_NUMBER.match(label) for label in (*scale[:1], *scale[-1:])]
    numbered = [int(end[0].replace("\u2212", "-")) for end in ends if end]
    if len(numbered) != 2 or numbered[1] - numbered[0] != len(scale) - 1:
        return 0
    known = numbers[np.isfinite(numbers)]
    is_on_scale = np.isin(known, np.arange(numbered[0], numbered[1] + 1)).all()
    return 1 - numbered[0] if is_on_scale else 0
