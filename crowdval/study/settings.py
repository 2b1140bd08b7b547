"""``study.toml``: what is asked, of whom, and how it will be analyzed."""

import secrets
import string
import tomllib
from importlib.resources import files
from pathlib import Path
from typing import Literal

from ftfy import guess_bytes
from pydantic import Field, ValidationError

from crowdval.errors import CrowdvalError
from crowdval.study.recruiting import Recruiting
from crowdval.study.section import Section
from crowdval.tables import write_atomically


class Question(Section):
    """A Likert question asked of every item, answered from 1 to the number of labels."""

    name: str = Field(pattern=r"^[a-z][a-z0-9_]*$")
    prompt: str
    labels: tuple[str, ...] = Field(min_length=2, max_length=11)
    bipolar: bool = False
    dont_know: bool = False


class Demographic(Section):
    """A question about the rater, who may always decline it."""

    name: str = Field(pattern=r"^[a-z][a-z0-9_]*$")
    prompt: str
    choices: dict[str, str]


class RaterGroups(Section):
    """The question whose answers define the groups that ratings are balanced over."""

    prompt: str
    groups: dict[str, str]
    others: dict[str, str] = {}
    close_when_full: bool = False


class Consent(Section):
    """The consent page."""

    text: str


class Codes(Section):
    """Prolific's completion code for each way out of the survey."""

    completed: str
    no_consent: str
    withdrawn: str
    group_full: str


class AnalysisPlan(Section):
    """Choices fixed before the ratings come in."""

    margin: float = Field(0.2, gt=0, lt=1)
    balance: str = "equal"
    failed_checks_to_exclude: int = Field(2, ge=1)


class Settings(Section):
    """All of ``study.toml``."""

    format_version: Literal[1] = 1
    title: str
    public_url: str = ""
    items_per_participant: int = Field(30, ge=1)
    ratings_per_group: int = Field(30, ge=1)
    attention_checks: int = Field(2, ge=0)
    debrief: str
    consent: Consent
    rater_group: RaterGroups
    demographics: tuple[Demographic, ...] = ()
    questions: tuple[Question, ...] = Field(min_length=1)
    codes: Codes
    analysis: AnalysisPlan = AnalysisPlan()
    prolific: Recruiting = Recruiting()


def read_settings(path: Path) -> Settings:
    """Read and check a ``study.toml``."""
    text = guess_bytes(path.read_bytes())[0].removeprefix("\ufeff")
    try:
        return Settings.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise CrowdvalError(f"{path.name}: {error}.") from error
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        raise CrowdvalError(f"{path.name}: {key}: {first['msg']}.") from error


def write_default_settings(path: Path, ratings_per_group: int, themed: bool = True) -> None:
    """Write a commented ``study.toml`` with fresh completion codes.

    Args:
        path: Where to write.
        ratings_per_group: The target for each item in each rater group.
        themed: Whether the items have themes. Without them, relevance is not asked.
    """
    from jinja2 import Template

    template = files("crowdval.study").joinpath("study.toml.jinja").read_text(encoding="utf-8")
    text = Template(template, trim_blocks=True, keep_trailing_newline=True).render(
        ratings_per_group=ratings_per_group, themed=themed, code=_new_code
    )
    write_atomically(path, text.encode())


def _new_code() -> str:
    return "".join(secrets.choice(string.ascii_uppercase + string.digits) for _ in range(8))
