"""How a study is offered on Prolific: the ``[prolific]`` table of ``study.toml``."""

from pydantic import Field

from crowdval.study.section import Section


class Recruiting(Section):
    """The study's length and pay."""

    minutes: float | None = Field(None, gt=0)
    hourly_pay: float = Field(12.0, gt=0)
