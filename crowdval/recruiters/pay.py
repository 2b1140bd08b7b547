"""A study's length, pay and cost. Money is in cents or pence, except ``hourly_pay``."""

import math

from babel.core import get_global
from babel.numbers import get_territory_currencies
from pydantic import Field, field_validator

from crowdval.study import Study
from crowdval.study.language import Language
from crowdval.study.section import Section
from crowdval.tasks import task_of

_SECONDS_OUTSIDE_ITEMS = 150
_MOST_SECONDS_A_CHECK = 15  # However long the items are, a check has no text to read.
_SIGNS = {"USD": "$", "GBP": "£", "EUR": "€"}


class Pay(Section):
    """The keys on time and pay that a recruiter's table has."""

    minutes: float | None = Field(None, gt=0, le=60_000)
    hourly_pay: float = Field(12.0, ge=0, le=1_000_000)
    currency: str = "USD"

    @field_validator("currency")
    @classmethod
    def _is_a_code(cls, currency: str) -> str:
        if not (len(currency) == 3 and currency.isalpha()):
            raise ValueError('must be a code of three letters, such as "USD" or "EUR"')
        return currency.upper()

    @property
    def fee(self) -> float:
        """The recruiter's fee, as a share of the rewards."""
        return 0.0

    def expected_minutes(self, study: Study) -> int:
        """The time to advertise: ``minutes`` if it is set, else an estimate from the pages."""
        if self.minutes:
            return math.ceil(self.minutes)
        on_items = study.pages_each * task_of(study).seconds_per_page()
        return math.ceil((seconds_besides_items(study) + on_items) / 60)

    def reward(self, minutes: float) -> int:
        """One participant's reward. Whole minutes are advertised, so those are what is paid."""
        return cents_for(math.ceil(minutes), self.hourly_pay * 100)

    def cost(self, participants: int, minutes: float) -> int:
        """All rewards with the fee, before any VAT on that fee."""
        return round(participants * self.reward(minutes) * (1 + self.fee))

    def describe(self, minutes: float) -> str:
        """Say in a sentence or two what a participant earns, for a plan."""
        if not self.hourly_pay:
            return f"Each participant gives {minutes:g} minutes, and is paid no money."
        return (
            f"Each participant is paid {self.money(self.reward(minutes))} for {minutes:g} minutes. "
            "Excluded raters are paid too, and are not counted here."
        )

    def money(self, cents: float) -> str:
        """Write an amount in the study's currency, such as ``$1,234.50``."""
        return write_money(cents, self.currency)


def seconds_besides_items(study: Study) -> float:
    """Guess the time for consent, the questions about the rater and the attention checks."""
    check = min(task_of(study).seconds_per_page(), _MOST_SECONDS_A_CHECK)
    return _SECONDS_OUTSIDE_ITEMS + study.settings.attention_checks * check


def local_currency(language: Language) -> str:
    """The currency of a study's country, or of the country where its language is most spoken."""
    likely = get_global("likely_subtags").get(language.tag.partition("-")[0], "")
    region = language.tag.rpartition("-")[2]
    if not (region.isupper() or region.isdigit()):
        region = likely.rpartition("_")[2]
    return next(iter(get_territory_currencies(region)), "USD")


def write_money(cents: float, currency: str) -> str:
    """Write an amount with its currency's sign, or else its code."""
    return f"{_SIGNS.get(currency, f'{currency} ')}{cents / 100:,.2f}"


def cents_for(minutes: float, hourly_cents: float) -> int:
    """The least whole amount that pays a time at an hourly rate."""
    return math.ceil(round(minutes * hourly_cents / 60, 6))
