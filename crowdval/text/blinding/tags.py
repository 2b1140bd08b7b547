"""Find party tags, such as (D-CA), R-Texas and [CDU/CSU]. A party that is spoken of is no tag."""

from collections.abc import Iterable, Iterator

import regex

from crowdval.text.blinding.people import TITLES
from crowdval.text.units import Span

_STATES = """
    AL Ala Alabama, AK Alaska, AZ Ariz Arizona, AR Ark Arkansas, CA Cal Calif California,
    CO Colo Colorado, CT Conn Connecticut, DE Del Delaware, FL Fla Florida, GA Ga Georgia,
    HI Hawaii, ID Idaho, IL Ill Illinois, IN Ind Indiana, IA Iowa, KS Kan Kans Kansas,
    KY Ky Kentucky, LA La Louisiana, ME Maine, MD Md Maryland, MA Mass Massachusetts,
    MI Mich Michigan, MN Minn Minnesota, MS Miss Mississippi, MO Mo Missouri, MT Mont Montana,
    NE Neb Nebr Nebraska, NV Nev Nevada, NH N.H New_Hampshire, NJ N.J New_Jersey,
    NM N.M New_Mexico, NY N.Y New_York, NC N.C North_Carolina, ND N.D North_Dakota, OH Ohio,
    OK Okla Oklahoma, OR Ore Oregon, PA Pa Penn Pennsylvania, RI R.I Rhode_Island,
    SC S.C South_Carolina, SD S.D South_Dakota, TN Tenn Tennessee, TX Tex Texas, UT Utah,
    VT Vt Vermont, VA Va Virginia, WA Wash Washington, WV W.V W.Va West_Virginia,
    WI Wis Wisc Wisconsin, WY Wyo Wyoming, DC D.C, PR Puerto_Rico, GU Guam, VI, AS, MP
"""
_SPELLINGS = [name.replace("_", " ") for name in _STATES.replace(",", " ").split()]
STATE_NAMES = frozenset(name.lower() for name in _SPELLINGS if len(name) > 5)

_PARTIES = """
    Democrat, Democratic, Republican, GOP, Independent, Libertarian, Dem, Labour, Lab, Labour/Co-op,
    Lab/Co-op, Conservative, Con, Tory, Liberal, Liberal Democrat, Lib Dem, LD, SNP, DUP, UKIP, PC,
    Green, Plaid Cymru, NDP, CPC, BQ, CDU, CSU, CDU/CSU, SPD, FDP, AfD, BSW, Die Linke, Linke,
    Bündnis 90/Die Grünen, Die Grünen, Grüne, fraktionslos, ÖVP, SPÖ, FPÖ, NEOS, SVP, PSOE, PP, Vox,
    LR, RN, LFI, EPP, PPE, S&D, ECR, ALDE, Renew, Verts/ALE, GUE/NGL
"""


def _any_of(texts: Iterable[str]) -> str:
    return "(?:" + "|".join(map(regex.escape, sorted(texts, key=len, reverse=True))) + ")"


_STATE = _any_of({*_SPELLINGS, *map(str.upper, _SPELLINGS)}) + r"\b"
_LETTER = r"(?:D|R|I|L|ID|DFL|DEM|Dem|REP|Rep|GOP|Ind|D/WF|D-NPL)"
_DASH = r"\s?[-\u2010-\u2015\u2212]{1,2}\s?"
_DISTRICT = r"(?:[- ]?\d\d?(?:st|nd|rd|th)?\b|-AL\b)?"
_INSIDE = r"[^()\[\]]{0,50}"
_US_TAGS = regex.compile(
    rf"""
    # (D-CA), (R, Texas), (D-San Jose), (R-12th District); but not (I-95) or (R-rated)
    [(\[]\s?{_LETTER}\.?(?:{_DASH}|\s?[,|/]\s?)(?<!ID?-(?=\d))(?!Day)(?:\p{{Lu}}|\d){_INSIDE}[)\]]
    # (D CA), (D-ny)
    | [(\[]\s?{_LETTER}\.?(?:\ |{_DASH})(?i:{_STATE})\.?{_DISTRICT}[)\]]
    # (CA-D), (NY-12, R)
    | [(\[]{_STATE}\.?{_DISTRICT}(?:{_DASH}|,\ ?)[DRI][)\]]
    # Lee (R); but not Section (D), or Windows(R)
    | (?<=\b(?!(?:Sub)?[Ss]ection|Part|Title|Paragraph)\p{{Lu}}[\p{{L}}.'-]+\ )\([DRI]\.?\)
    # D-N.Y., R-Ohio, D-CA-12
    | (?<![\w&/.-]){_LETTER}(?<!Rep|REP){_DASH}{_STATE}(?:\.(?=[,;)]|\ \p{{Ll}}))?{_DISTRICT}
    # Lee, D-San Jose, said
    | (?<=\p{{Lu}}[\p{{L}}.]+,\ )[DR]{_DASH}(?!Day)(?:\p{{Lu}}[\p{{L}}.]+\ ?){{1,3}}(?=[,;.)])
    # Lee, R-Channahon said
    | (?<=\p{{Lu}}[\p{{L}}.]+,\ )[DR]-(?!Day)\p{{Lu}}\p{{Ll}}+
    # What a German transcript notes of the benches
    | \((?:Beifall|Zurufe?|Heiterkeit|Lachen|Widerspruch)\ (?:bei|von|vom|de[rs])[^()]{{0,300}}\)
    """,
    regex.VERBOSE,
)
_PARTY_WORD = r"(?:Democrat(?:ic)?|Republican|GOP|Independent|Labour|Conservative|Tory)"
_BEFORE_A_NAME = regex.compile(
    rf"\b({_PARTY_WORD}) (?:(?:(?i:{_any_of(TITLES)})\.?|U\.S\.|House|Senate|MP) )*\Z"
)
_AFTER_A_NAME = regex.compile(rf", (?:an?|the) (?:\p{{L}}+ ){{0,2}}({_PARTY_WORD})\b")


class TagSearch:
    """Knows the usual tags, and those of a corpus's own `parties`."""

    def __init__(self, parties: Iterable[str] = ()) -> None:
        usual = [" ".join(name.split()) for name in _PARTIES.split(",")]
        names = {*usual, *(name for name in parties if len(name) > 1)}
        party = _any_of({*names, *map(str.upper, names)})
        place = rf"(?:(?:{_DASH}|, )\p{{Lu}}[\p{{L}}. ]{{1,30}})?"
        self._bracketed = regex.compile(rf"[(\[] ?{party}\.?{place} ?[)\]]")

    def spans(self, text: str) -> Iterator[Span]:
        """Yield each tag's place. They may overlap."""
        for pattern in (_US_TAGS, self._bracketed):
            yield from (found.span() for found in pattern.finditer(text))


def party_beside(text: str, name: Span) -> Iterator[Span]:
    """Yield the party in "Republican Senator Lee" and in "Lee, a Utah Republican"."""
    start, stop = name
    before = _BEFORE_A_NAME.search(text, max(start - 60, 0), start)
    yield from (found.span(1) for found in (before, _AFTER_A_NAME.match(text, stop)) if found)
