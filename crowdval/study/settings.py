"""``study.toml``: what is asked, of whom, and how it will be analyzed."""

import hashlib
import re
import secrets
from collections import Counter
from collections.abc import Collection, Iterable
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, field_validator, model_validator

from crowdval.study.recruiting import Recruiting
from crowdval.study.section import Section
from crowdval.study.settings_file import read_toml
from crowdval.tables import write_atomically

DECLINED = "declined"
"""The answer "Prefer not to say", which every question about the rater offers."""
PLAIN_CHARACTERS = "23456789BCDFGHJKLMNPQRSTVWXZ"
"""For codes and pseudonyms: no look-alikes to mistype, and no vowels to spell a word with."""

# The survey's own form fields, and the columns that stand beside demographics in an export.
_RESERVED_NAMES = frozenset(
    {"all", "checks", "checks_failed", "comment", "consent", "exclusion", "flags", "item_order"}
    | {"page", "participant", "prolific_id", "rater_group", "rater_group_answer", "seconds"}
    | {"simulated", "skip", "skipped", "started_at", "status", "consent_version"}
)


def _check_name(name: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name):
        raise ValueError("must be up to 40 lowercase letters, digits or _, starting with a letter")
    if name in _RESERVED_NAMES:
        raise ValueError("is a name that crowdval uses itself; choose another")
    return name


def _check_code(code: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", code):
        raise ValueError("must be 1 to 64 letters, digits, - or _")
    return code


def _check_answers(answers: dict[str, str]) -> dict[str, str]:
    if "" in answers or DECLINED in answers:
        raise ValueError(f'cannot have an empty key, or "{DECLINED}", which is always offered')
    return answers


def _refuse_repeats(what: str, values: Iterable[str]) -> None:
    for value, count in Counter(values).items():
        if count > 1:
            raise ValueError(f'{what} "{value}" is used twice; give each its own')


def _check_balance(balance: str, groups: Collection[str]) -> None:
    """The first rating fixes the plan, so a balance that cannot be used must not get that far."""
    if balance in ("equal", "none", "downsample"):
        return
    parts = [re.fullmatch(r"(.+)=\s*(\d*\.?\d+)\s*%?", part.strip()) for part in balance.split(",")]
    shares = {part[1].strip().casefold(): float(part[2]) for part in parts if part}
    is_whole = len(shares) == len(parts) and shares.keys() == set(map(str.casefold, groups))
    if not (is_whole and any(shares.values())):
        example = ",".join(f"{group}={1 / len(groups):.2f}" for group in groups)
        raise ValueError(
            f"analysis.balance is {balance[:60]!r}, but it must be equal, none, downsample or "
            "shares for all of rater_group.groups" + (example and f', such as "{example}"')
        )


_Name = Annotated[str, AfterValidator(_check_name)]
_Code = Annotated[str, AfterValidator(_check_code)]
_Text = Annotated[str, Field(min_length=1)]
_Answers = Annotated[dict[str, _Text], AfterValidator(_check_answers)]


class Question(Section):
    """A Likert question asked of every item, answered from 1 to the number of labels."""

    name: _Name
    prompt: _Text
    labels: tuple[str, ...] = Field(min_length=2, max_length=11)
    bipolar: bool = False
    dont_know: bool = False

    @field_validator("prompt")
    @classmethod
    def _has_no_unknown_blank(cls, prompt: str) -> str:
        if unknown := re.search(r"\{\w+\}", prompt.replace("{theme}", "")):
            raise ValueError(f"has {unknown[0]}, which nothing fills in; only {{theme}} is")
        return prompt

    @field_validator("labels")
    @classmethod
    def _ends_are_labeled(cls, labels: tuple[str, ...]) -> tuple[str, ...]:
        if not (labels[0] and labels[-1]):
            raise ValueError("must have a first and a last label that are not empty")
        return labels

    @property
    def points(self) -> int:
        """The length of the scale."""
        return len(self.labels)


class Demographic(Section):
    """A question about the rater, who may always decline it."""

    name: _Name
    prompt: _Text
    choices: _Answers = Field(min_length=1)

    @field_validator("choices", mode="before")
    @classmethod
    def _accept_a_list(cls, choices: object) -> object:
        return {str(c): str(c) for c in choices} if isinstance(choices, list) else choices


class RaterGroups(Section):
    """The question whose answers define the groups that ratings are balanced over.

    People who give one of the ``others``, or decline, belong to no group. With no ``groups`` the
    question is not asked.
    """

    prompt: str = ""
    groups: _Answers = Field(default_factory=dict)
    others: _Answers = Field(default_factory=dict)
    close_when_full: bool = False

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if bool(self.prompt) != bool(self.groups):
            raise ValueError("needs both prompt and groups; for no groups, delete the table")
        _refuse_repeats("the answer", map(str.casefold, [*self.groups, *self.others]))
        _refuse_repeats("the label", self.answers.values())
        return self

    @property
    def answers(self) -> dict[str, str]:
        """The label of each answer that is offered, in order."""
        return self.groups | self.others


class Consent(Section):
    """The consent page."""

    text: _Text

    @property
    def version(self) -> str:
        """A short hash of the text, stored with each consent."""
        return hashlib.sha256(self.text.encode()).hexdigest()[:12]


class Codes(Section):
    """Prolific's completion code for each way out of the survey."""

    completed: _Code
    no_consent: _Code
    withdrawn: _Code
    group_full: _Code

    @model_validator(mode="after")
    def _are_distinct(self) -> Self:
        _refuse_repeats("the code", self.model_dump().values())
        return self


class AnalysisPlan(Section):
    """Choices fixed before the ratings come in."""

    margin: float = Field(default=0.2, gt=0, lt=1)
    balance: str = "equal"
    failed_checks_to_exclude: int = Field(default=2, ge=1)


class Settings(Section):
    """All of ``study.toml``."""

    format_version: int = Field(default=1, ge=1)
    title: _Text
    public_url: str = ""
    items_per_participant: int = Field(default=30, ge=1, le=1000)
    ratings_per_group: int = Field(default=30, ge=1)
    attention_checks: int = Field(default=2, ge=0, le=20)
    reservation_minutes: float = Field(default=5, gt=0)
    speeding_seconds: float = Field(default=1.5, ge=0)
    redirect_at_end: bool = False
    instructions: str = ""
    debrief: _Text
    consent: Consent
    rater_group: RaterGroups = RaterGroups()
    demographics: tuple[Demographic, ...] = ()
    questions: tuple[Question, ...] = Field(min_length=1)
    codes: Codes
    analysis: AnalysisPlan = AnalysisPlan()
    prolific: Recruiting = Recruiting()

    @field_validator("format_version")
    @classmethod
    def _is_not_newer(cls, version: int) -> int:
        if version > 1:
            raise ValueError("is newer than this crowdval reads; upgrade crowdval")
        return version

    @field_validator("public_url")
    @classmethod
    def _is_a_base_url(cls, url: str) -> str:
        address = r"https?://([\w.-]+|\[[0-9a-f:]+\])(:\d+)?(/[\w.~-]+)*/?"
        if url and not (re.fullmatch(address, url, re.ASCII) and urlsplit(url)):
            raise ValueError('must be an address like "https://survey.example.edu/words"')
        return url.rstrip("/")

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        _refuse_repeats("questions: the name", (question.name for question in self.questions))
        _refuse_repeats("demographics: the name", (asked.name for asked in self.demographics))
        _check_balance(self.analysis.balance, self.rater_group.groups)
        if self.prolific.secure_links and not self.public_url:
            raise ValueError("prolific.secure_links needs public_url, or no link is admitted")
        return self

    @property
    def path_prefix(self) -> str:
        """The path of the public address, such as ``/words``; empty at the root of a site."""
        return urlsplit(self.public_url).path

    @property
    def shortest_scale(self) -> int:
        """The fewest points of any question, and so the highest that a check can ask for."""
        return min(question.points for question in self.questions)

    def placeholders(self) -> list[str]:
        """List the ``[[blanks]]`` that participants would see because nobody has filled them in."""
        texts = [self.title, self.consent.text, self.instructions, self.debrief]
        texts += [self.prolific.description, self.prolific.content_warning]
        return list(dict.fromkeys(re.findall(r"\[\[.*?\]\]", "\n".join(texts), re.DOTALL)))


def read_settings(path: Path) -> Settings:
    """Read and check a ``study.toml``."""
    return read_toml(path, Settings)


def write_default_settings(
    path: Path, ratings_per_group: int, themed: bool = True, sentences: bool = False
) -> None:
    """Write a commented ``study.toml`` with fresh completion codes.

    Args:
        path: Where to write.
        ratings_per_group: The target for each item in each rater group.
        themed: Whether the items have themes. Without them, relevance is not asked.
        sentences: Whether the texts that raters read should speak of statements, not words.
    """
    from jinja2 import Template

    template = files("crowdval.study").joinpath("study.toml.jinja").read_text(encoding="utf-8")
    text = Template(template, trim_blocks=True, keep_trailing_newline=True).render(
        ratings_per_group=ratings_per_group, themed=themed, sentences=sentences, code=_new_code
    )
    write_atomically(path, text.encode())


def _new_code() -> str:
    return "".join(secrets.choice(PLAIN_CHARACTERS) for _ in range(8))
