"""``items.json``: which model and options made a study's items."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, JsonValue, ValidationError

from crowdval.errors import CrowdvalError
from crowdval.tables import write_atomically

ORIGIN_FILE = "items.json"


class Origin(BaseModel, frozen=True):
    """How the items were made.

    Attributes:
        model: ``builtin`` or a model folder; None if no model was used.
        fingerprint: That model's fingerprint.
        options: The options of `build-items`.
    """

    format_version: Literal[1] = 1
    model: str | None
    fingerprint: str | None
    options: dict[str, JsonValue]


def read_origin(folder: Path) -> Origin | None:
    """Return the record of a study's items, or None if they were written by hand."""
    path = folder / ORIGIN_FILE
    if not path.is_file():
        return None
    try:
        return Origin.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise CrowdvalError(
            f"{path} is damaged or comes from a newer crowdval; restore it, or upgrade."
        ) from error


def write_origin(folder: Path, origin: Origin) -> None:
    """Record how a study's items were made."""
    write_atomically(folder / ORIGIN_FILE, f"{origin.model_dump_json(indent=2)}\n".encode())
