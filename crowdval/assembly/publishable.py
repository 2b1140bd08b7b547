"""What an archive may tell of a sampled corpus. Archives are public, and authors may not be."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from crowdval.analysis.validation.predictions import DESIGN, Predictions, numbers_in
from crowdval.assembly.predictions import read_own_predictions
from crowdval.study.origin import SampleRecord
from crowdval.tables import normalize_name, table_bytes
from crowdval.text.blinding.people import first_names, words

# By a heading's last word: "author_name" is personal, and "author_party" is not.
_PERSONAL_HEADINGS = words("""
    account address author birth birthday birthdate by contact customer dob email employee file
    firstname handle id ids ip lastname lat latitude lng login lon longitude mail member name names
    nick nickname patient person phone postal postcode recipient respondent reviewer screenname
    sender speaker ssn student surname tel uid url user userid username uuid writer zip zipcode
""")
_MOST_GROUPS = 60  # The states of a country, or the years of a corpus.
_FEW = 5
_LARGEST_QUANTITY = 10_000  # A column of longer numbers may hold ids, phone numbers or times.
_HANDLE = re.compile(r"^(@|/?u/)|^[^\W\d]{3,}[_.]?\d+$")


@dataclass(frozen=True)
class PublishedCorpus:
    """A study's predictions as its archive has them.

    Attributes:
        predictions: The content of ``predictions.csv``.
        authors: What stands for each author.
        withheld: The columns that were left out or, for ``author``, replaced by codes.
    """

    predictions: bytes
    authors: dict[str, str]
    withheld: tuple[str, ...]


def publish_corpus(folder: Path, record: SampleRecord, keep: Sequence[str]) -> PublishedCorpus:
    """Give authors codes, and drop columns that may identify someone, but for those to `keep`."""
    own = read_own_predictions(folder, record)
    for name in keep:
        own.column(name)  # Refuses a name that is no column's.
    wanted = {*map(normalize_name, (*keep, *own.models))}
    authors = {name: name for name in own.author.categories if name}
    withheld, kept = [], {}
    for header, cells in own.columns.items():
        name = normalize_name(header)
        if name == "author" and authors and name not in wanted:
            authors = {author: f"author {number}" for number, author in enumerate(authors, 1)}
            kept[header] = [authors.get(author, "") for author in cells.tolist()]
            withheld.append(header)
        elif name in wanted or name in DESIGN or not _may_identify(header, cells, own):
            kept[header] = cells.tolist()
        else:
            withheld.append(header)
    rows = zip(own.item.tolist(), *kept.values(), strict=True)
    return PublishedCorpus(table_bytes(["item", *kept], rows), authors, tuple(withheld))


def _may_identify(header: str, cells: pd.Categorical, corpus: Predictions) -> bool:
    """Say no only of a plain measurement, such as an age, or a grouping, such as a party."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header)  # screenName
    if _PERSONAL_HEADINGS.intersection(re.findall("[a-z]+", spaced.lower())[-1:]):
        return True
    values = [value for value in cells.categories if value]
    numbers = numbers_in(cells)[np.asarray(cells != "")]
    is_numeric = np.isfinite(numbers).sum() > len(numbers) / 2
    if is_numeric and np.nanmedian(np.abs(numbers)) >= _LARGEST_QUANTITY:
        return True
    if is_numeric and (numbers % 1 > 0).any():
        return False
    if len(values) > _FEW and _tells_authors_apart(cells, corpus.author):
        return True
    documents = len(corpus.document.categories)
    if is_numeric:
        return len(values) > max(0.9 * documents, _MOST_GROUPS)  # Numbers the documents.
    are_people = 2 * sum(map(_looks_like_a_person, values)) > len(values)
    return are_people or len(values) > np.clip(documents / _FEW, _FEW, _MOST_GROUPS)


def _tells_authors_apart(cells: pd.Categorical, authors: pd.Categorical) -> bool:
    """Say whether most authors have a value that no other author has."""
    pairs = pd.DataFrame({"value": cells.codes, "author": authors.codes}).drop_duplicates()
    alone = pairs.drop_duplicates("value", keep=False)["author"].nunique()
    is_of_authors = len(pairs) <= 2 * len(authors.categories)
    return is_of_authors and 2 * alone > len(authors.categories) > 1


def _looks_like_a_person(value: str) -> bool:
    parts = value.lower().replace(",", " ").split()
    is_a_name = 2 <= len(parts) <= 4 and not first_names().isdisjoint(parts)
    return is_a_name or _HANDLE.search(value) is not None
