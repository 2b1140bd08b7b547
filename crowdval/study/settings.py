"""``study.toml``: what is asked, of whom, and how it will be analyzed."""

import hashlib
import re
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable
from typing import Annotated, ClassVar, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, field_validator, model_validator

from crowdval.errors import CrowdvalError
from crowdval.study.items import COLUMNS, MAX_ITEMS, VERSION_1_COLUMNS
from crowdval.study.language import ENGLISH, standard_tag
from crowdval.study.section import Section
from crowdval.vocabulary import DECLINED, check_balance, settle_balance

PLAIN_CHARACTERS = "23456789BCDFGHJKLMNPQRSTVWXZ"
"""For codes and pseudonyms: no look-alikes to mistype, and no vowels to spell a word with."""

# The survey's own form fields, and the columns that stand beside demographics in an export.
_RESERVED_NAMES = frozenset(
    {"all", "checks", "checks_failed", "comment", "consent", "exclusion", "flags", "item_order"}
    | {"page", "participant", "prolific_id", "rater_group", "rater_group_answer", "seconds"}
    | {"simulated", "skip", "skipped", "started_at", "status", "consent_version"}
    | {"about_revised", "gold_accuracy", "gold_pages", "link_id", "pages_revised"}
)


def _check_name(name: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name):
        raise ValueError("must be up to 40 lowercase letters, digits or _, starting with a letter")
    if name in _RESERVED_NAMES:
        raise ValueError("is a name that crowdval uses itself; choose another")
    return name


def _check_answers(answers: dict[str, str]) -> dict[str, str]:
    if "" in answers or DECLINED in answers:
        raise ValueError(f'cannot have an empty key, or "{DECLINED}", which is always offered')
    return answers


def refuse_repeats(what: str, values: Iterable[str]) -> None:
    """Raise, for a validator, if a value comes twice."""
    for value, count in Counter(values).items():
        if count > 1:
            raise ValueError(f'{what} "{value}" is used twice; give each its own')


FieldName = Annotated[str, AfterValidator(_check_name)]
Text = Annotated[str, Field(min_length=1)]
_Answers = Annotated[dict[str, Text], AfterValidator(_check_answers)]


class Demographic(Section):
    """A question about the rater, who may always decline it."""

    name: FieldName
    prompt: Text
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
        refuse_repeats("the answer", map(str.casefold, [*self.groups, *self.others]))
        refuse_repeats("the label", self.answers.values())
        return self

    @property
    def answers(self) -> dict[str, str]:
        """The label of each answer that is offered, in order."""
        return self.groups | self.others


class Consent(Section):
    """The consent page."""

    text: Text

    @property
    def version(self) -> str:
        """A short hash of the text, stored with each consent."""
        return hashlib.sha256(self.text.encode()).hexdigest()[:12]


class AnalysisPlan(Section):
    """Choices fixed before the ratings come in."""

    margin: float = Field(default=0.2, gt=0, lt=1)
    balance: str = "equal"
    failed_checks_to_exclude: int = Field(default=2, ge=1)
    min_gold_accuracy: float = Field(default=0, ge=0, le=1)


class Settings(Section):
    """The keys of ``study.toml`` that every study has. Its task and its recruiter add more."""

    format_version: int = Field(default=1, ge=1)
    task: str = "likert"
    recruiter: str = "prolific"
    language: Annotated[str, AfterValidator(standard_tag)] = ENGLISH
    title: Text
    public_url: str = ""
    items_per_participant: int = Field(default=30, ge=1, le=MAX_ITEMS)
    ratings_per_group: int = Field(default=30, ge=1)
    attention_checks: int = Field(default=2, ge=0, le=20)
    reservation_minutes: float = Field(default=5, gt=0)
    speeding_seconds: float = Field(default=1.5, ge=0)
    redirect_at_end: bool = False
    instructions: str = ""
    debrief: Text
    consent: Consent
    rater_group: RaterGroups = RaterGroups()
    demographics: tuple[Demographic, ...] = ()
    analysis: AnalysisPlan = AnalysisPlan()

    @field_validator("format_version")
    @classmethod
    def _is_not_newer(cls, version: int) -> int:
        if version > 2:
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
        refuse_repeats("demographics: the name", (asked.name for asked in self.demographics))
        balance, groups = self.analysis.balance, list(self.rater_group.groups)
        try:
            # The first rating fixes the plan, so an unusable balance must not get that far.
            settle_balance(check_balance(balance), groups)
        except CrowdvalError as error:
            example = ",".join(f"{group}={1 / len(groups):.2f}" for group in groups)
            raise ValueError(
                f"analysis.balance is {balance[:60]!r}, but it must be equal, none, downsample or "
                "shares for all of rater_group.groups" + (example and f', such as "{example}"')
            ) from error
        return self

    @property
    def item_columns(self) -> tuple[str, ...]:
        """The columns of ``items.csv`` that are read. Version 1 had no task but Likert."""
        is_version_1 = self.format_version == 1 and self.task == "likert"
        return VERSION_1_COLUMNS if is_version_1 else COLUMNS

    @property
    def path_prefix(self) -> str:
        """The path of the public address, such as ``/words``; empty at the root of a site."""
        return urlsplit(self.public_url).path


class TaskSettings(Section):
    """The keys of ``study.toml`` that belong to a task. The first real answer fixes them all."""

    items_per_page: ClassVar[int] = 1

    @abstractmethod
    def for_plan(self) -> dict[str, object]:
        """What the protocol's hash covers, as JSON values. A released hash must not change."""


class RecruiterSettings(Section):
    """The keys of ``study.toml`` that belong to a recruiter. They may change during a study."""

    title_of_recruiter: ClassVar[str]
    """The recruiter's name in a sentence."""

    def public_texts(self) -> list[str]:
        """The texts among these settings that participants read."""
        return []

    def for_server(self) -> dict[str, object]:
        """Those that the server acts on, so that a change to them needs a restart."""
        return self.model_dump(mode="json")

    def for_rehearsal(self) -> Self:
        """The same, without anything that would keep simulated raters out."""
        return self
