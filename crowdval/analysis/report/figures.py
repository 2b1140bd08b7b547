"""Which figures a report has, under which names and captions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from matplotlib.figure import Figure

from crowdval.analysis.plots import forest, scatter, sunshine
from crowdval.analysis.plots.files import render
from crowdval.analysis.report.page import Picture
from crowdval.analysis.results import ALL, Results

MOST_THEMES = 70
"""With more themes than this, only the largest get a sunshine plot of their own."""

_WIDEST_ON_SCREEN, _WIDEST_ON_PAPER = 11.5, 8.5  # inches; shrunk from more, labels are too small


@dataclass
class Figures:
    """Draws a report's figures, and keeps their files."""

    results: Results
    files: dict[str, bytes] = field(default_factory=dict)

    def sunshines(self) -> Iterator[Picture]:
        """Draw all items, then each theme's."""
        results, question = self.results, self.results.finding.question
        scores = results.item_scores.dropna(subset="mean")
        sizes = scores.loc[scores["question"] == question, "theme"].value_counts()
        if sizes.empty:
            return
        yield self._sunshine(ALL, "sunshine", "Sunshine plot of all items.")
        drawn = set(sizes.index[:MOST_THEMES]) if len(results.themes) > 1 else set()
        for theme in filter(drawn.__contains__, results.themes):
            name = (
                f"sunshine_{re.sub(r'[^a-z0-9]+', '_', theme.lower())[:40].strip('_') or 'theme'}"
            )
            while f"figures/{name}.svg" in self.files:
                name += "_2"
            yield self._sunshine(theme, name, f"Sunshine plot of the theme {theme}.")

    def forest(self) -> Picture:
        """Draw the item groups' means."""
        return Picture(
            self._keep("forest", forest.forest(self.results)),
            "Forest plot of the item groups' means.",
        )

    def by_rater_group(self) -> Iterator[Picture]:
        """Draw the means by rater group, if raters have groups."""
        if self.results.rater_groups and len(self.results.rater_group_means):
            svg = self._keep("rater_groups", forest.by_rater_group(self.results))
            yield Picture(svg, "The same items as each group of raters saw them.")

    def scatters(self) -> Iterator[Picture]:
        """Draw the model's distance and score against the ratings, where items have them."""
        if len(scatter.measured(self.results, "distance")):
            svg = self._keep("distance_lean", scatter.distance_against_lean(self.results))
            caption = "Distance against lean. If the model is right, the marks rise to the right."
            yield Picture(svg, caption)
        if len(scatter.measured(self.results, "score")):
            svg = self._keep("score_lean", scatter.score_against_lean(self.results))
            yield Picture(svg, "The model's signed score against the mean rating.")

    def _sunshine(self, theme: str, name: str, caption: str) -> Picture:
        figure = sunshine.sunshine(self.results, theme)
        whole = self._keep(name, figure)
        if figure.get_figwidth() <= _WIDEST_ON_PAPER:
            return Picture(whole, caption)
        fewer = sunshine.sunshine(self.results, theme, compact=True)
        compact = self._keep(f"{name}-compact", fewer)
        caption += f" figures/{name}.pdf labels every item; {name}-compact.pdf fits a page."
        if figure.get_figwidth() <= _WIDEST_ON_SCREEN:
            return Picture(whole, caption, printed_svg=compact)
        return Picture(compact, caption)

    def _keep(self, name: str, figure: Figure) -> bytes:
        rendered = render(figure)
        self.files |= rendered.files(name)
        return rendered.svg
