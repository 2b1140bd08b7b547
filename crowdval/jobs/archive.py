"""Write a replication archive: what a reader needs to get every number of a study again."""

from collections.abc import Sequence
from pathlib import Path

from crowdval.assembly.archive import archive_contents, zipped
from crowdval.assembly.archive_reading import (
    PARTICIPANTS,
    holds_real_ratings,
    is_archive,
    shares_a_rater,
)
from crowdval.assembly.loading import load_study
from crowdval.errors import CrowdvalError
from crowdval.reporting.folder import write_folder
from crowdval.tables import write_atomically
from crowdval.tables.guard import check_output


def write_archive(
    study: str | Path,
    output: str | Path,
    *,
    simulated: bool = False,
    keep_columns: str | Sequence[str] = (),
) -> Path:
    """Write a study's archive as a ``.zip`` file or, if `output` has no ending, as a folder.

    Args:
        study: The study folder.
        output: The file or folder to write.
        simulated: Whether to take a rehearsal's ratings.
        keep_columns: Columns of a sampled corpus to publish though they may identify someone.
            Without ``author`` among them, authors are given as codes.
    """
    loaded, path = load_study(study), Path(output)
    if path.suffix.lower() not in {".zip", ""}:
        raise CrowdvalError(f"{path}: an archive is a zip file; end its name in .zip.")
    if path.suffix:
        check_output(path, what="an archive", endings=[".zip"], is_same_kind=is_archive)
    if simulated and holds_real_ratings(path):
        raise CrowdvalError(f"{path} holds real ratings; give the rehearsal's another name.")
    keep = [keep_columns] if isinstance(keep_columns, str) else keep_columns
    contents = archive_contents(loaded, simulated, keep)
    if holds_real_ratings(path) and not shares_a_rater(path, contents[PARTICIPANTS]):
        raise CrowdvalError(
            f"{path} holds the ratings of another study; delete it, or choose another name."
        )
    if path.suffix:
        write_atomically(path, zipped(contents))
    else:
        write_folder(path, contents, kind="archive")
    return path
