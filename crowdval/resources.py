"""Where the data that ships with crowdval lies."""

from pathlib import Path
from typing import Literal

_PACKAGE = Path(__file__).resolve().parent


def data_folder(name: Literal["models", "survey_templates"]) -> Path:
    """Return a shipped folder: inside the package when installed, beside it in a checkout."""
    installed = _PACKAGE / "data" / name
    return installed if installed.is_dir() else _PACKAGE.parent / name
