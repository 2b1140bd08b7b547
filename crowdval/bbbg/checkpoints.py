"""What an interrupted training run leaves behind for the next one."""

import contextlib
from pathlib import Path

from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from crowdval.bbbg.storage import Arrays
from crowdval.tables import write_atomically


class Checkpoints:
    """Named sets of arrays that only a run with the same ``key`` finds again.

    Without a folder nothing is kept.
    """

    def __init__(self, folder: Path | None = None, key: str = "") -> None:
        self._folder = folder
        self._key = key
        self.resumed = False

    def load(self, stage: str) -> Arrays | None:
        """Return what was last saved for a stage, if anything was."""
        if self._folder is None:
            return None
        try:
            arrays = load_file(self._folder / f"{stage}-{self._key}.checkpoint")
        except (FileNotFoundError, SafetensorError):
            return None
        self.resumed = True
        return arrays

    def save(self, stage: str, arrays: Arrays) -> None:
        """Replace a stage's checkpoint in one step."""
        if self._folder is not None:
            self._folder.mkdir(parents=True, exist_ok=True)
            write_atomically(self._folder / f"{stage}-{self._key}.checkpoint", save(arrays))

    def clear(self) -> None:
        """Remove this and earlier runs' checkpoints."""
        if self._folder is not None:
            for path in self._folder.glob("*.checkpoint*"):
                path.unlink()
            with contextlib.suppress(OSError):
                self._folder.rmdir()
