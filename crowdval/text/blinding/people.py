"""The parts of a person's name, from a cell or from what the person wrote."""

import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import cache

import regex
from nicknames import NickNamer, name_triplets


def words(text: str) -> frozenset[str]:
    """Make a set of a list that is written as running text."""
    return frozenset(text.split())


TITLES = words("""
    mr mrs ms miss dr prof professor sir dame lord lady hon rev rep reps sen sens representative
    representatives senator senators congressman congresswoman congressmember congressmen delegate
    chairman chairwoman chair leader whip speaker member governor gov mayor president minister
    secretary judge herr herrn frau kollege kollegin abg abgeordnete abgeordneter mme sr sra
""")
PARTICLES = words("al bin da de del della den der di dos du el la le st ten van von zu")
SUFFIXES = words("jr sr ii iii iv md phd mp mdb mep")

_WORD = regex.compile(r"\p{L}[\p{L}\p{M}']*")
_SEVERAL_PEOPLE = regex.compile(r"[;&|]| and ")
_NAME = r"\p{Lu}[\p{L}'-]*\p{L}"
_INTRODUCED = regex.compile(
    r"\b(?:Rep\.?|Sen\.?|Senator|Representative|Congress(?:man|woman|member)|Governor|Mayor|"
    r"Speaker|Leader|Congresista|Senadora?|"
    rf"said|By|[Mm]y name is) ((?:(?:\p{{Lu}}\.|[\"\u201c]?{_NAME}[\"\u201d]?) ){{0,3}}{_NAME})\b"
    rf"|\b({_NAME}) (?:said|MP)\b|\b(\p{{L}}+)\.(?:house|senate)\.gov"
)
_NO_NAMES = TITLES | SUFFIXES | words("he she they it we you who that the us www mail")
_FEWEST_DOCUMENTS = 0.1  # The share of an author's documents that must introduce a name.
_CLOSE_RIVAL = 0.5


class _PlainLetters(dict[int, str]):
    def __missing__(self, code: int) -> str:
        letter = chr(code)
        plain = unicodedata.normalize("NFD", letter)[0]
        self[code] = plain if plain.isascii() else letter
        return self[code]


_PLAIN_LETTERS = _PlainLetters({0x2018: "'", 0x2019: "'", 0xA0: " ", 0x2010: "-", 0x2011: "-"})


def without_accents(text: str) -> str:
    """Drop the accents of Latin letters, leaving every character in its place."""
    return text.translate(_PLAIN_LETTERS)


@dataclass(frozen=True)
class PersonName:
    """The words of a name, in lower case and without accents.

    Attributes:
        surnames: The last name, or each half of a double one.
        given: The other words, and their usual short forms.
        handles: Ids and user names, which are masked only as they stand.
    """

    surnames: frozenset[str]
    given: frozenset[str]
    handles: frozenset[str]


def is_an_id(author: str) -> bool:
    """Say whether a cell is a code such as M001153, which tells nothing of the name."""
    return not any(map(str.isalpha, author)) or any(
        regex.search(r"\d", word) and regex.search(r"\p{L}", word) for word in author.split()
    )


def parse_names(cells: list[str]) -> PersonName:
    """Read spellings such as ``Henry C. "Hank" Johnson, Jr.``, ``Pelosi, Nancy`` or ``@jo42``."""
    surnames: set[str] = set()
    given: set[str] = set()
    handles: set[str] = set()
    for cell in cells:
        cell = without_accents(cell)
        if " " not in cell and len(cell) > 3 and regex.search(r"\p{L}", cell):
            if not cell.isalpha():
                handles.add(cell.lstrip("@").lower())
            cell = regex.sub(r"(?<=\p{Ll}{3})(?=\p{Lu})", " ", cell)  # SenSanders
        if is_an_id(cell):
            continue
        for person in _SEVERAL_PEOPLE.split(regex.sub(r"[(\[][^)\]]*[)\]]$", "", cell).lower()):
            before_comma = person.partition(",")[0].replace("_", " ").split()
            named = [parts for parts in map(_name_words, before_comma) if parts]
            if len(named) > 1 and named[-1][0] in SUFFIXES:
                named.pop()
            surnames.update(named[-1] if named else ())
            given.update(set(_name_words(person)) - TITLES - SUFFIXES)
    given -= surnames
    short = {nickname for name in given for nickname in _nicknamer().nicknames_of(name)}
    return PersonName(frozenset(surnames), frozenset(given | short) - surnames, frozenset(handles))


def _name_words(text: str) -> list[str]:
    return [word.strip("'") for word in _WORD.findall(text) if len(word.strip("'")) > 1]


@cache
def _nicknamer() -> NickNamer:
    return NickNamer()


@cache
def first_names() -> frozenset[str]:
    """Give the usual English first names and nicknames."""
    return frozenset(name for row in name_triplets() for name in (row.name1, row.name2))


class NameFinder:
    """Finds an author's name in their own documents, as in "Rep. Ann Lee" or "Lee said"."""

    def __init__(self) -> None:
        self._documents = 0
        self._documents_with: Counter[str] = Counter()
        self._spellings: Counter[str] = Counter()

    def add(self, text: str) -> None:
        """Take in one of the author's documents."""
        surnames = set()
        for found in _INTRODUCED.finditer(without_accents(text)):
            name = (found[1] or found[2] or found[3]).removesuffix("'s")
            parts = [part for part in name.split() if part.lower() not in _NO_NAMES]
            if parts:
                surnames.add(parts[-1].lower())
                self._spellings[" ".join(parts).lower()] += 1
        self._documents += 1
        self._documents_with.update(surnames)

    def names(self) -> list[str]:
        """Give the name that most documents introduce, and any that comes close."""
        most = max(self._documents_with.values(), default=0)
        least = max(_CLOSE_RIVAL * most, _FEWEST_DOCUMENTS * self._documents)
        names = []
        for surname, documents in self._documents_with.items():
            if documents >= least:
                spellings = (name for name, _ in self._spellings.most_common())
                names.append(next((n for n in spellings if n.endswith(f" {surname}")), surname))
        return names
