"""Statistics over one long table of ratings, and the plots and report that show them."""

from crowdval.analysis.options import Options, Scale
from crowdval.analysis.pipeline import analyze_ratings
from crowdval.analysis.results import Finding, Results

__all__ = ["Finding", "Options", "Results", "Scale", "analyze_ratings"]
