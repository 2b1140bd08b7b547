"""Write a study's ratings table."""

from dataclasses import dataclass
from pathlib import Path

from crowdval.errors import CrowdvalError
from crowdval.study import load_study
from crowdval.study.folder import ITEMS_FILE, SETTINGS_FILE
from crowdval.survey.database import database_file
from crowdval.survey.keys import SECRET_FILE
from crowdval.survey.records import RatingRow, open_records
from crowdval.tables import write_table


@dataclass(frozen=True)
class Exported:
    """What was written, and how many raters with ratings were left out."""

    path: Path
    rows: int
    raters: int
    left_out: int


def export(
    study: str | Path = "instance",
    *,
    output: str | Path,
    everyone: bool = False,
    with_prolific_ids: bool = False,
    simulated: bool = False,
) -> Exported:
    """Write one row for each answer. This is safe while the survey is running.

    Args:
        study: The study folder.
        output: The file; its ending names the format, such as ``.csv`` or ``.xlsx``.
        everyone: Add unfinished and excluded raters, with ``exclusion`` and ``flags`` columns.
        with_prolific_ids: Add a ``prolific_id`` column. Such a file must not be published.
        simulated: Write the latest rehearsal instead of the real study.
    """
    loaded, path = load_study(study), Path(output)
    own = [loaded.folder / name for name in (ITEMS_FILE, SETTINGS_FILE, SECRET_FILE)]
    own += [database_file(loaded.folder, rehearsal) for rehearsal in (False, True)]
    if path.resolve() in (file.resolve() for file in own):
        raise CrowdvalError(f"{path} is part of the study; export to another file.")
    with open_records(loaded, simulated) as records:
        ratings, raters = records.ratings(everyone), records.raters()
    columns = [*RatingRow._fields, *["exclusion", "flags"] * everyone]
    columns += ["prolific_id"] * with_prolific_ids
    about = {
        rater.participant: (rater.exclusion, "; ".join(rater.flags)) * everyone
        + (rater.prolific_id,) * with_prolific_ids
        for rater in raters
    }
    write_table(path, columns, (row + about[row.participant] for row in ratings))
    if with_prolific_ids:
        path.chmod(0o600)
    written = len({row.participant for row in ratings})
    return Exported(path, len(ratings), written, sum(r.rated > 0 for r in raters) - written)
