"""Turn the templates, the shipped ones or a study's own, into pages."""

import base64
import hashlib
import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ftfy import guess_bytes
from jinja2 import DictLoader, Environment, StrictUndefined, TemplateError, TemplateSyntaxError
from markupsafe import Markup

from crowdval.errors import CrowdvalError
from crowdval.resources import data_folder
from crowdval.study import Item, Study
from crowdval.study.settings import DECLINED

COMPLETION_URL = "https://app.prolific.com/submissions/complete?cc="
MAX_COMMENT_CHARACTERS = 5_000
OVERRIDES_FOLDER = "templates"
_LONG_ITEM_CHARACTERS = 60


class Visit(NamedTuple):
    """What every page knows of its reader.

    Attributes:
        preview: Whether this is a trial that counts for nothing.
        action: Where the page's form posts.
        withdraw: The address for leaving the study; empty where that is not offered.
    """

    preview: bool = False
    action: str = ""
    withdraw: str = ""


def read_overrides(folder: Path) -> dict[str, str]:
    """Read a study's ``templates/`` folder. Each file replaces the shipped one of its name."""
    shipped = _read_templates(data_folder("survey_templates"))
    overrides = _read_templates(folder / OVERRIDES_FOLDER)
    for name in sorted(overrides.keys() - shipped.keys()):
        if not name.startswith("_"):
            raise CrowdvalError(
                f"{OVERRIDES_FOLDER}/{name} replaces no template; name it one of "
                f"{', '.join(sorted(shipped))}, or start its name with _ if another includes it."
            )
    return overrides


class Renderer:
    """The pages of one study. No template is ever given an item's group or scores."""

    def __init__(self, study: Study, simulated: bool, overrides: Mapping[str, str]) -> None:
        self._study = study
        shipped = _read_templates(data_folder("survey_templates"))
        defaults = {f"default/{name}": text for name, text in shipped.items()}
        self._names = [*shipped, *overrides]
        self._jinja = Environment(
            loader=DictLoader({**shipped, **defaults, **overrides}),
            autoescape=True,
            undefined=StrictUndefined,
            auto_reload=False,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._jinja.filters["paragraphs"] = _paragraphs
        self._jinja.globals = {"settings": study.settings, "simulated": simulated}
        self._blank_questions = lru_cache(maxsize=256)(self._questions)
        self._style = ""

    @property
    def style(self) -> str:
        """The style sheet, which is written into each page to save a request."""
        if not self._style:
            text = self._jinja.get_template("survey.css").render()
            self._style = Markup(" ".join(re.sub(r"/\*.*?\*/", "", text, flags=re.S).split()))
        return self._style

    @property
    def style_hash(self) -> str:
        """The style sheet's source expression for a Content-Security-Policy."""
        return f"'sha256-{base64.b64encode(hashlib.sha256(self.style.encode()).digest()).decode()}'"

    def page(self, name: str, visit: Visit, **values: object) -> str:
        """Render ``name.html``."""
        template = self._jinja.get_template(f"{name}.html")
        return template.render(values, visit=visit, style=self.style)

    def consent(self, visit: Visit, unanswered: bool = False) -> str:
        """Render the consent form."""
        return self.page("consent", visit, unanswered=unanswered)

    def demographics(
        self, visit: Visit, given: Mapping[str, str], missing: Collection[str] = ()
    ) -> str:
        """Render the questions about the rater, with the answers ``given`` so far."""
        return self.page("demographics", visit, given=given, missing=missing, declined=DECLINED)

    def item(
        self,
        visit: Visit,
        content: Item | int,
        number: int,
        total: int,
        given: Mapping[str, str] | None = None,
        missing: Collection[str] = (),
    ) -> str:
        """Render page ``number`` of ``total``: an item, or a check that asks for a scale point."""
        if isinstance(content, Item):
            text, theme, check = content.shown, content.theme.replace("_", " "), None
        else:
            text, theme, check = "Attention check", "", content
        questions = (
            self._questions(theme, check, given, missing)
            if missing
            else self._blank_questions(theme, check)
        )
        return self.page(
            "item",
            visit,
            text=text,
            theme=theme,
            is_long=len(text) > _LONG_ITEM_CHARACTERS,
            is_check=check is not None,
            number=number,
            total=total,
            questions=questions,
            missing=missing,
        )

    def debrief(self, visit: Visit, comment: str = "") -> str:
        """Render the debrief and the comment box."""
        return self.page("debrief", visit, comment=comment, limit=MAX_COMMENT_CHARACTERS)

    def exit(self, visit: Visit, kind: str) -> str:
        """Render a last page. ``kind`` is a key of the study's ``[codes]``."""
        code = getattr(self._study.settings.codes, kind)
        return self.page("exit", visit, kind=kind, code=code, link=COMPLETION_URL + code)

    def retry(self, visit: Visit, fields: list[tuple[str, str]] | None) -> str:
        """Render a page that repeats a request: a post of ``fields``, or a get if None."""
        return self.page("retry", visit, fields=fields)

    def error(self, heading: str, message: str) -> str:
        """Render a page that explains why a request was turned down."""
        return self.page("error", Visit(), heading=heading, message=message)

    def try_every_page(self) -> None:
        """Raise now, in one line, what a faulty template would raise before a paid rater."""
        visit, settings = Visit(False, "/", "/"), self._study.settings
        try:
            for name in self._names:
                self._jinja.get_template(name)
            self.consent(visit)
            self.demographics(visit, {})
            self.item(visit, self._study.items[0], 1, 2)
            self.item(visit, 1, 2, 2, {}, [settings.questions[0].name])
            self.debrief(visit)
            self.page("withdraw", visit, back="/")
            for kind in settings.codes.model_dump():
                self.exit(visit, kind)
            self.retry(visit, [])
            self.error("", "")
        except TemplateSyntaxError as error:
            raise CrowdvalError(
                f"{OVERRIDES_FOLDER}/{error.name} line {error.lineno}: {error.message}"
            ) from error
        except (TemplateError, RecursionError, TypeError) as error:
            raise CrowdvalError(
                f"A template in {OVERRIDES_FOLDER}/ fails ({type(error).__name__}: {error}); mend "
                'or remove it. To build on a shipped one, write {% extends "default/NAME" %}.'
            ) from error

    def _questions(
        self,
        theme: str,
        check: int | None,
        given: Mapping[str, str] | None = None,
        missing: Collection[str] = (),
    ) -> Markup:
        template = self._jinja.get_template("questions.html")
        return Markup(template.render(theme=theme, check=check, given=given or {}, missing=missing))


def _read_templates(folder: Path) -> dict[str, str]:
    paths = (path for path in folder.glob("[!.]*") if path.suffix in (".html", ".css"))
    return {path.name: guess_bytes(path.read_bytes())[0].removeprefix("\ufeff") for path in paths}


@lru_cache(maxsize=16)
def _paragraphs(text: str) -> Markup:
    """Mark up plain text: an empty line ends a paragraph, and a line with "# " is a heading."""
    spaced = re.sub(r"(?m)^[ \t]*(# .*)$", r"\n\1\n", text)
    blocks = (block.strip() for block in re.split(r"\n\s*\n", spaced))
    return Markup("\n").join(
        Markup("<h2>{}</h2>").format(block[2:])
        if block.startswith("# ")
        else Markup("<p>{}</p>").format(block)
        for block in blocks
        if block
    )
