"""What an analysis returns: one finding and tidy frames.

Values are on the rescaled scale: [-1, 1] for a bipolar question and [0, 1] for any other.
Intervals are two-sided at 95%. `theme` is `all` in pooled rows. A statistic that the data cannot
give is NaN, and the row's `reason` says why; otherwise `reason` is empty. `scope` says what an
interval and its p-value are about: `these words` (new raters, the same items) or `words of their
kind` (new raters and new items).
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from crowdval.analysis.inference import holm
from crowdval.analysis.options import Options, Scale

ALL = "all"
THESE_WORDS = "these words"
THEIR_KIND = "words of their kind"

Row = dict[str, object]

COLUMNS = {
    "item_scores": "question theme item item_group n n_unsure mean se ci_low ci_high scope verdict "
    "unsure_rate missing_groups shrunk_mean shrunk_ci_low shrunk_ci_high distance score reason",
    "group_means": "question theme item_group n_items mean ci_low ci_high se df scope "
    "these_ci_low these_ci_high n n_unsure unsure_rate mixed_mean mixed_se mixed_df reason",
    "tests": "question theme group_a group_b method difference se df t p_value p_adjusted ci_low "
    "ci_high scope effect_size effect_ci_low effect_ci_high n_a n_b p_clustered note reason",
    "models": "question theme formula n n_participants n_items variance_participant variance_item "
    "variance_residual singular reml_criterion f df1 df2 p_value reason",
    "neutrality": "question theme item_group n_items rms_lean ci_low ci_high scope margin "
    "lower_bound upper_bound p_value verdict kind_ci_low kind_ci_high kind_p_value kind_verdict "
    "n_neutral n_leaning n_undecided n_contested relevance reason",
    "lean_comparisons": "question theme group_a group_b rms_a rms_b difference ci_low ci_high "
    "scope p_value p_adjusted verdict reason",
    "gaps": "question theme item item_group rater_group_a rater_group_b n_a n_b mean_a mean_b gap "
    "se ci_low ci_high scope p_value p_adjusted contested reason",
    "agreement": "question theme measure value ci_low ci_high scope item_group n_items "
    "within_themes within_themes_ci_low within_themes_ci_high within_themes_p_value ceiling "
    "circular reason",
    "rater_group_means": "question item_group rater_group n_raters n n_items mean ci_low ci_high "
    "scope unsure_rate reason",
    "sensitivity": "variant question claim n_raters estimate p_value conclusion changed",
    "sample": "rater_group status reason used n_raters n_answers weight",
}
_TEXT = frozenset(
    "question theme item item_group scope verdict kind_verdict missing_groups reason group_a "  # noqa: SIM905
    "group_b method note formula rater_group rater_group_a rater_group_b measure variant claim "
    "conclusion status".split()
)


def tidy(name: str, rows: Iterable[Row] | pd.DataFrame) -> pd.DataFrame:
    """Give rows the columns of the frame `name`: absent text is empty and absent numbers NaN."""
    frame = rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(list(rows))
    frame = frame.reindex(columns=COLUMNS[name].split()).reset_index(drop=True)
    for column in _TEXT.intersection(frame.columns):
        frame[column] = frame[column].astype(object).fillna("").astype(str)
    return frame


def adjusted(frame: pd.DataFrame, *by: str) -> pd.DataFrame:
    """Fill in `p_adjusted` by Holm's method, with pooled rows and rows by theme apart."""
    p_values, result = frame["p_value"].to_numpy(float), np.full(len(frame), np.nan)
    keys = [frame["theme"] == ALL, *(frame[column] for column in by)]
    for rows in frame.groupby(keys).indices.values():
        result[rows] = holm(p_values[rows])
    return frame.assign(p_adjusted=result)


@dataclass(frozen=True)
class Finding:
    """What the report opens with, in plain text.

    Attributes:
        verdict: `neutral`, `leaning` or `undecided` where an item group is claimed to be neutral;
            otherwise `different` or `undecided` for a comparison of item groups, or `descriptive`
            where there is nothing to compare.
        sentence: The finding.
        details: Sentences that qualify it: references, controls, relevance, contested words.
        question: The question that it rests on.
        target: The item group that is claimed to be neutral, if any.
    """

    verdict: str
    sentence: str
    details: tuple[str, ...]
    question: str
    target: str | None


@dataclass(frozen=True, eq=False)
class Results:
    """Every statistic of one ratings table. `COLUMNS` lists each frame's columns in order.

    Attributes:
        finding: The opening sentence and its verdict.
        notes: Plain sentences on all that was left out, merged or replaced. Show every one.
        options: The plan that was applied: `balance` is `none` if raters have no groups, shares
            sum to 1, and `target` names the group that was found.
        scales: Each question's scale, the main question first, with `bipolar` settled.
        themes: The themes; empty if the ratings name none (every row's theme is then `all`).
        item_groups: The item groups, the target first. Items without one are `ungrouped`.
        rater_groups: The stated rater groups. Raters without one are `unstated` in the frames.
        simulated: Whether the ratings came from simulated raters.
        item_scores: A row for each question and item. `n` counts the ratings behind the balanced
            `mean`; `n_unsure` and `unsure_rate` count "don't know" among all answers. `verdict`
            (bipolar questions) is `neutral` if the interval lies within the margin, `leaning` if
            wholly beyond it, else `undecided`. `missing_groups` names rater groups that did not
            rate the item. `shrunk_mean` has raters' habits removed and is drawn toward the item
            group's mean: the best guess for one item, and used in no test.
        group_means: The mean of the item means, by theme and pooled. `ci_*` is about words of
            their kind and `these_ci_*` about these words. `mixed_*` is the mixed model's estimate.
        tests: `group_a` minus `group_b`, by the `method` `items` (the main test), `mixed`,
            `blocked` (pooled rows, where two groups share themes) or `paper` (for comparison
            only). `p_adjusted` is Holm's, within a question and method, with pooled rows and rows
            by theme as two families. `n_a` and `n_b` count items (ratings for `paper`).
            `effect_size` is in SDs of item means (`items`, `blocked`) or of ratings (`mixed`,
            `paper`). `p_clustered` checks `items`, allowing for forms of one word and for shared
            raters; it is not adjusted. `note` names any departure from the plain test.
        models: Each mixed model's variance components, and its F test of the item groups.
        neutrality: Each item group's noise-corrected RMS lean on a bipolar question. `p_value`
            is one-sided against `margin`. `verdict` is `neutral` if the one-sided 95% `upper_bound`
            is below the margin, `leaning` if `lower_bound` is above it, else `undecided`. All that
            is about these words, and `kind_*` about words of their kind. `n_*` count the words' own
            verdicts, and `relevance` is the group's mean relevance, if that was asked.
        lean_comparisons: The target's RMS lean (`group_a`) minus each other group's, references
            and controls included. `verdict` is `more neutral`, `less neutral` or `undecided`.
        gaps: For each item of a bipolar question, `mean_b` minus `mean_a`: conservative raters
            minus liberal ones, or else the two largest rater groups. `p_adjusted` is
            Benjamini-Hochberg's. A `contested` item has a significant gap, with the two groups on
            opposite sides of neutral and each more than half the margin from it.
        agreement: `measure` is `spearman_distance`, `spearman_score`, the same two with `_within`
            (inside the named `item_group`, or inside all of them together),
            `spearman_score_unpicked` (without items picked for their scores), `alpha_interval`,
            `alpha_ordinal`, `icc1` or `reliability` (of the item means). For a Spearman,
            `within_themes` is the correlation once the themes' differences are removed, with its
            own interval and a permutation p-value; with one theme it equals `value`. `ceiling` is
            what a perfect model would reach against ratings this noisy, and `circular` marks items
            picked for extreme scores.
        rater_group_means: Each item group's mean as each rater group saw it, themes pooled.
        sensitivity: The main question's pooled conclusions under each `variant`, the first being
            `as analyzed`. `changed` marks a `conclusion` that differs from that first one.
        sample: Raters counted by group, `status` and `reason` for exclusion. `used` says whether
            they were analyzed, and `weight` is their group's share in balanced means.
    """

    finding: Finding
    notes: tuple[str, ...]
    options: Options
    scales: Mapping[str, Scale]
    themes: tuple[str, ...]
    item_groups: tuple[str, ...]
    rater_groups: tuple[str, ...]
    simulated: bool
    item_scores: pd.DataFrame
    group_means: pd.DataFrame
    tests: pd.DataFrame
    models: pd.DataFrame
    neutrality: pd.DataFrame
    lean_comparisons: pd.DataFrame
    gaps: pd.DataFrame
    agreement: pd.DataFrame
    rater_group_means: pd.DataFrame
    sensitivity: pd.DataFrame
    sample: pd.DataFrame

    @property
    def frames(self) -> dict[str, pd.DataFrame]:
        """Every frame by its name, which is also the name of its CSV file."""
        return {name: getattr(self, name) for name in COLUMNS}
