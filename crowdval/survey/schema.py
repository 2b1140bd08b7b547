"""The survey's tables. Times are seconds since the Unix epoch.

SQLModel does not validate table classes, so every rule that matters is a constraint.
"""

from enum import StrEnum

from sqlalchemy import CheckConstraint, Double, Index, MetaData
from sqlmodel import Field, SQLModel

NO_GROUP = ""
"""The rater group of someone who declined to name one, or was not asked."""

metadata = MetaData()


class Stage(StrEnum):
    """Where a participant is. The first three are pages to fill in, the rest are exits."""

    DEMOGRAPHICS = "demographics"
    RATING = "rating"
    DEBRIEF = "debrief"
    FINISHED = "finished"
    WITHDRAWN = "withdrawn"
    GROUP_FULL = "group_full"


class Outcome(StrEnum):
    """What became of a page."""

    RATED = "rated"
    SKIPPED = "skipped"
    PASSED = "passed"
    FAILED = "failed"


def _one_of(column: str, choices: type[StrEnum]) -> CheckConstraint:
    listed = ", ".join(f"'{choice}'" for choice in choices)
    return CheckConstraint(f"{column} IN ({listed})", name=f"known_{column}")


class _Table(SQLModel):
    # A program that embeds crowdval keeps SQLModel's shared metadata for its own tables.
    metadata = metadata


class Participant(_Table, table=True):
    """Someone who consented."""

    __table_args__ = (
        _one_of("stage", Stage),
        CheckConstraint("position BETWEEN 0 AND page_count", name="position_within_pages"),
        CheckConstraint("NOT (preview AND counted)", name="previews_never_count"),
        CheckConstraint("NOT preview OR prolific_id IS NULL", name="previews_have_no_id"),
        Index("live_reservations", "stage", "counted"),
    )

    id: int | None = Field(default=None, primary_key=True)
    pseudonym: str = Field(unique=True)
    token: str = Field(unique=True)
    """The unguessable part of the participant's address, which stands in for a cookie."""
    preview: bool
    prolific_id: str | None = Field(default=None, unique=True)
    prolific_study_id: str | None = None
    session_id: str | None = None
    prolific_status: str | None = None
    consent_version: str
    stage: str
    rater_group: str = NO_GROUP
    demographics: str = "{}"
    """A JSON object: question name to answer."""
    comment: str = ""
    position: int = 0
    """The page to answer next, from 0."""
    page_count: int = 0
    checks_failed: int = 0
    researcher_exclusion: str | None = None
    """Why the researcher left this participant out of the analysis. It has no bearing on pay."""
    prolific_exclusion: str | None = None
    """The same from Prolific's records, kept apart so that neither undoes the other."""
    counted: bool = False
    """Whether this participant's items are in the tally now."""
    started_at: float = Field(sa_type=Double)
    last_seen_at: float = Field(sa_type=Double)
    """When the latest page was saved."""


class Refusal(_Table, table=True):
    """Someone who did not consent, known only by a keyed hash so that they get the same exit."""

    visitor: str = Field(primary_key=True)
    consent_version: str
    refused_at: float = Field(sa_type=Double)


class StoredItem(_Table, table=True):
    """An item as it was served. Rows are never deleted, so an id never changes its meaning."""

    id: int | None = Field(default=None, primary_key=True)
    theme: str
    item: str
    item_group: str
    display: str


class Page(_Table, table=True):
    """One of a participant's pages: an item, or an attention check and the point it asks for."""

    __table_args__ = (
        _one_of("outcome", Outcome),
        CheckConstraint("(item_id IS NULL) <> (check_answer IS NULL)", name="item_or_check"),
        {"sqlite_with_rowid": False},
    )

    participant_id: int = Field(foreign_key="participant.id", ondelete="CASCADE", primary_key=True)
    position: int = Field(primary_key=True)
    item_id: int | None = Field(default=None, foreign_key="storeditem.id")
    check_answer: int | None = None
    outcome: str | None = None
    seconds: float | None = Field(default=None, sa_type=Double)


class Rating(_Table, table=True):
    """One answer on a scale of ``points`` points. No value means "don't know"."""

    __table_args__ = (
        CheckConstraint("value BETWEEN 1 AND points", name="value_on_scale"),
        {"sqlite_with_rowid": False},
    )

    participant_id: int = Field(foreign_key="participant.id", ondelete="CASCADE", primary_key=True)
    item_id: int = Field(foreign_key="storeditem.id", primary_key=True)
    question: str = Field(primary_key=True)
    value: int | None = None
    points: int


class Tally(_Table, table=True):
    """Usable ratings plus live reservations of an item in a rater group."""

    __table_args__ = (
        CheckConstraint("taken >= 0", name="taken_not_negative"),
        {"sqlite_with_rowid": False},
    )

    rater_group: str = Field(primary_key=True)
    item_id: int = Field(foreign_key="storeditem.id", primary_key=True)
    taken: int


class Note(_Table, table=True):
    """A named fact about the study as a whole, as JSON."""

    name: str = Field(primary_key=True)
    value: str


participants = metadata.tables["participant"]
refusals = metadata.tables["refusal"]
stored_items = metadata.tables["storeditem"]
pages = metadata.tables["page"]
ratings = metadata.tables["rating"]
tallies = metadata.tables["tally"]
notes = metadata.tables["note"]
