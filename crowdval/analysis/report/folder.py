"""Replace the files of an earlier run in an output folder, and touch no other file."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

from crowdval.errors import CrowdvalError
from crowdval.tables import table_bytes, write_atomically

_LIST = ".crowdval-files"


def frame_bytes(frame: pd.DataFrame) -> bytes:
    """Return a DataFrame as a CSV file."""
    return table_bytes(list(frame.columns), frame.to_numpy(object).tolist())


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write `files` (relative path to content), and delete those that only the last run wrote."""
    listing = folder / _LIST
    earlier = set(listing.read_text(encoding="utf-8").splitlines()) if listing.exists() else set()
    for name in files:
        if name not in earlier and (folder / name).exists():
            raise CrowdvalError(
                f"{folder / name} was not written by crowdval and would be overwritten. "
                "Move it, or choose another folder with -o."
            )
    folder.mkdir(parents=True, exist_ok=True)
    # Listed before they are written, so that a run after an interruption still knows them.
    _record(listing, earlier | set(files))
    for name in earlier - set(files):
        stale = folder / name
        if stale.is_file() and stale.resolve().is_relative_to(folder.resolve()):
            stale.unlink()
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / name, content)
    _record(listing, files)


def _record(listing: Path, names: Iterable[str]) -> None:
    write_atomically(listing, "".join(f"{name}\n" for name in sorted(names)).encode("utf-8"))
