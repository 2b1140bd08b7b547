"""Put a study's files back as they were served."""

from pathlib import Path

from crowdval.errors import CrowdvalError
from crowdval.store.served_files import served_files
from crowdval.tables import write_atomically


def recover(study: str | Path = "instance") -> dict[Path, Path | None]:
    """Write ``study.toml``, ``items.csv`` and ``items.json`` from the study's database.

    A sample's ``predictions.csv`` is written too, as it was at the first rating.

    Returns:
        Each file that was missing or different, and where what it replaced was kept.
    """
    folder = Path(study)
    files = served_files(folder)
    if not files:
        raise CrowdvalError(f"{folder} has no survey data to recover from; it was never served.")
    written: dict[Path, Path | None] = {}
    for name, content in files.items():
        path = folder / name
        if content == (path.read_bytes() if path.exists() else None):
            continue
        written[path] = _set_aside(path) if path.exists() else None
        if content is not None:
            write_atomically(path, content)
    return written


def _set_aside(path: Path) -> Path:
    kept, number = path.with_stem(f"{path.stem}.previous"), 1
    while kept.exists():
        number += 1
        kept = path.with_stem(f"{path.stem}.previous-{number}")
    return path.rename(kept)
