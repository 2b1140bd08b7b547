"""What the tasks' statistics share: readers of outside ratings, balance, tests and agreement."""

from typing import TYPE_CHECKING, Any

import crowdval

if TYPE_CHECKING:
    from crowdval.analysis.frames import Finding
    from crowdval.analysis.options import Options, Scale
    from crowdval.tasks.likert.statistics.pipeline import analyze_ratings
    from crowdval.tasks.likert.statistics.results import Results

__all__ = ["Finding", "Options", "Results", "Scale", "analyze_ratings"]


def __getattr__(name: str) -> Any:
    """Load the names that the manual lists here on first use, since they need pandas."""
    if name == "Finding":
        from crowdval.analysis.frames import Finding

        return Finding
    if name in __all__:
        return getattr(crowdval, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
