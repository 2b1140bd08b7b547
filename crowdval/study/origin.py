"""``items.json``: which model and options made a study's items."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, JsonValue, ValidationError

from crowdval.errors import CrowdvalError
from crowdval.tables import write_atomically

ORIGIN_FILE = "items.json"

Unit = Literal["sentence", "passage", "document"]


class SampleRecord(BaseModel, frozen=True):
    """How a corpus was sampled, and what the columns of ``predictions.csv`` are.

    Attributes:
        corpus: Its name.
        unit: What a row of ``predictions.csv`` is.
        units: How many rows it has.
        documents: How many documents those come from.
        size: How many units were drawn.
        models: The columns that hold predictions. The first one made the strata.
        crowdval_column: The one among them that a crowdval model filled, unit by unit. Its
            numbers are log-odds, which are on no raters' scale.
        inherited: Whether the other models' predictions are of whole documents, and are repeated
            for each of a document's several units.
        blinded: Whether names and party tags were masked.
    """

    corpus: str
    unit: Unit
    units: int
    documents: int
    size: int
    models: tuple[str, ...]
    crowdval_column: str | None = None
    inherited: bool = False
    blinded: bool = True


class Origin(BaseModel, frozen=True):
    """How the items were made.

    Attributes:
        model: ``builtin`` or a model folder; None if no model was used.
        fingerprint: That model's fingerprint.
        options: The options of `build-items`.
        sample: The draw, if the items are a sample of a corpus.
    """

    format_version: Literal[1] = 1
    model: str | None
    fingerprint: str | None
    options: dict[str, JsonValue]
    sample: SampleRecord | None = None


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
    record = origin.model_dump_json(indent=2, exclude=None if origin.sample else {"sample"})
    write_atomically(folder / ORIGIN_FILE, f"{record}\n".encode())
