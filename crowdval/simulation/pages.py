"""Reads from an HTML page what a rater needs: its kind, its marked texts and its form."""

import html
import re
from dataclasses import dataclass, field
from functools import lru_cache
from html.parser import HTMLParser
from urllib.parse import urljoin

# Parsing whole pages would cost several times what the server spends on making them. So a pattern
# finds the few tags that matter, and each distinct tag is parsed once.
_TAG = re.compile(
    r"""<!--.*?-->|<(?:/form|(?:body|form|input|select|option|textarea)\s)"""
    r"""(?:[^>"']+|"[^"]*"|'[^']*')*+>""",
    re.IGNORECASE | re.DOTALL,
)


@dataclass
class Form:
    """A form, and what can be entered in it.

    Attributes:
        preset: What a browser would send if nothing were touched.
        choices: The values offered by each group of radio buttons, check boxes or list.
    """

    action: str
    preset: dict[str, str] = field(default_factory=dict)
    choices: dict[str, list[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Page:
    """A page as it was received. `kind` is the body's ``data-page`` attribute."""

    url: str
    status: int
    source: str
    kind: str
    forms: list[Form]

    def text(self, element_id: str) -> str:
        """Give the text of the element with this id, or "" if there is none."""
        # A pattern that opens with plain letters is found many times faster than one with \s.
        start = re.search(rf"""id=(?<=\sid=)["']{re.escape(element_id)}["'][^>]*>""", self.source)
        if start is None:
            return ""
        name = self.source[self.source.rfind("<", 0, start.start()) + 1 : start.end()].split()[0]
        inner = self.source[start.end() : self.source.find(f"</{name}", start.end())]
        return " ".join(html.unescape(re.sub(r"<[^>]*>", "", inner)).split())


def read_page(url: str, status: int, source: str) -> Page:
    """Find the kind and the forms of the page `source`, which came from `url`."""
    kind, select = "", ""
    forms: list[Form] = []
    form = None
    for markup in _TAG.findall(source):
        tag, attributes = _parse_tag(markup)
        if tag == "body":
            kind = attributes.get("data-page", "")
        elif tag == "form":
            form = Form(urljoin(url, attributes.get("action", "")))
            forms.append(form)
        elif tag == "/form":
            form = None
        elif tag == "select":
            select = attributes.get("name", "")
        elif form is not None and tag == "option" and attributes.get("value"):
            form.choices.setdefault(select, []).append(attributes["value"])
        elif form is not None and "name" in attributes:
            _add_control(form, attributes)
    return Page(url, status, source, kind, forms)


def _add_control(form: Form, attributes: dict[str, str]) -> None:
    name, value = attributes["name"], attributes.get("value", "")
    control = attributes.get("type")
    if control in ("radio", "checkbox"):
        form.choices.setdefault(name, []).append(value or "on")
        if "checked" in attributes:
            form.preset[name] = value or "on"
    elif control != "submit":
        form.preset[name] = value


class _TagParser(HTMLParser):
    found: tuple[str, dict[str, str]] = ("", {})

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.found = tag, {name: value or "" for name, value in attrs}

    def handle_endtag(self, tag: str) -> None:
        if not self.found[0]:
            self.found = f"/{tag}", {}


@lru_cache(maxsize=4096)
def _parse_tag(markup: str) -> tuple[str, dict[str, str]]:
    parser = _TagParser()
    parser.feed(markup)
    return parser.found
