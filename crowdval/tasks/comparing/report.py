"""The report on comparisons: its page, its tables and its methods paragraph."""

from functools import partial

from crowdval.analysis.dataset import Dataset
from crowdval.analysis.report import methods, sample
from crowdval.analysis.report.document import ReportParts, folder_files
from crowdval.reporting.cells import estimate, grid, number, p_value, percent
from crowdval.reporting.drawing import WantedFigure, draw_all
from crowdval.reporting.page import Block, bullets, folded
from crowdval.reporting.wording import count, listed
from crowdval.tasks.comparing.pages import WORST
from crowdval.tasks.comparing.plot import positions_figure
from crowdval.tasks.results import TableResults

_MEASURES = {
    "split_half": "Split-half reliability",
    "split_half_spearman": "The same, of ranks",
    "split_half_whole": "Reliability of all the answers (Spearman-Brown)",
    "spearman_score": "Rank correlation with the model's score",
    "spearman_score_unpicked": "The same, without items picked for their scores",
    "spearman_rater_groups": "Rank correlation between rater groups",
}
_MOST_RATERS = 50


def methods_paragraph(results: TableResults, dataset: Dataset) -> str:
    """Describe the design and the analysis, for a paper."""
    counted, scores, balance = results.sample, results.item_scores, results.options.balance
    groups = results.rater_group_positions["rater_group"].unique().tolist()
    item_groups = results.group_means["item_group"].tolist()
    model, page = "Bradley-Terry model", "Raters picked one of two items."
    if WORST in dataset.ratings:
        model = "sequential best-worst logit model"
        page = "Raters picked the best and the worst of the items on a page."
    model = f"Positions are from a {model} with a Student t prior whose scale was estimated."
    if results.raters.empty:
        answers = count(int(counted.loc[counted["used"], "n_answers"].sum()), "answer")
        sentences = [f"We analyzed {answers} on {count(len(scores), 'item')}.", page, model]
    else:
        sentences = [methods.design(counted, scores, item_groups, bool(groups)), page]
        if dataset.study:
            sentences.append(
                methods.procedure(dataset, "items with random rivals, in random order")
            )
        sentences += [methods.exclusions(counted, dataset), model]
        if (results.raters["sharpness"] != 1).any():
            sentences.append("Each rater had a sharpness, and a probability of picking at random.")
    if isinstance(balance, str) and balance != "none":
        sentences.append(f"The rater groups ({listed(groups)}) had equal weight.")
    elif not isinstance(balance, str):
        shares = listed(f"{group} {share:.0%}" for group, share in balance.items())
        sentences.append(f"The rater groups were weighted to population shares ({shares}).")
    if len(results.tests):
        sentences.append(
            "Item groups were compared by Welch's test on positions, corrected for the prior's "
            "shrinkage and for shared raters, with Holm's adjustment."
        )
    sentences.append(
        "Split-half reliability is the mean correlation of counting scores over random halves "
        "(Kiritchenko and Mohammad 2017)."
    )
    return methods.paragraph(sentences, results.simulated)


def report_files(results: TableResults, dataset: Dataset) -> dict[str, bytes]:
    """Give every file of the report folder."""
    scores = results.item_scores
    draw = partial(positions_figure, scores, results.simulated)
    caption = "The items, from the highest down."
    figures = draw_all([WantedFigure("positions", caption, draw, partial(draw, narrow=True))])
    means = grid(
        "Item groups",
        results.group_means,
        {"Item group": "item_group"},
        {"Items": number("n_items", 0), "Mean position [95% interval]": estimate("mean")},
    )
    tests = grid(
        "Differences between item groups",
        results.tests,
        {"Group": "group_a", "Less": "group_b"},
        {"Difference [95% interval]": estimate("difference"), "Adjusted p": p_value("p_adjusted")},
        "The intervals allow for new raters and new items of the same kind.",
    )
    items = grid(
        "Each item",
        scores.replace({"theme": {"all": ""}}),
        {"Item": "display", "Theme": "theme", **({"Group": "item_group"} if means else {})},
        {
            "Times shown": number("n", 0),
            "Position [95% interval]": estimate("mean"),
            "Counting score": number("counting"),
            "Model's score": number("score"),
        },
        "The counting score is (times best - times worst) / times shown.",
    )
    agreement = grid(
        "Reliability and agreement",
        results.agreement.dropna(subset="value"),
        {"Measure": lambda row: _MEASURES[row["measure"]], "Between": "between"},
        {"Value [95% interval]": estimate("value", signed=False), "Items": number("n_items", 0)},
    )
    sides = grid(
        "Places on the page",
        results.sides,
        {"Pick": lambda row: "" if row["pick"] == "value" else row["pick"], "Place": "slot"},
        {
            "Picked": percent("share"),
            "Expected from positions": percent("expected"),
            "Adjusted p": p_value("p_adjusted"),
        },
    )
    doubted = results.raters[results.raters["careless_probability"] > 0.5]
    careless = grid(
        "Raters who were probably careless",
        doubted.nlargest(_MOST_RATERS, "careless_probability"),
        {"Rater": "participant", "Rater group": "rater_group"},
        {
            "Pages": number("n", 0),
            "Probability": percent("careless_probability"),
            "Picked the first item": percent("share_first"),
        },
    )
    raters: list[Block] = [*sample.raters(results.sample)] if len(results.raters) else []
    raters += [*(sample.demographics(dataset) if dataset.study else ()), *folded(careless)]
    paragraph = methods_paragraph(results, dataset)
    origin = methods.provenance(dataset, results.options.seed, bool(scores["score"].notna().any()))
    sections: dict[str, list[Block]] = {
        "Positions": [figures[0].picture, *items],
        "Item groups": [*means, *tests],
        "Reliability": [*agreement, *sides],
        "Raters": raters,
        "Notes": bullets([*dataset.notes, *results.notes]),
        "Methods": [paragraph, *bullets(origin)],
    }
    tables = {"item_scores": items, "group_means": means, "tests": tests, "agreement": agreement}
    parts = ReportParts(results.finding, sections, figures, results.frames, tables, paragraph)
    return folder_files(parts, dataset)
