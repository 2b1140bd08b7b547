"""Read the corpus again for the drawn units' text, and blind it."""

import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from crowdval.assembly.sampling.population import CorpusUnits, checksum, document_batches
from crowdval.assembly.sampling.request import SampleRequest
from crowdval.errors import CrowdvalError, CrowdvalWarning
from crowdval.study.items import MAX_ITEM_CHARACTERS
from crowdval.study.language import Language
from crowdval.tables import normalize_name
from crowdval.text.blinding.masking import CONTEXT_CHARACTERS, Blinded, Blinder
from crowdval.text.blinding.people import NameFinder, is_an_id
from crowdval.text.units import Span, opening_of, split_units

CUT_MARK = " [\u2026]"

_NAME_COLUMNS = ("author_name", "full_name", "speaker", "speaker_name", "username", "handle")
_NAME_PARTS = ("first_name", "last_name")
_MOST_PARTIES = 100


@dataclass(frozen=True)
class _Excerpt:
    """A unit, at `span` of a stretch of its document."""

    document: int
    text: str
    span: Span
    is_cut: bool


@dataclass
class ShownUnits:
    """What raters see of each drawn unit, and how its author's name was known."""

    texts: list[Blinded] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def show_units(
    request: SampleRequest, population: CorpusUnits, drawn: list[int], language: Language
) -> ShownUnits:
    """Give the text of the `drawn` units, which are in the corpus's order."""
    parts: defaultdict[int, list[int]] = defaultdict(list)
    for unit in drawn:
        parts[int(population.documents[unit])].append(int(population.parts[unit]))
    names = _AuthorNames(request, population, list(parts))
    excerpts = []
    for document, text in enumerate(_texts_again(request, population)):
        names.read(document, text)
        if document in parts:
            spans = split_units(text, request.unit, population.language)
            excerpts += [_excerpt(document, text, spans[i]) for i in parts[document]]

    masks = language.gettext("[name]"), language.gettext("[party]")
    blinder = Blinder(population.language, _parties(population), *masks)
    shown = ShownUnits(notes=names.notes() if request.blind else [])
    for excerpt in excerpts:
        blinded = Blinded(excerpt.text[slice(*excerpt.span)].strip())
        if request.blind:
            blinded = blinder.blind(excerpt.text, names.of(excerpt.document), excerpt.span)
        if excerpt.is_cut or len(blinded.text) > MAX_ITEM_CHARACTERS:
            room = MAX_ITEM_CHARACTERS - len(CUT_MARK)
            opening = opening_of(blinded.text, room, population.language).rstrip()
            blinded = replace(blinded, text=opening + CUT_MARK)
        shown.texts.append(blinded)
    return shown


def _texts_again(request: SampleRequest, population: CorpusUnits) -> Iterator[str]:
    expected = iter(population.checksums)
    changed = CrowdvalError(f"{request.corpus.name} changed while it was read; try again.")
    with warnings.catch_warnings(action="ignore", category=CrowdvalWarning):  # Given before.
        for table in document_batches(request, every_column=False):
            for text in filter(None, table.text(request.text_column)):
                if checksum(text) != next(expected, None):
                    raise changed
                yield text
    if next(expected, None) is not None:
        raise changed


def _excerpt(document: int, text: str, span: Span) -> _Excerpt:
    start, stop = span
    shown_stop = min(stop, start + MAX_ITEM_CHARACTERS + CONTEXT_CHARACTERS)
    first = max(start - CONTEXT_CHARACTERS, 0)
    stretch = text[first : shown_stop + CONTEXT_CHARACTERS]
    return _Excerpt(document, stretch, (start - first, shown_stop - first), shown_stop < stop)


def _parties(population: CorpusUnits) -> set[str]:
    columns = [cells for name, cells in population.others.items() if "party" in name.casefold()]
    parties = {cell for cells in columns for cell in set(cells) if any(map(str.isalpha, cell))}
    return parties if len(parties) <= _MOST_PARTIES else set()


class _AuthorNames:
    """The spellings of the drawn documents' authors: from columns, or else from what they wrote."""

    def __init__(self, request: SampleRequest, population: CorpusUnits, drawn: list[int]) -> None:
        self._authors = population.authors
        columns = {normalize_name(name): cells for name, cells in population.others.items()}
        # Without an author, a column "name" is as likely to be a product's.
        wanted = [*_NAME_COLUMNS, "name"] if any(self._authors) else [*_NAME_COLUMNS]
        if request.name_column:
            wanted = [normalize_name(request.name_column)]
            if wanted[0] not in {*columns, normalize_name(request.author_column or "author")}:
                raise CrowdvalError(
                    f"The column {request.name_column} is empty, or holds more than names; name "
                    "another with --name-column."
                )
        self._columns = [name for name in (*wanted, *_NAME_PARTS) if name in columns]
        self._spellings: dict[int, list[str]] = {}
        self._finders: dict[str, NameFinder] = {}
        for document in drawn:
            author = self._authors[document]
            cells = {name: columns[name][document] for name in self._columns}
            joined = " ".join(cells.pop(name, "") for name in _NAME_PARTS).strip()
            self._spellings[document] = list(filter(None, [author, *cells.values(), joined]))
            # An author such as "jsmith" or "Lab 1987" may not be the name that the text uses.
            is_full = any(" " in name and not is_an_id(name) for name in self._spellings[document])
            if author and request.blind and not is_full:
                self._finders.setdefault(author, NameFinder())

    def read(self, document: int, text: str) -> None:
        if finder := self._finders.get(self._authors[document]):
            finder.add(text)

    def of(self, document: int) -> list[str]:
        finder = self._finders.get(self._authors[document])
        return self._spellings[document] + (finder.names() if finder else [])

    def notes(self) -> list[str]:
        if not any(self._spellings.values()):
            return [
                "The corpus names no authors, so only party tags were masked. To mask names, "
                "give --author-column."
            ]
        notes = []
        if self._columns:
            notes.append(f"Authors' names were taken from: {', '.join(self._columns)}.")
        if ids := [finder for author, finder in self._finders.items() if is_an_id(author)]:
            found = sum(bool(finder.names()) for finder in ids)
            notes.append(
                f"Authors known only by an id: {len(ids):,}. Their own documents gave a name to "
                f"mask for {found:,}. If the corpus has their names, give --name-column."
            )
        return notes
