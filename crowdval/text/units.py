"""Cut a document into sentences or passages. Every part of it belongs to exactly one."""

import math
from collections.abc import Iterator
from itertools import pairwise

import regex
from sentencex import get_sentence_boundaries

from crowdval.vocabulary import count_words

Span = tuple[int, int]
"""Where a piece of a text starts and stops."""

PASSAGE_WORDS = 60
WHOLE_PASSAGE_WORDS = 120
"""A document of up to this many words is one passage. A longer sentence is cut."""

_MOST_CHARACTERS = 2_000  # Of a unit, however few words it seems to have.
_MEASURED_CHARACTERS = 1_000
_QUOTES = '"\u201c\u201d\u201e\u2018\u00ab\u00bb'
_LETTER = regex.compile(r"\p{L}")
_SPACE = regex.compile(r"\s")


def split_units(text: str, unit: str, language: str) -> list[Span]:
    """Give the spans of a document's units; none if it is empty.

    Args:
        text: The document.
        unit: ``sentence``, ``passage`` or ``document``.
        language: An ISO 639-1 code, which decides what counts as an abbreviation.
    """
    if not text:
        return []
    if unit == "document":
        return [(0, len(text))]
    # Lengths are measured in characters, at the rate of the document's own opening.
    opening = text[:_MEASURED_CHARACTERS]
    word = len(opening) / max(count_words(opening), 1)
    longest = min(WHOLE_PASSAGE_WORDS * word, _MOST_CHARACTERS)
    if unit == "passage" and len(text) <= longest:
        return [(0, len(text))]
    wanted = longest * PASSAGE_WORDS / WHOLE_PASSAGE_WORDS
    ends: list[int] = []
    for start, stop in pairwise([0, *_sentence_ends(text, language)]):
        if stop - start > longest:
            ends += _cuts_between_words(text, start, stop, wanted)
        ends.append(stop)
    if unit == "passage":
        ends = list(_passage_ends(ends, wanted))
    return list(pairwise([0, *_with_letters(text, ends)]))


def opening_of(text: str, most: int, language: str) -> str:
    """Give as many of a text's first sentences as fit in `most` characters."""
    spans = split_units(text[: most + _MOST_CHARACTERS], "sentence", language)
    return text[: max((stop for _, stop in spans if stop <= most), default=most)]


def _sentence_ends(text: str, language: str) -> Iterator[int]:
    # The library keeps a quotation whole, and in a press release that can be most of the text.
    unquoted = text
    for mark in _QUOTES:
        unquoted = unquoted.replace(mark, " ")
    # Its `segment` drops some paragraph breaks, so the sentences' lengths would not add up.
    for sentence in get_sentence_boundaries(language, unquoted):
        end = sentence["end_index"]
        if end >= len(text):
            break
        if text[end - 1] in _QUOTES and text[end - 2].isspace():
            yield end - 1  # This mark opens the next sentence.
        elif text[end - 1] != "." or text[end - 2].islower():  # Not the middle of "D-N.Y."
            yield end
    yield len(text)


def _cuts_between_words(text: str, start: int, stop: int, wanted: float) -> Iterator[int]:
    """Cut a sentence with no end in sight, as in a transcript, into about equal parts."""
    parts = math.ceil((stop - start) / wanted)
    for part in range(1, parts):
        middle = start + (stop - start) * part // parts
        space = _SPACE.search(text, middle, middle + int(wanted / 4))
        yield space.end() if space else middle


def _passage_ends(ends: list[int], wanted: float) -> Iterator[int]:
    """End each passage with the sentence that brings it nearest the wanted length."""
    start = 0
    for end, following in pairwise(ends):
        is_nearest = (end + following) / 2 - start >= wanted
        if is_nearest and min(end - start, ends[-1] - end) >= wanted / 2:
            yield end
            start = end
    yield ends[-1]


def _with_letters(text: str, ends: list[int]) -> list[int]:
    """Join a piece with no letter, such as "1." or "# # #", to a neighbor."""
    kept = [0]
    for end in ends:
        if _LETTER.search(text, kept[-1], end):
            kept.append(end)
    return [*kept[1:-1], len(text)]
