"""What defines a study: its settings, its items and the reference words."""

from crowdval.study.folder import Study, load_study
from crowdval.study.items import Item

__all__ = ["Item", "Study", "load_study"]
