"""Find an author's name in a text, and tell it from an ordinary word that is spelled the same."""

from collections.abc import Iterator

import regex
from simplemma.strategies import DefaultDictionaryFactory
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

from crowdval.text.blinding.people import (
    PARTICLES,
    TITLES,
    PersonName,
    first_names,
    without_accents,
    words,
)
from crowdval.text.blinding.tags import STATE_NAMES
from crowdval.text.language import ENGLISH, stop_words
from crowdval.text.units import Span

# After one of these, the first word of a sentence is a person: "Young said", not "Young people".
_SAID_OF_A_PERSON = words("""
    also and as at began brought can cannot co could did does for from gave got had has held himself
    herself in is kept later led made may met must now on or previously put recently said sent set
    should spent spoke stood then to today told took was went who will with won would wrote
    yesterday first sought fought left became continues believes serves says adds asks calls chairs
    introduces announces joins leads urges votes supports opposes writes sits represents applauds
    praises thanks works wants hopes plans remains speaks states notes argues demands pushes secures
    statement again already always never often still
""")
_FIXED_PHRASES = regex.compile(
    r"Green (?:New Deal|Card|Beret|Bay)|White House|Capitol Hill|Long (?:Island|Beach)|Wall Street"
    r"|Price Index|Black (?:Lives|History|Caucus|Americans?)|Luther King|Golden (?:Gate|State|Dome)"
    r"|West (?:Virginia|Coast|Bank|Point)|Rose Garden|Brown v\.|Flood Insurance|Young Americans",
    regex.IGNORECASE,
)
_DETERMINERS = words("a an the this that our their its")
_AFTER_A_VERB = _DETERMINERS | words("his her to")
_AFTER_A_PARTICIPLE = _AFTER_A_VERB | words("about at during on with")
_AFTER_A_PLURAL = words("are can could do have may must need of should were will would")
_USUAL_PLURALS = words("""
    adults banks bonds caps ceilings changes children controls cuts families farmers hikes hours
    increases jobs kids lines parents spaces spikes students tags voters workers
""")
_GERMAN_ARTICLES = words("der die das des dem den ein eine einer eines einem einen kein keine")
_ADDRESS = regex.compile(
    r"(?:https?://|www\.|[@#])[^\s()<>\"]*[\w/]|\b[\w.+-]+@[\w.-]*\w"
    r"|\b[\w.-]+\.(?:gov|com|org|net|edu|de|uk|eu)\b(?:/[^\s()<>\"]*\w)?",
    regex.IGNORECASE,
)
_WORD_BEFORE = regex.compile(
    r"(?r)([\p{L}'][\p{L}\p{M}']*)(\.?[\"\u201d)]?(?:[ -]| [\"\u201c(]|))\Z"
)
_CAPITALIZED = regex.compile(r"\p{Lu}\p{Ll}")
_WORD_AFTER = regex.compile(r" ([\p{L}\p{M}]+)")
# A district, as in "Lee (CA-12)", tells who is meant as well as the name does.
_NAME_END = regex.compile(
    r"(?:,? (?:Jr|Sr|JR|SR|III|II)\b(?:\.(?=,| [\p{Ll}(]))?)?"
    r"(?: \([A-Z][A-Za-z.]{1,6}-(?:\d\d?|AL)\))?"
)
_SENTENCE_START = regex.compile(r"(?r)(?:\A|[.!?:\n\u2022])[\s\"\u201c\u201d']*\Z")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Hangul}]")
_DICTIONARIES = DefaultDictionaryFactory()
_LONG_NAME = 5  # From this length on, a name is unmistakable in an address or with an ending.


def _is_ordinary(word: str, language: str) -> bool:
    """Say whether a name is also a word of the language. German gives its nouns a capital."""
    if language not in SUPPORTED_LANGUAGES:
        return False
    dictionary = _DICTIONARIES.get_dictionary(language)
    return word in dictionary or (language == "de" and word.capitalize() in dictionary)


def _is_a_past(word: str) -> bool:
    """Say whether an English word is an irregular past tense, as "laid" is."""
    is_inflected = _DICTIONARIES.get_dictionary(ENGLISH).get(word, word).lower() != word
    return is_inflected and not word.endswith(("s", "ing", "men", "children", "people"))


class NameSearch:
    """One author's name in one text.

    Attributes:
        passed_over: Where `spans` took a surname with a capital to be an ordinary word.
    """

    def __init__(self, text: str, name: PersonName, language: str) -> None:
        self._text, self._name, self._language = without_accents(text), name, language
        self._has_capitals = self._text != self._text.lower()
        self.passed_over: list[Span] = []

    def spans(self) -> Iterator[Span]:
        """Yield each place of the name. They may overlap."""
        yield from self._in_addresses()
        for handle in self._name.handles:
            pattern = rf"(?<!\w){regex.escape(handle)}(?!\w)"
            yield from (found.span() for found in regex.finditer(pattern, self._text, regex.I))
        for surname in self._name.surnames:
            for start, stop in self._places_of(surname):
                whole = self._start_of_name(start)
                if self._is_surname(surname, whole, start, stop):
                    suffix = _NAME_END.match(self._text, stop)
                    yield whole, suffix.end() if suffix else stop
                elif self._text[start].isupper():
                    self.passed_over.append((start, stop))
        for given in self._name.given:
            yield from (span for span in self._places_of(given) if self._is_given_name(*span))

    def _in_addresses(self) -> Iterator[Span]:
        """Yield the links, e-mail addresses, handles and hashtags that hold the name."""
        name = self._name
        parts = [*name.surnames, *name.handles, *(n for n in name.given if len(n) >= _LONG_NAME)]
        for address in _ADDRESS.finditer(self._text):
            if any(part.replace("'", "") in address[0].lower() for part in parts):
                yield address.span()

    def _places_of(self, word: str) -> Iterator[Span]:
        """Yield where a word stands alone, or is run together with others as in "RepLee"."""
        stem = regex.escape(word).replace("'", "'?")
        ending = r"(?:(?<=\b[Tt]he \p{L}+)s)?"  # A family, as in "the Jordans".
        if not _is_ordinary(word, self._language) or self._language == "de":
            ending = "(?:s|S\\b)?"
        if self._language not in (ENGLISH, "de") and len(word) >= _LONG_NAME:
            stem, ending = regex.escape(word.rstrip("aeo\u0430")), r"\p{Ll}{0,3}"  # A case ending.
        for found in regex.finditer(f"(?i:{stem}){ending}", self._text):
            start, stop = found.span()
            if _UNSPACED.match(word) or self._stands_alone(start, stop):
                yield start, stop

    def _stands_alone(self, start: int, stop: int) -> bool:
        text = self._text
        before, word, after = text[max(start - 1, 0) : start], text[start:stop], text[stop:][:1]
        has_capital = word[0].isupper()
        opens = not regex.match(r"[\p{L}\p{M}]", before) or (
            has_capital and not (before.isupper() and word.isupper())
        )
        closes = not regex.match(r"[\p{L}\p{M}]", after) or (after.isupper() and word[-1].islower())
        closes = closes or (word.isupper() and _CAPITALIZED.match(text, stop) is not None)
        return opens and closes and not text.endswith(("Mc", "Mac"), 0, start)

    def _start_of_name(self, start: int) -> int:
        """Go back from a surname over first names, initials and particles."""
        while found := _WORD_BEFORE.search(self._text, max(start - 40, 0), start):
            word, gap = found[1], found[2]
            lower = word.lower()
            is_initial = len(word) == 1 and word.isupper() and gap.startswith(".")
            is_quoted = self._text[: found.start()].endswith((' "', " \u201c")) and len(gap) == 2
            is_own = lower in self._name.given or lower in self._name.surnames
            is_own = is_own or (is_quoted and gap[0] in '"\u201d')  # A nickname.
            is_part = lower in PARTICLES or (lower in first_names() and lower not in TITLES)
            is_written_as_a_name = word[0].isupper() or lower in PARTICLES or not self._has_capitals
            if not is_initial and gap.startswith("."):
                break
            if not (
                is_initial or (is_own and is_written_as_a_name) or (is_part and word[0].isupper())
            ):
                break
            start = found.start()
        return start

    def _is_surname(self, surname: str, whole: int, start: int, stop: int) -> bool:
        text, before = self._text, self._word_before(start).lower()
        if not _is_ordinary(surname, self._language):
            return True
        if self._has_capitals and not text[start].isupper():
            return False
        if before in TITLES or before in self._name.given:
            return True
        around = _FIXED_PHRASES.finditer(text, max(start - 20, 0), stop + 20)
        if any(found.start() <= start and stop <= found.end() for found in around):
            return False
        if self._language == "de" and before in _GERMAN_ARTICLES:
            return False
        if not self._has_capitals:
            return whole < start or self._word_after(stop) in ("said", "says")
        return whole < start or not self._only_opens_a_sentence(start, stop)

    def _is_given_name(self, start: int, stop: int) -> bool:
        """Say whether a first name stands for the author, and is no part of someone else's name."""
        word = self._text[start:stop]
        before, after = self._word_before(start), self._word_after(stop)
        if word.islower() or len(word) < 3 or word.lower() in STATE_NAMES:
            return False
        if self._language != ENGLISH and word.lower() in stop_words(self._language):
            return False  # "Von", or "Als", which only looks like Al's.
        if after[:1].isupper() and after.lower() not in _SAID_OF_A_PERSON:
            return False
        if not _is_ordinary(word.lower(), self._language) or before.lower() in TITLES:
            return True
        if before.lower() in _DETERMINERS or before[:1].isupper() or after == "of":
            return False
        return not self._only_opens_a_sentence(start, stop)

    def _only_opens_a_sentence(self, start: int, stop: int) -> bool:
        """Say whether a word owes its capital to its place, as in "Price controls fail"."""
        if self._language != ENGLISH or self._text[start:stop].isupper():
            return False
        after = self._word_after(stop)
        is_verb = after in _SAID_OF_A_PERSON or after.endswith(("ed", "ly")) or _is_a_past(after)
        if after.endswith("s") and after not in _USUAL_PLURALS:  # A plural, or a verb.
            following = self._word_after(stop + 1 + len(after))
            is_repeated = self._text.count(self._text[start:stop]) > 1
            is_likely_a_verb = is_repeated and following not in _AFTER_A_PLURAL
            is_verb = is_verb or is_likely_a_verb or following in _AFTER_A_VERB
        if after.endswith("ing"):  # "Rogers speaking at", but not "Price gouging is".
            is_verb = is_verb or self._word_after(stop + 1 + len(after)) in _AFTER_A_PARTICIPLE
        opens = _SENTENCE_START.search(self._text[:start]) is not None
        return opens and after.islower() and not is_verb

    def _word_before(self, start: int) -> str:
        found = _WORD_BEFORE.search(self._text, max(start - 40, 0), start)
        ends_a_sentence = found and found[2].startswith(".") and found[1].lower() not in TITLES
        return found[1] if found and not ends_a_sentence else ""

    def _word_after(self, stop: int) -> str:
        found = _WORD_AFTER.match(self._text, stop)
        return found[1] if found else ""
