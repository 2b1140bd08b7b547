"""The base of every table in ``study.toml``."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """Unchangeable settings in which an unknown key is an error, since it is likely a slip."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        str_strip_whitespace=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
    )
