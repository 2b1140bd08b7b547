"""Names that several packages share: groups, statuses, reasons, balances and themes."""

import math
from collections.abc import Collection, Mapping, Sequence
from enum import StrEnum
from functools import lru_cache

import regex

from crowdval.errors import CrowdvalError

# Item groups

NEIGHBORHOOD, LIBERAL, CONSERVATIVE, CONTROL = "neighborhood", "liberal", "conservative", "control"
REFERENCES = (LIBERAL, CONSERVATIVE)
TARGETS = (NEIGHBORHOOD, "neutral")
"""The item groups that are claimed to be neutral, unless the user names another."""
UNGROUPED = "ungrouped"
ITEM_GROUP_SPELLINGS = {name: name for name in (*TARGETS, CONTROL, *REFERENCES)} | {
    "neighbourhood": NEIGHBORHOOD
}
"""The item groups that mean something to crowdval, by their case-folded spellings."""
GOLD = "gold"
"""The item group that makes a gold item of one with options, since all of those have an answer."""
FEWEST_GOLD, USUAL_GOLD = 3, 5
"""The pages with a gold item that it takes to exclude a rater, and that each is given for that."""
EXTREME_SCORE = "extreme_score"
"""The ``picked_by`` of an item that was chosen for its score, and so cannot test that score."""

# Rater groups

SPECTRUM = (LIBERAL, "centrist", CONSERVATIVE)
NO_GROUP = ""
"""The rater group of someone who declined to name one, or was not asked."""
UNSTATED = "unstated"
"""How a report shows `NO_GROUP`."""

# Questions and answers

LEANING, RELEVANCE = "leaning", "relevance"
UNSURE = "unsure"
"""The answer "Don't know"."""
DECLINED = "declined"
"""The answer "Prefer not to say", which every question about the rater offers."""


class Status(StrEnum):
    """Whether a participant's answers are used. Only ``complete`` ones are."""

    COMPLETE = "complete"
    EXCLUDED = "excluded"
    UNFINISHED = "unfinished"
    WITHDRAWN = "withdrawn"
    GROUP_FULL = "group_full"


class Reason(StrEnum):
    """Why a rater is left out of the analysis. Published files give no reason but these."""

    FAILED_CHECKS = "failed attention checks"
    FAILED_GOLD = "too few gold items right"
    BY_RESEARCHER = "excluded by the researcher"
    CARELESS = "answered carelessly"
    AUTOMATED = "gave automated answers"
    DUPLICATE = "took part twice"
    INELIGIBLE = "not eligible"
    TECHNICAL = "had a technical fault"
    WITHDRAWN = "withdrawn"
    RETURNED = "returned"
    CONSENT_REVOKED = "consent revoked"
    REJECTED = "rejected"
    UNKNOWN_VISITOR = "unknown to the recruiter"


TAKES_CONSENT_BACK = frozenset({Reason.WITHDRAWN, Reason.RETURNED, Reason.CONSENT_REVOKED})
"""The reasons that bar any use of a rater's answers, even as a check."""
GROUNDS = {
    "careless": Reason.CARELESS,
    "automated": Reason.AUTOMATED,
    "duplicate": Reason.DUPLICATE,
    "ineligible": Reason.INELIGIBLE,
    "technical": Reason.TECHNICAL,
    "other": Reason.BY_RESEARCHER,
}
"""The reasons that a researcher can choose from, by their short names."""

_SPEAKS_OF_WITHDRAWAL = regex.compile(
    r"withdr[ae]w|consent|revok|opt\w*[ -]out|gdpr|erasure|(ask|request|want).*(delet|remov|eras)"
    r"|(delet|remov)\w* request"
)


def reason_in(text: str) -> Reason:
    """Type a researcher's own words. In doubt, they are taken to mean that consent is gone.

    "withdrew consent by email" and "returned" take consent back; "returned nonsense" does not.
    """
    for part in text.casefold().split(";"):
        if part.strip() in TAKES_CONSENT_BACK:
            return Reason(part.strip())
    if _SPEAKS_OF_WITHDRAWAL.search(text.casefold()):
        return Reason.WITHDRAWN
    return Reason.BY_RESEARCHER


def without_free_text(exclusion: str) -> str:
    """Replace a researcher's own words, in reasons that an earlier release wrote, by a `Reason`."""
    fixed = {*Reason, "unknown to Prolific"}
    parts = [part.strip() for part in exclusion.split(";") if part.strip()]
    kept = [part for part in parts if part in fixed]
    if own := [part for part in parts if part not in fixed]:
        kept.append(reason_in("; ".join(own)).value)
    return "; ".join(dict.fromkeys(kept))


class Exit(StrEnum):
    """A way out of the survey."""

    COMPLETED = "completed"
    NO_CONSENT = "no_consent"
    WITHDRAWN = "withdrawn"
    GROUP_FULL = "group_full"


# Balances

NAMED_BALANCES = ("equal", "none", "downsample")
Balance = str | Mapping[str, float]
"""One of `NAMED_BALANCES`, or a share for each rater group."""


def parse_balance(text: str) -> Balance:
    """Read `equal`, `none`, `downsample` or shares such as `liberal=0.25,conservative=0.36`."""
    if text.strip().lower() in NAMED_BALANCES:
        return text.strip().lower()
    pairs = [part.rpartition("=") for part in text.split(",") if part.strip()]
    try:
        shares = {group.strip(): float(share.strip().rstrip("%")) for group, _, share in pairs}
    except ValueError:
        shares = {}
    if not shares or "" in shares or len(shares) < len(pairs):
        raise CrowdvalError(
            f"The balance {text!r} is not understood. Give equal, none, downsample, or one share "
            "for each rater group, such as liberal=0.25,centrist=0.37,conservative=0.38."
        )
    return shares


def describe_balance(balance: Balance) -> str:
    """Write a balance as `parse_balance` reads it."""
    if isinstance(balance, str):
        return balance
    return ",".join(f"{group}={share:g}" for group, share in balance.items())


def check_balance(balance: Balance) -> Balance:
    """Return a balance, given as text or as shares, if it can weight anything."""
    if isinstance(balance, str):
        balance = parse_balance(balance)
    if not isinstance(balance, str):
        shares = balance.values()
        if not all(0 <= share < math.inf for share in shares) or sum(shares) <= 0:
            raise CrowdvalError("The shares of a balance must be 0 or more, and not all 0.")
    return balance


def settle_balance(balance: Balance, groups: Sequence[str]) -> Balance:
    """Fit a balance to the rater groups that have ratings. Shares come back summing to 1."""
    if isinstance(balance, str):
        return balance if len(groups) > 1 else "none"
    if not groups:
        raise CrowdvalError(
            "The balance gives shares for rater groups, but the ratings have no rater_group; "
            "add that column, or use the balance none."
        )
    shares = {name.strip().casefold(): share for name, share in balance.items()}
    known = {group.casefold() for group in groups}
    if unknown := [name for name, share in shares.items() if share and name not in known]:
        raise CrowdvalError(
            f"The balance gives a share to {', '.join(unknown)}, but the groups with usable "
            f"ratings are {', '.join(groups)}; give shares for those."
        )
    if omitted := [group for group in groups if group.casefold() not in shares]:
        raise CrowdvalError(
            f"The balance gives no share for {', '.join(omitted)}; add one (0 leaves a group out)."
        )
    return {group: shares[group.casefold()] / sum(shares.values()) for group in groups}


# Words and themes


@lru_cache(maxsize=50_000)
def word_family(phrase: str, language: str = "en") -> tuple[str, ...]:
    """Reduce a phrase to what its inflections share: "Mass-shootings" gives (mass, shoot).

    `language` is an ISO 639-1 code. In one that has no dictionary, each word is its own family.
    """
    # The survey has no use for simplemma's dictionaries.
    from simplemma import lemmatize
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    words = regex.findall(r"\w+", regex.sub(r"['\u2019]s?\b", "", phrase.lower()))
    language = {"no": "nb", "hr": "hbs"}.get(language, language)
    if language == "de":  # A capital picks the noun ("Mieten"), and "Mieterinnen" are "Mieter".
        words = [regex.sub(r"(?<=\w{4})innen$", "", word).capitalize() for word in words]
    if language in SUPPORTED_LANGUAGES:
        # Twice, because "shootings" first gives "shooting", which is itself an inflection.
        words = [lemmatize(lemmatize(word, language), language).lower() for word in words]
    return tuple(words) or (phrase,)


def theme_key(name: str) -> str:
    """Spell a theme as a model stores it: "Health  Care" becomes "health care"."""
    return " ".join(name.lower().split())


def find_theme(name: str, themes: Collection[str]) -> str | None:
    """Return the one of a model's themes that a user means: "Guns" finds "gun"."""
    if theme_key(name) in themes:
        return theme_key(name)
    return next((theme for theme in themes if word_family(theme) == word_family(name)), None)


# Reading

_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]+")
_CHARACTERS_AN_UNSPACED_WORD = 1.6


def count_words(text: str) -> int:
    """Measure how much there is to read, also in scripts that put no spaces between words."""
    unspaced = 0 if text.isascii() else sum(map(len, _UNSPACED.findall(text)))
    return len(text.split()) + int(unspaced / _CHARACTERS_AN_UNSPACED_WORD)


def check_rater_groups(choice: str | None) -> None:
    """Refuse a value of ``--rater-groups`` that is none of its choices."""
    if choice not in (None, "political", "none"):
        raise CrowdvalError(f"--rater-groups is {choice!r}; use political or none.")
