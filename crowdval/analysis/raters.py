"""Who rated: their group, and whether their ratings are used."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from crowdval.analysis.inference import Flags, Integers
from crowdval.analysis.labels import encode, one_each
from crowdval.errors import CrowdvalError

UNSTATED = "unstated"
SPECTRUM = ("liberal", "centrist", "conservative")
MAX_RATER_GROUPS = 50
COMPLETE, EXCLUDED = "complete", "excluded"
LEFT_OUT = frozenset(
    {EXCLUDED, "unfinished", "withdrawn", "group_full", "incomplete", "returned", "rejected"}
    | {"timed-out", "timed out", "timed_out", "preview", "spam"}
)

_DECLINED = (
    *(UNSTATED, "declined", "decline", "unknown", "missing", "na", "n/a", "nan", "null", "-99"),
    *("prefer not to say", "prefer not to answer", "rather not say", "no answer"),
)
_SPELLINGS = {name: name for name in SPECTRUM} | dict.fromkeys(_DECLINED, "")
_TOOK_BACK = frozenset({"returned", "consent revoked", "withdrawn"})


def took_back(exclusion: str) -> bool:
    """Say whether one of a rater's reasons bars any use of their data, even as a check.

    Reasons are matched whole, since a researcher may write "returned nonsense".
    """
    return any(reason.strip().casefold() in _TOOK_BACK for reason in exclusion.split(";"))


@dataclass(frozen=True, eq=False)
class Raters:
    """One row of `table` a participant: rater_group, status, reason and flagged.

    Participants with ratings come first, in the order of their codes.
    """

    table: pd.DataFrame

    def __len__(self) -> int:
        return len(self.table)

    @cached_property
    def groups(self) -> tuple[str, ...]:
        """The stated groups, with liberal first and conservative last, and then `unstated`."""
        names = set(self.table["rater_group"]) - {UNSTATED}
        ordered = sorted(names, key=lambda name: (name != SPECTRUM[0], name == SPECTRUM[-1], name))
        return (*ordered, UNSTATED)

    @cached_property
    def group(self) -> Integers:
        return pd.Index(self.groups).get_indexer(pd.Index(self.table["rater_group"]))

    @cached_property
    def used(self) -> Flags:
        return ~self.table["status"].isin(LEFT_OUT).to_numpy(bool)

    @cached_property
    def flagged(self) -> Flags:
        return self.table["flagged"].to_numpy(bool)

    @cached_property
    def restorable(self) -> Flags:
        """Excluded raters whose ratings may be put back to see whether that matters."""
        barred = self.table["reason"].map(took_back).astype(bool)
        return ((self.table["status"] == EXCLUDED) & ~barred).to_numpy(bool)


def read_raters(
    ratings: pd.DataFrame, participants: pd.DataFrame | None
) -> tuple[Raters, Integers]:
    """Describe each rater, and give each rating its rater's code.

    The participants table fills in what the ratings do not say, and adds people without ratings.
    """
    codes, names = encode(ratings, "participant")
    if "" in names:
        raise CrowdvalError("A rating has an empty participant; fill it in or delete the row.")
    table = _describe(ratings, codes, names)
    if participants is not None and len(participants):
        if "participant" not in participants:
            raise CrowdvalError("The participants table has no column 'participant'.")
        listed = _describe(participants, *encode(participants, "participant"))
        everyone = table.index.append(listed.index.difference(table.index))
        table = table.reindex(everyone, fill_value="")
        listed = listed.reindex(everyone, fill_value="")
        table = table.mask(table == "", listed)
        table["status"] = table["status"].mask(listed["status"].isin(LEFT_OUT), listed["status"])
    unplaced = table["rater_group"] == ""
    if {SPECTRUM[0], SPECTRUM[-1]} <= set(table["rater_group"]):  # "Other" is off the spectrum.
        unplaced |= table["rater_group"].str.casefold() == "other"
    table["rater_group"] = table["rater_group"].mask(unplaced, UNSTATED)
    table["status"] = table["status"].replace("", COMPLETE)
    table["flagged"] = table.pop("flags") != ""
    raters = Raters(table.reset_index(drop=True))
    if len(raters.groups) > MAX_RATER_GROUPS + 1:
        raise CrowdvalError(
            f"The ratings have {len(raters.groups) - 1:,} rater groups, over the limit of "
            f"{MAX_RATER_GROUPS}; merge some, or leave out the column rater_group."
        )
    return raters, codes


def _describe(frame: pd.DataFrame, codes: Integers, names: list[str]) -> pd.DataFrame:
    def each(column: str, spellings: dict[str, str] | None = None) -> list[str]:
        return one_each(frame, column, codes, names, "participant", spellings)

    columns = {
        "rater_group": each("rater_group", _SPELLINGS),
        "status": [status.casefold() for status in each("status")],
        "reason": each("exclusion_reason" if "exclusion_reason" in frame else "exclusion"),
        "flags": each("flags"),
    }
    return pd.DataFrame(columns, index=pd.Index(names))
