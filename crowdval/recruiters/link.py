"""Recruit from anywhere: a link that carries each person's id, or personal links for assistants.

Nothing here talks to a recruiting service. Someone who finishes is either sent on to an address
that credits them, or shown a code of their own, which `crowdval export --payments` lists.
"""

import re
import secrets
from collections.abc import Mapping
from functools import cached_property
from typing import Self
from urllib.parse import quote

from pydantic import Field, field_validator, model_validator

from crowdval.recruiters.pay import Pay, local_currency
from crowdval.recruiters.recruiter import (
    US_ENGLISH,
    Farewell,
    Recruiter,
    RecruitingTerms,
    TurnedAway,
    clean_id,
)
from crowdval.store.enrollment import Visitor
from crowdval.study.language import Language, translatable
from crowdval.study.settings import PLAIN_CHARACTERS, RecruiterSettings, Text, refuse_repeats
from crowdval.vocabulary import Exit

_ID_BLANK = "{id}"
_CODE_LENGTH = 10
_MINUTES_IN_A_YEAR = 365 * 24 * 60
_TRY_AGAIN = translatable(
    "Please open the study again with the link that you were given. If you see this page again, "
    "tell the researcher."
)
_DEFAULT_SETTINGS = """\
[link]
# The parameter that holds each person's id: with "id", they arrive at https://.../?id=12345.
id_parameter = "id"
# Where people go once they have finished, to get their credit or pay. {id} stands for their id.
# With "", each sees a code of their own instead, and `crowdval export --payments` lists the codes.
exit_url = ""
# The site that people come from, such as "SONA", if the pages and the protocol should name it.
site_name = ""
# To admit only your own assistants, name them here. `crowdval serve` prints a link for each.
assistants = []
# For `plan` and `protocol`: the pay (0 for course credit or volunteers) and the site's fee.
hourly_pay = 12.0
currency = "USD"
fee_percent = 0
# The time to pay for. Left out, it is estimated; after a pilot, give its median.
# minutes = 8
# Drawn at random, so that no other study is taken for this one and given its database.
study_code = "{study_code}"
"""


def _plain_name(name: str) -> str:
    return " ".join(name.casefold().split())


class LinkTable(Pay):
    """The ``[link]`` table of ``study.toml``."""

    id_parameter: str = "id"
    exit_url: str = ""
    site_name: str = ""
    # Never serialized, so that no name reaches a file that is made from the settings.
    assistants: tuple[Text, ...] = Field((), exclude=True)
    fee_percent: float = Field(0, ge=0, le=100)
    study_code: str = ""

    @property
    def fee(self) -> float:
        return self.fee_percent / 100

    @field_validator("id_parameter")
    @classmethod
    def _is_a_name(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,39}", name):
            raise ValueError('must be the name alone, such as "id" or "participantId"')
        return name

    @field_validator("exit_url")
    @classmethod
    def _is_an_address(cls, url: str) -> str:
        if not url:
            return url
        # The host is spelled out in full, so that no id can choose where its bearer is sent.
        if not re.fullmatch(r"https?://[\w.-]+(:\d+)?([/?][^\s\"<>\\]*)?", url):
            raise ValueError('must be an address like "https://pool.example.edu/credit?code={id}"')
        # What the sites' own pages put where the id belongs. Left in, it would credit nobody.
        blanks = r"(?<==)X{3,}(?=&|$)|%[A-Z]+_[A-Z_]+%|\$?\{.*?\}|[{}]|\[.*?\]"
        for blank in re.finditer(blanks, url):
            if blank[0] != _ID_BLANK:
                raise ValueError(f"has {blank[0]} in it; write {_ID_BLANK} where the id belongs")
        if url.endswith("="):
            raise ValueError(f"ends with =; write {_ID_BLANK} where the id belongs")
        return url

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        refuse_repeats("assistants: the name", map(_plain_name, self.assistants))
        if self.assistants and self.exit_url:
            raise ValueError("has both assistants and exit_url; assistants need no exit_url")
        return self


class LinkSettings(RecruiterSettings):
    """The link recruiter's part of ``study.toml``."""

    title_of_recruiter = "the recruiter"

    link: LinkTable = LinkTable()

    def public_texts(self) -> list[str]:
        return [self.link.site_name]

    def for_server(self) -> dict[str, object]:
        served = self.link.model_dump(include={"id_parameter", "exit_url", "site_name"})
        return served | {"assistants": self.link.assistants}

    def for_rehearsal(self) -> Self:
        return self.model_copy(update={"link": self.link.model_copy(update={"assistants": ()})})


class Link(Recruiter):
    """Participants arrive with one id in their link.

    An assistant's id is derived from their name and a key of the study's. So it cannot be guessed,
    and no table of participants holds the name.
    """

    settings_model = LinkSettings
    id_name = translatable("participant ID")

    @cached_property
    def _table(self) -> LinkTable:
        return LinkSettings.model_validate(self.study.recruiter_settings).link

    @cached_property
    def _assistants(self) -> dict[str, str]:
        """Each assistant's name, by their id."""
        names, derive = self._table.assistants, self.keys.derive_lasting
        return {derive(f"assistant {_plain_name(name)}")[:20]: name for name in names}

    @classmethod
    def default_settings(cls, language: Language = US_ENGLISH, political: bool = True) -> str:
        text = _DEFAULT_SETTINGS.replace("USD", local_currency(language))
        return text.replace("{study_code}", secrets.token_hex(8))

    @classmethod
    def least_reservation_minutes(cls, settings: RecruiterSettings) -> float:
        # An assistant who stops for the day will be back, so their items are given to nobody else.
        return _MINUTES_IN_A_YEAR if LinkSettings.model_validate(settings).link.assistants else 0

    @property
    def site_name(self) -> str:
        return self._table.site_name

    def entry_links(self) -> dict[str, str]:
        start = f"?{self._table.id_parameter}="
        personal = {name: start + own_id for own_id, name in self._assistants.items()}
        return personal or {"Link": f"{start}<their id>"}

    def link_for(self, visitor: Visitor) -> dict[str, str]:
        return {self._table.id_parameter: visitor.id or ""}

    def identify(self, parameters: Mapping[str, str]) -> Visitor:
        wanted = self._table.id_parameter
        given = {name.lower(): value for name, value in parameters.items()}
        visitor_id = clean_id(given.get(wanted.lower(), ""), [wanted, "survey_code"])
        if visitor_id is None:
            raise TurnedAway(translatable("Your ID is missing from this link"), _TRY_AGAIN, 400)
        if not self._assistants:
            return Visitor(visitor_id)
        if visitor_id.lower() not in self._assistants:
            raise TurnedAway(translatable("This link cannot be used"), _TRY_AGAIN, 403)
        # The id is a secret of theirs, so it serves as their session too.
        return Visitor(visitor_id.lower(), session_id=visitor_id.lower())

    @property
    def several_sittings(self) -> bool:
        return bool(self._table.assistants)

    def farewell(self, way_out: Exit, visitor_id: str | None) -> Farewell:
        has_earned = way_out in (Exit.COMPLETED, Exit.GROUP_FULL)
        if visitor_id is None or not has_earned or self._assistants:
            return Farewell(code="", link="")
        if way_out == Exit.COMPLETED and self._table.exit_url:
            address = self._table.exit_url.replace(_ID_BLANK, quote(visitor_id, safe=""))
            return Farewell(code="", link=address)
        return Farewell(code=self.code_for(way_out, visitor_id), link="")

    def code_for(self, way_out: Exit, visitor_id: str) -> str:
        """Only this study can compute it, and no new settings or secret alter it."""
        number = int(self.keys.derive_lasting(f"code {way_out} {visitor_id.lower()}"), 16)
        code = ""
        for _ in range(_CODE_LENGTH):
            number, digit = divmod(number, len(PLAIN_CHARACTERS))
            code += PLAIN_CHARACTERS[digit]
        return code

    def name_of(self, visitor_id: str) -> str:
        return self._assistants.get(visitor_id, "")

    def id_of(self, name: str) -> str:
        ids = {_plain_name(known): own_id for own_id, known in self._assistants.items()}
        return ids.get(_plain_name(name), name)

    @property
    def pay(self) -> Pay:
        return self._table

    def design_notes(self) -> list[str]:
        have, need = len(self._table.assistants), self.study.participants_needed
        if not 0 < have < need:
            return []
        return [
            f"The target in study.toml takes {need:,} raters, but link.assistants names {have}. "
            "Raise items_per_participant, lower ratings_per_group, or delete [rater_group] if "
            "your assistants form no groups."
        ]

    def terms(self) -> RecruitingTerms:
        table, settings = self._table, self.study.settings
        if table.assistants:
            sample = (
                f"The researchers' own assistants, {len(table.assistants)} in all. Each has a "
                "personal link, and may work over several sittings."
            )
            stopping = "Rating ends when every assistant has answered all of their pages."
            notes = [
                "The researchers know which assistant has which participant ID. The names are "
                "kept in the study's settings, and in no table that is shared."
            ]
        else:
            source = f"on {table.site_name}" if table.site_name else "by a link"
            sample = f"{self.study.participants_needed} adults recruited {source}."
            by_group = " from each rater group" if settings.rater_group.groups else ""
            stopping = (
                "Recruiting ends when each item has its target of usable ratings, "
                f"{settings.ratings_per_group}{by_group}. Raters who leave or are excluded are "
                "replaced. Each participant ID takes part once."
            )
            notes = []
        points = {"Sample": sample, "Stopping rule": stopping, "Pay": self._describe_pay()}
        if settings.rater_group.close_when_full:
            points["Full groups"] = (
                "Someone whose rater group is full is turned away before the first item, and is "
                "listed for payment."
            )
        return RecruitingTerms(points, "The participant ID in the link", notes, exclusions=[])

    def _describe_pay(self) -> str:
        table = self._table
        minutes = table.expected_minutes(self.study)
        amount = f"No money is paid. The study takes about {minutes} minutes."
        if table.hourly_pay:
            amount = (
                f"{table.money(table.reward(minutes))} for about {minutes} minutes "
                f"({table.money(table.hourly_pay * 100)} an hour)."
            )
        if table.assistants:
            return amount
        proof = "is sent on to be credited" if table.exit_url else "gets a code of their own"
        return f"{amount} Everyone who finishes {proof}, whether or not their ratings are used."
