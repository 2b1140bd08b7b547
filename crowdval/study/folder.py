"""A study as its folder describes it."""

from dataclasses import dataclass
from pathlib import Path

from crowdval.errors import CrowdvalError
from crowdval.study.items import Item, read_items
from crowdval.study.settings import Settings, read_settings

SETTINGS_FILE = "study.toml"
ITEMS_FILE = "items.csv"


@dataclass(frozen=True)
class Study:
    """A study's folder, settings and items."""

    folder: Path
    settings: Settings
    items: tuple[Item, ...]


def load_study(folder: str | Path) -> Study:
    """Read and check ``study.toml`` and ``items.csv``."""
    folder = Path(folder)
    for name in (SETTINGS_FILE, ITEMS_FILE):
        if not (folder / name).is_file():
            raise CrowdvalError(
                f"{folder} has no {name}; run `crowdval build-items --study {folder}`, "
                "or name another folder with --study."
            )
    return Study(folder, read_settings(folder / SETTINGS_FILE), read_items(folder / ITEMS_FILE))
