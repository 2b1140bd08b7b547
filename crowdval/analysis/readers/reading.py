"""Read ratings on scales from a file, or a DataFrame, of any layout."""

from dataclasses import fields, replace
from functools import cache

import numpy as np
import pandas as pd

from crowdval.analysis.dataset import Dataset
from crowdval.analysis.readers.answers import Wording, number_in
from crowdval.analysis.readers.checking import check, tidy_ratings
from crowdval.analysis.readers.columns import TextColumns
from crowdval.analysis.readers.layouts import find_answers
from crowdval.analysis.readers.people import with_consent_taken_back
from crowdval.analysis.readers.qualtrics import QUALTRICS
from crowdval.analysis.readers.scales import Scales
from crowdval.analysis.readers.stated import FileLayout, Stated, UnclearFileError
from crowdval.errors import CrowdvalError
from crowdval.tables import TableSource, origin_of
from crowdval.vocabulary import UNSURE

_ENOUGH_TO_FILL = 10  # ratings for each point of a scale
_LONGEST_CODED_SCALE = 12


def read_ratings(
    source: TableSource,
    scales: Scales,
    *,
    items: pd.DataFrame | None = None,
    wording: Wording = Wording(),  # noqa: B008 (frozen)
    columns: FileLayout = FileLayout(),  # noqa: B008 (frozen)
) -> Dataset:
    """Read a table of ratings, as its tool or the user describes it.

    Args:
        source: The file or files, or a table in memory.
        scales: The questions' scales.
        items: A list of items, with the columns of ``items.csv``.
        wording: The labels and codes that answers are written in.
        columns: What the user says of its layout and columns.
    """
    if not scales.given:
        raise CrowdvalError(
            f"{origin_of(source).name} needs --scale, such as --scale 1:7: a guessed scale would "
            "move the neutral point. If the answers are not on a scale, use --task category, "
            "intrusion, pairs or best-worst instead."
        )
    spans = {(scale.low, scale.high) for scale in scales.given.values()}
    wording = replace(wording, lowest=min(low for low, _ in spans))
    stated = Stated(
        **{field.name: getattr(columns, field.name) for field in fields(FileLayout)},
        is_answer=cache(lambda text: any(wording.could_be_point(text, *span) for span in spans)),
        is_skip=cache(wording.is_skipped),
        questions=scales.named,
        takes_any_question=scales.covers_any_question,
        items=items,
    )
    found = find_answers(source, stated)
    if found.counts_from_zero and not wording.labels:
        _require_a_scale_from_zero(found.table, scales)
    table, notes = tidy_ratings(
        found.table, scales, wording, items is not None, ", as in --scale quality=1:5"
    )
    dataset = check(table, scales, wording, [*found.notes, *notes])
    if not wording.labels:
        dataset = replace(dataset, notes=(*dataset.notes, *_unused_codes(dataset, found.tool)))
    if items is not None:
        dataset = replace(dataset, items=items[["theme", "item", "item_group", "display"]])
    return with_consent_taken_back(dataset)


def _require_a_scale_from_zero(table: TextColumns, scales: Scales) -> None:
    """Refuse a scale that starts elsewhere, unless the answers show that they were recoded."""
    numbers = {number_in(text) for text in table["value"].categories}
    ends = [(scale.low, scale.high) for scale in scales.given.values()]
    if all(low == 0 or (high in numbers and 0 not in numbers) for low, high in ends):
        return
    from_zero = [
        f"{name}=0:{scale.high - scale.low:g}".removeprefix("=")
        for name, scale in scales.given.items()
    ]
    raise UnclearFileError(
        f"{table.source} is from jsPsych, which counts buttons and Likert answers from 0",
        "start --scale at 0 or, if the answers were recoded, list their codes with --labels",
        {"scale": from_zero},
    )


def _unused_codes(dataset: Dataset, tool: str) -> list[str]:
    """Say where nobody gave a point in the midst of a scale, which may then be no point at all."""
    notes = []
    for question, scale in dataset.scales.items():
        values = dataset.ratings.loc[dataset.ratings["question"] == question, "value"]
        used = sorted(float(text) for text in values.unique() if text != UNSURE)
        points = np.arange(scale.low, min(scale.high, scale.low + _LONGEST_CODED_SCALE) + 1)
        unused = sorted({*points} - {*used})
        has_a_gap = len(unused) == 1 and {scale.low, scale.high} <= {*used} <= {*points}
        if not has_a_gap or len(values) < _ENOUGH_TO_FILL * len(points):
            continue
        codes = [f"{code:g}" for code in used]
        cause = (
            f"On {question}, nobody gave {unused[0]:g} in {len(values):,} answers, as when "
            f"Qualtrics codes {len(codes)} labels {', '.join(codes)}"
        )
        remedy = f'--labels "{"|".join(codes)}"'
        # Without the unused code, the scale would have a middle answer, as most do.
        if tool == QUALTRICS and len(codes) % 2:
            every = "|".join(f"{point:g}" for point in points)
            advice = f'if so, give {remedy}, and if not, --labels "{every}"'
            raise UnclearFileError(f"{dataset.name}: o{cause[1:]}", advice, {"labels": [codes]})
        notes.append(f"{cause}. If so, {remedy} reads them.")
    return notes
