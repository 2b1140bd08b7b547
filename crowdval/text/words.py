"""What counts as a word."""

import re
import unicodedata
from typing import Literal

Casing = Literal["lower", "name", "acronym"]
CASINGS: tuple[Casing, ...] = ("lower", "name", "acronym")

# A link or a mark of punctuation matches outside the group; U.S., pro-life and don't inside it.
_FORM = re.compile(r"https?://\S+|((?:[^\W\d_]\.){2,}|[^\W_]+(?:['-][^\W_]+)*)|\S")
_PLAIN_MARKS = str.maketrans("\u2018\u2019\u02bc\u2010", "'''-", "\u00ad\u200b\ufeff")


def split_forms(text: str) -> list[str]:
    """Return words as written, and "" for each link, number or mark of punctuation."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_PLAIN_MARKS)
    return [form if any(map(str.isalpha, form)) else "" for form in _FORM.findall(text)]


def split_words(text: str) -> list[str]:
    """Return a phrase's words as the model knows them."""
    return [form.lower() for form in split_forms(text) if form]


def casing_of(form: str) -> Casing:
    """Tell "tax" from "Medicare" from "NRA" and "IRAs"."""
    if len(form) > 1 and form[:2].isupper():
        return "acronym"
    return "name" if form[:1].isupper() else "lower"


def theme_key(name: str) -> str:
    """Make "Health  Care" and "health care" the same theme."""
    return " ".join(name.lower().split())
