"""How a study is offered on Prolific (the ``[prolific]`` table of ``study.toml``), and its cost.

Money is in cents or pence, except ``hourly_pay``. Rates and fees are Prolific's of September 2026.
"""

import math
from statistics import fmean
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from crowdval.study.section import Section

if TYPE_CHECKING:
    from crowdval.study.folder import Study

LINK_QUERY = "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
MINIMUM_HOURLY_CENTS = {"USD": 800, "GBP": 600}
FEES = {"academic": 1 / 3, "company": 0.428}

# A guess on the slow side, since too low an estimate underpays. A pilot gives the true time.
_SECONDS_OUTSIDE_ITEMS = 150
_SECONDS_PER_ANSWER = 4.5
_SECONDS_PER_WORD = 0.3


class Recruiting(Section):
    """The study's length and pay, whom it is offered to, and how arrivals are checked."""

    minutes: float | None = Field(None, gt=0, le=600)
    hourly_pay: float = Field(12.0, gt=0, le=100)
    currency: Literal["USD", "GBP"] = "USD"
    account: Literal["academic", "company"] = "academic"
    description: str = ""
    content_warning: str = "Some of the phrases are politically charged and may offend."
    country: str = "United States"
    screener: str = "political-spectrum-us"
    project: str = ""
    max_participants: int | None = Field(None, ge=1)
    secure_links: bool = False
    workspace_id: str = ""
    keys_url: str = "https://api.prolific.com/.well-known/study/jwks.json"

    @property
    def minimum_hourly_cents(self) -> int:
        """The lowest hourly pay that Prolific allows."""
        return MINIMUM_HOURLY_CENTS[self.currency]

    def reward(self, minutes: float) -> int:
        """One participant's reward. Prolific is told whole minutes, so those are what is paid."""
        return cents_for(math.ceil(minutes), self.hourly_pay * 100)

    def cost(self, participants: int, minutes: float) -> int:
        """All rewards with Prolific's fee, before any VAT on that fee."""
        return round(participants * self.reward(minutes) * (1 + FEES[self.account]))

    def money(self, cents: float) -> str:
        """Write an amount in the account's currency, such as ``$1,234.50``."""
        return write_money(cents, self.currency)


def write_money(cents: float, currency: str) -> str:
    """Write an amount of dollars or pounds, the two currencies that Prolific pays in."""
    return f"{'£' if currency == 'GBP' else '$'}{cents / 100:,.2f}"


def cents_for(minutes: float, hourly_cents: float) -> int:
    """The least whole amount that pays a time at an hourly rate."""
    return math.ceil(round(minutes * hourly_cents / 60, 6))


def expected_minutes(study: "Study") -> int:
    """The time to advertise: ``minutes`` if it is set, else an estimate from the pages."""
    settings = study.settings
    if settings.prolific.minutes:
        return math.ceil(settings.prolific.minutes)
    pages = min(settings.items_per_participant, len(study.items)) + settings.attention_checks
    words = fmean(len(item.shown.split()) for item in study.items)
    seconds = len(settings.questions) * _SECONDS_PER_ANSWER + words * _SECONDS_PER_WORD
    return math.ceil((_SECONDS_OUTSIDE_ITEMS + pages * seconds) / 60)
