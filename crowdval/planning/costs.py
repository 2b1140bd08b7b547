"""What a plan's participants cost, and what a pilot says of their time."""

import math
from dataclasses import dataclass

import pandas as pd

from crowdval.analysis.dataset import Dataset
from crowdval.assembly.dataset import planned_options, read_study_data
from crowdval.errors import CrowdvalError
from crowdval.recruiters import recruiter_of
from crowdval.recruiters.pay import Pay
from crowdval.store.instrument import has_ratings
from crowdval.study import Study
from crowdval.vocabulary import Status


@dataclass(frozen=True)
class Pilot:
    """What was taken from a pilot. A rehearsal's ratings are `simulated`, and give no time."""

    raters: int
    simulated: bool
    minutes: float | None

    @property
    def source(self) -> str:
        """The opening of a sentence on what it showed."""
        return f"From the pilot's {self.raters:,} {'SIMULATED ' if self.simulated else ''}raters"


def read_pilot(pilot: Study, study: Study) -> tuple[Pilot, Dataset]:
    """Read the pilot's real ratings or, if it has none, those of its rehearsal."""
    if pilot.settings.task != study.settings.task:
        raise CrowdvalError(f"The pilot {pilot.folder} had another task; name one like this study.")
    simulated = not has_ratings(pilot.folder)
    if simulated and not has_ratings(pilot.folder, simulated=True):
        raise CrowdvalError(
            f"The pilot {pilot.folder} has no ratings; collect some, or plan without --pilot."
        )
    dataset = read_study_data(pilot, simulated, planned_options(pilot))
    people = dataset.participants
    seconds = pd.to_numeric(people["seconds"]).median()
    # The pilot's time is scaled to this study's pages, so that a short pilot cannot underpay.
    longer = max(study.pages_each / pilot.pages_each, 1.0)
    minutes = None if simulated or pd.isna(seconds) else float(seconds) / 60 * longer
    return Pilot(int((people["status"] == Status.COMPLETE).sum()), simulated, minutes), dataset


@dataclass(frozen=True)
class Prices:
    """The pay for a study's time. `screen_out` is set aside for each participant, in cents."""

    pay: Pay
    minutes: int
    screen_out: float

    @classmethod
    def of(cls, study: Study, pilot: Pilot | None, budget: float | None) -> "Prices":
        """Price a study at its pilot's time, or else at its own."""
        recruiter = recruiter_of(study)
        if budget and not recruiter.pay.hourly_pay:
            raise CrowdvalError(
                "hourly_pay in study.toml is 0, so a budget limits nothing; leave out --budget."
            )
        minutes = recruiter.pay.expected_minutes(study)
        if pilot and pilot.minutes:
            minutes = math.ceil(pilot.minutes)
        return cls(recruiter.pay, minutes, recruiter.screen_out_cost(minutes))

    def cost(self, participants: int, has_quotas: bool = True) -> float:
        """Give rewards, screen-outs and fees, in the account's currency (not in cents)."""
        set_aside = round(participants * self.screen_out) if has_quotas else 0
        return (self.pay.cost(participants, self.minutes) + set_aside) / 100

    @property
    def notes(self) -> list[str]:
        if not self.screen_out:
            return []
        return [
            f"With close_when_full, the cost includes {self.pay.money(self.screen_out)} a "
            "participant for paid screen-outs."
        ]
