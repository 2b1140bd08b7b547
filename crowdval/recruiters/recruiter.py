"""What the survey and the commands need of a recruiter."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from crowdval.recruiters.pay import Pay
from crowdval.store.enrollment import Decision, Visitor
from crowdval.store.keys import Keys, study_keys
from crowdval.store.records import Rater
from crowdval.study import Study
from crowdval.study.language import Language
from crowdval.study.settings import RecruiterSettings
from crowdval.vocabulary import Exit

US_ENGLISH = Language()

_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.@+-]{0,99}")
_NOT_IDS = {"null", "none", "undefined"}


class TurnedAway(Exception):
    """A link that admits nobody. The heading and the message are written for its visitor."""

    def __init__(self, heading: str, message: str, status: int) -> None:
        super().__init__(message)
        self.heading, self.message, self.status = heading, message, status


@dataclass(frozen=True)
class Farewell:
    """What a last page offers: a code, and an address to go on to. Either may be empty."""

    code: str
    link: str


@dataclass(frozen=True)
class RecruitingTerms:
    """What the protocol says of recruiting.

    Attributes:
        participants: Points for the section on participants, each under its label.
        stored_ids: What is stored that the recruiter knows a person by.
        data_notes: Sentences on the recruiter's own data, and on withdrawing there.
        exclusions: Clauses that go on from "A rater's ratings are not used if they".
    """

    participants: Mapping[str, str]
    stored_ids: str
    data_notes: Sequence[str]
    exclusions: Sequence[str]


class Recruiter(ABC):
    """One study's recruiter. It is shared among the server's threads."""

    settings_model: ClassVar[type[RecruiterSettings]]
    id_name: ClassVar[str]
    """What participants call their id."""
    asks_to_return: ClassVar[bool] = False
    """Whether its site asks those who decline or withdraw to return their submission."""
    has_records: ClassVar[bool] = False
    """Whether it keeps records of its own, against which raters must be checked."""
    how_to_check: ClassVar[str] = ""
    """The command that checks them, as a sentence without its full stop."""

    def __init__(self, study: Study, keys: Keys | None = None) -> None:
        self.study = study
        self._keys = keys

    @cached_property
    def keys(self) -> Keys:
        """The study's secret, from which links and codes that cannot be guessed are derived."""
        return self._keys or study_keys(self.study.folder)

    @property
    def title(self) -> str:
        """The recruiter's name in a sentence for the researcher."""
        return self.settings_model.title_of_recruiter

    @property
    def site_name(self) -> str:
        """The site that participants come from, as their pages name it; empty for none."""
        return self.title

    @classmethod
    @abstractmethod
    def default_settings(cls, language: Language = US_ENGLISH, political: bool = True) -> str:
        """Write the recruiter's tables of a new ``study.toml``, on politics or not."""

    @classmethod
    def least_reservation_minutes(cls, settings: RecruiterSettings) -> float:
        """How long an idle rater's items are held, however short ``reservation_minutes`` is."""
        return 0

    @abstractmethod
    def entry_links(self) -> dict[str, str]:
        """Give the ends of the addresses to hand out, from their ``?``, by who gets each."""

    @abstractmethod
    def link_for(self, visitor: Visitor) -> dict[str, str]:
        """Give the parameters of the link that would bring a visitor."""

    @abstractmethod
    def identify(self, parameters: Mapping[str, str]) -> Visitor:
        """Read who arrived from a link's parameters, or raise `TurnedAway`."""

    def is_preview(self, visitor: Visitor) -> bool:
        """Say whether a newcomer is the researcher, trying the link from the recruiter's site."""
        return False

    def verify(
        self, parameters: Mapping[str, str], visitor: Visitor, earlier: Decision | None
    ) -> bool:
        """Say whether the link is proven genuine, or raise `TurnedAway` if it is known not to be.

        `earlier` is the visitor's stored answer on consent, if there is one.
        """
        return False

    @property
    def several_sittings(self) -> bool:
        """Whether participants are told that they may stop, and open their link again later."""
        return False

    @abstractmethod
    def farewell(self, way_out: Exit, visitor_id: str | None) -> Farewell:
        """Say where someone leaves to. The id is None in a preview, or if it is not stored."""

    def code_for(self, way_out: Exit, visitor_id: str) -> str:
        """Give the code with which someone may claim their pay."""
        return self.farewell(way_out, visitor_id).code

    def name_of(self, visitor_id: str) -> str:
        """Give the name by which the researcher knows a participant, if there is one."""
        return ""

    def id_of(self, name: str) -> str:
        """Give the id of a participant whom the researcher names. Any other text is unchanged."""
        return name

    @property
    @abstractmethod
    def pay(self) -> Pay:
        """What participants earn."""

    def screen_out_cost(self, minutes: float) -> float:
        """What each place sets aside for people whose group is full, in cents, with the fee."""
        return 0.0

    @abstractmethod
    def terms(self) -> RecruitingTerms:
        """Describe the recruiting for the protocol."""

    def design_notes(self) -> list[str]:
        """Say why this recruiter cannot bring the people that the study's target takes."""
        return []

    def alerts(self, raters: Sequence[Rater]) -> list[str]:
        """Say what has halted the recruiting, as far as these participants show it."""
        return []

    def last_sync(self) -> datetime | None:
        """When the participants were last compared with the recruiter's records."""
        return None

    def cautions(self, raters: Sequence[Rater]) -> list[str]:
        """Say what a reader of the results must know about who was counted."""
        return []

    def files_with_ids(self) -> list[Path]:
        """List the files that crowdval wrote in the study folder with participants' ids."""
        return []


def clean_id(given: str, parameters: Collection[str]) -> str | None:
    """Return an id, or None for a blank or an unfilled placeholder that many could share.

    Args:
        given: The value in a link.
        parameters: The names of the link's parameters, which stand there if nothing was filled in.
    """
    given = given.strip()
    is_placeholder = given.lower() in {*_NOT_IDS, *map(str.lower, parameters)}
    return given if _ID.fullmatch(given) and not is_placeholder else None
