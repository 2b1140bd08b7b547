"""Say whether people agree with the models, and what qualifies that."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from crowdval.analysis.frames import Finding
from crowdval.analysis.inference import ALPHA
from crowdval.analysis.validation.alt_test import PASSING_RATE
from crowdval.analysis.validation.breakdowns import ITEMS_AN_AUTHOR
from crowdval.analysis.validation.rule import FLOOR, ITEMS_TO_JUDGE, LARGEST_BIAS, LARGEST_GAP
from crowdval.analysis.validation.statistics import CrowdValidation
from crowdval.analysis.validation.verdict import (
    AGREE,
    DISAGREE,
    IN_PART,
    UNDECIDED,
    ModelStanding,
)
from crowdval.reporting.wording import count, figure, listed, p_text

MAIN_NAMES = {"kappa": "kappa", "spearman": "Spearman correlation"}

_OPENINGS = {
    AGREE: "People agree with {}.",
    IN_PART: "People agree only in part with {}.",
    UNDECIDED: "These ratings cannot tell whether people agree with {}.",
    DISAGREE: "People do not agree with {}.",
}
_MOST_LINES = 8  # of one model each
_FEW_RATERS = 10
_MANY_FOREIGN = 0.15  # of a model's labels
_ENDS = ("ci_low", "ci_high")
_TERMS = {
    "kappa": "Agreement on labels beyond chance: 0 is guessing, and 1 is perfect.",
    "Spearman correlation": "How alike two orders of the items are: 0 is unrelated, and 1 is the "
    "same order. It cannot see a model whose every score is too high.",
    "held-out rater": "Each rater in turn, scored against the item's other raters. People "
    "disagree too, so this shows what can be asked of a model.",
    "bias": "The model's score less the raters' mean, on average, in points of their scale.",
    "alt-test": "Asks, for each rater, whether the model is about as close to the other raters as "
    "they are. A model passes if it is for half of them.",
}


def state_finding(validation: CrowdValidation, further: Sequence[str]) -> Finding:
    """Open with the main question. `further` are sentences on what else was found."""
    main, lead = validation.standings[0], validation.lead
    sentence = f"{_opening(main)} {_evidence(lead, is_one_of_several=len(main) > 1)}"
    details = [
        *_each_model(main[1:]),
        *_paired_tests(validation),
        *_alt_test(main, validation.options.allowance),
        *_over_authors(lead),
        *further,
        *(
            f"On {own[0].sample.crowd.question}: {_opening(own)} {_evidence(own[0], len(own) > 1)}"
            for own in validation.standings[1:]
        ),
        *_scales(main),
        *_doubts(validation),
    ]
    tested = f"{_asked(validation)} {_rule(lead)}"
    whole = " ".join([sentence, tested, *details])
    terms = tuple((term, meaning) for term, meaning in _TERMS.items() if term in whole)
    question = lead.sample.crowd.question
    return Finding(lead.verdict, sentence, tuple(details), question, None, None, tested, terms)


def _rule(standing: ModelStanding) -> str:
    """State the rule behind a verdict."""
    margin = f"{LARGEST_GAP:g}"
    if standing.compared == "accuracy":
        margin = f"{LARGEST_GAP * 50:g} percentage points"
    clauses = [
        f"the 95% interval of its {MAIN_NAMES[standing.main]} lies above {FLOOR:g}",
        f"it is at most {margin} behind a held-out rater",
    ]
    if any(model.on_scale for model in standing.sample.models):
        clauses.append(f"it has no clear bias of over {LARGEST_BIAS:.0%} of the scale")
    return (
        f"The rule: people agree with a model if {', '.join(clauses[:-1])} and {clauses[-1]}. They "
        f"do not if the interval lies below {FLOOR:g}. Otherwise they agree in part, if it lies "
        "above 0."
    )


def with_interval(standing: ModelStanding, measure: str, as_share: bool = False) -> str:
    """Write "0.81 (95% interval 0.77 to 0.85)"."""
    value, low, high = (standing.get(measure, field) for field in ("value", "ci_low", "ci_high"))

    def write(number: float) -> str:
        return f"{number:.0%}" if as_share else figure(number)

    if np.isnan(low):
        return write(value)
    return f"{write(value)} (95% interval {write(low)} to {write(high)})"


def crowd_noun(standing: ModelStanding) -> str:
    """Name what the model is compared with."""
    crowd = standing.sample.crowd
    if crowd.labels:
        return "the raters' majority"
    return "the mean rating" if crowd.scale else "the items' positions"


def beside_a_rater(standing: ModelStanding) -> str:
    """Set the model beside a held-out rater, if there is one."""
    rater, own = (standing.get(f"{kind}_{standing.compared}") for kind in ("held_out", "matched"))
    if np.isnan(rater) or np.isnan(own):
        return ""
    if standing.compared == "accuracy":
        return (
            f"A held-out rater puts {rater:.0%} of pairs in the other raters' order, and the "
            f"model {own:.0%}."
        )
    return (
        f"A held-out rater reaches {figure(rater)} against the other raters, and the model "
        f"{figure(own)}."
    )


def bias_clause(standing: ModelStanding) -> str:
    """Write "0.89 points too high (95% interval 0.80 to 0.98)"."""
    bias = standing.get("bias")
    low, high = sorted(np.copysign(1, bias) * standing.get("bias", end) for end in _ENDS)
    text = f"{figure(abs(bias))} points too {'low' if bias < 0 else 'high'}"
    return text if np.isnan(low) else f"{text} (95% interval {figure(low)} to {figure(high)})"


def _opening(standings: Sequence[ModelStanding]) -> str:
    verdicts, total = Counter(own.verdict for own in standings), len(standings)
    best = standings[0].verdict
    if total == 1:
        return _OPENINGS[best].format(f"the model {standings[0].model.name}")
    if len(verdicts) > 1:
        return _OPENINGS[best].format(f"{verdicts[best]} of the {total} models")
    if best in (UNDECIDED, DISAGREE):
        return _OPENINGS[best].format("either model" if total == 2 else f"any of {total} models")
    return _OPENINGS[best].format("both models" if total == 2 else f"all {total} models")


def _evidence(standing: ModelStanding, is_one_of_several: bool = False) -> str:
    """Give the figures behind a verdict, and what stands in the way of a better one."""
    main, unit = standing.main, standing.sample.predictions.unit
    parts = []
    if is_one_of_several and standing.has(main):
        parts.append(f"The best of them is {standing.model.name}.")
    if standing.is_biased:
        parts.append(f"It has a bias: its scores average {bias_clause(standing)}.")
    parts += [f"{doubt[0].upper()}{doubt[1:]}." for doubt in _misreadings(standing)]
    if standing.n_items < ITEMS_TO_JUDGE:
        rated = count(standing.n_items, f"rated {unit}")
        parts.append(f"There is a prediction for {rated}, and a verdict needs {ITEMS_TO_JUDGE}.")
    elif standing.is_constant:
        parts.append(f"It gives every rated {unit} the same answer.")
    elif not standing.has(main):
        parts.append(f"There is no {MAIN_NAMES[main]}, since {standing.rows[main]['reason']}.")
    if standing.has(main):
        name = f"Its {MAIN_NAMES[main]} with {crowd_noun(standing)}"
        accuracy = f", and its accuracy {standing.get('accuracy'):.0%}" if main == "kappa" else ""
        parts.append(f"{name} is {with_interval(standing, main)}{accuracy}.")
        if standing.get(main, "ci_high") < 0:
            parts.append("It runs the opposite way: check which end or label means what.")
        if standing.verdict == IN_PART and standing.get(main, "ci_low") <= FLOOR:
            parts.append(f"That is above chance, but not clearly above {FLOOR:g}.")
        if standing.verdict == UNDECIDED and standing.n_items >= ITEMS_TO_JUDGE:
            parts.append("So wide an interval calls for more items, authors or raters.")
        parts.append(beside_a_rater(standing))
    if standing.has("bias") and not standing.is_biased:
        parts.append(f"Its bias is {with_interval(standing, 'bias')}, in points of the scale.")
    return " ".join(filter(None, parts))


def _misreadings(standing: ModelStanding) -> list[str]:
    """Give the ways in which a verdict may rest on a wrong reading of the predictions."""
    doubts = []
    if bias := standing.possible_bias:
        doubts.append(
            "if its scores are points of the raters' scale, they have a bias, and average "
            f"{figure(abs(bias))} too {'low' if bias < 0 else 'high'}"
        )
    if standing.foreign_share > _MANY_FOREIGN:
        doubts.append(
            f"{standing.foreign_share:.0%} of its labels are none of the raters', and count as "
            "wrong: check that it names them as the raters do"
        )
    return doubts


def _each_model(standings: Sequence[ModelStanding]) -> list[str]:
    lines = []
    for own in standings[:_MOST_LINES]:
        facts = []
        if own.is_constant:
            facts.append("the same answer throughout")
        elif own.has(own.main):
            facts.append(f"{MAIN_NAMES[own.main]} {with_interval(own, own.main)}")
        if own.is_biased:
            facts.append(f"a bias of {bias_clause(own)}")
        if own.is_behind_a_rater:
            facts.append("behind a held-out rater")
        facts += _misreadings(own)
        opening = _OPENINGS[own.verdict].format(own.model.name)
        lines.append(f"{opening[:-1]}: {'; '.join(facts)}." if facts else opening)
    if len(standings) > _MOST_LINES:
        lines.append(f"verdicts.csv has {count(len(standings) - _MOST_LINES, 'further model')}.")
    return lines


def _paired_tests(validation: CrowdValidation) -> list[str]:
    lead, tests = validation.lead, validation.frames["model_tests"]
    name = lead.model.name
    tests = tests[(tests["question"] == lead.sample.crowd.question) & tests["p_adjusted"].notna()]
    is_own = (tests["model_a"] == name) | (tests["model_b"] == name)
    tests = tests[is_own & (tests["measure"] == lead.main)]
    outcomes: dict[str, list[str]] = {}
    for test in tests.to_dict("records"):
        is_first = test["model_a"] == name
        outcome = "is ahead of" if (test["difference"] > 0) == is_first else "is behind"
        if test["p_adjusted"] >= ALPHA:
            outcome = "cannot be told from"
        outcomes.setdefault(outcome, []).append(test["model_b" if is_first else "model_a"])
    if not outcomes:
        return []
    said = ", and ".join(f"{outcome} {listed(others)}" for outcome, others in outcomes.items())
    p_value = f" ({p_text(tests['p_adjusted'].iloc[0])})" if len(tests) == 1 else ""
    return [f"By a paired test of the {MAIN_NAMES[lead.main]}, {name} {said}{p_value}."]


def _alt_test(standings: Sequence[ModelStanding], epsilon: float) -> list[str]:
    tested = [own for own in standings if own.has("winning_rate")]
    if not tested:
        return [f"The alt-test cannot be run: {standings[0].rows['winning_rate']['reason']}."]
    outcomes: dict[str, list[str]] = {}
    for own in tested:
        rate, raters = own.get("winning_rate"), own.get("winning_rate", "n_raters")
        outcomes.setdefault("passed" if rate >= PASSING_RATE else "failed", []).append(
            f"{own.model.name} ({round(rate * raters)} of {raters:.0f})"
        )
    said = ", and ".join(f"{outcome} by {listed(names)}" for outcome, names in outcomes.items())
    return [
        f"The alt-test at epsilon {epsilon:g} is {said}. A model passes if it could stand in for "
        "half of the raters."
    ]


def _over_authors(lead: ModelStanding) -> list[str]:
    if not lead.has("spearman_over_authors"):
        return []
    authors, unit = lead.get("spearman_over_authors", "n_items"), lead.sample.predictions.unit
    return [
        f"Over the means of the {authors:,.0f} authors with {ITEMS_AN_AUTHOR} rated {unit}s or "
        f"more, the correlation of {lead.model.name} is "
        f"{with_interval(lead, 'spearman_over_authors')}."
    ]


def _scales(standings: Sequence[ModelStanding]) -> list[str]:
    """Say whose bias was not measured, and whose may come from another numbering of the scale."""
    scale = standings[0].sample.crowd.scale
    if scale is None:
        return []
    lines, ends = [], f"{scale.low:g} to {scale.high:g}"
    if off := [own.model for own in standings if not own.model.on_scale]:
        line = (
            f"Bias and error are not measured for {listed(model.name for model in off)}, whose "
            f"scores are not known to be points from {ends}."
        )
        if not all(model.is_stated for model in off):
            line += " If they are, or map onto them, give their own ends with --prediction-scale."
        lines.append(line)
    for model in (own.model for own in standings if own.is_biased and not own.model.is_stated):
        low, high = np.nanmin(model.values), np.nanmax(model.values)
        if (low, high) != (scale.low, scale.high):
            lines.append(
                f"The scores of {model.name} run from {low:.3g} to {high:.3g}, and the raters' "
                f"scale from {ends}. If they are on another scale, give its ends with "
                "--prediction-scale."
            )
    return lines[:_MOST_LINES]


def _doubts(validation: CrowdValidation) -> list[str]:
    lead, lines = validation.lead, []
    sample, clusters = lead.sample, validation.clusters
    predictions, unit = sample.predictions, sample.predictions.unit
    if sample.n_absent:
        lines.append(
            f"The results leave out {count(sample.n_absent, 'rated item')} that {predictions.name} "
            "does not list."
        )
    missing = {own.model.name: len(sample.row) - own.n_items for own in validation.standings[0]}
    if gaps := [f"{number:,} for {name}" for name, number in missing.items() if number]:
        lines.append(
            f"Rated {unit}s that have no prediction are left out of a model's agreement, which "
            f"may flatter it: {listed(gaps)}."
        )
    if (record := predictions.record) and record.inherited:
        lines.append(
            f"The corpus's own predictions are of whole documents, and raters saw one {unit} at a "
            "time. That lowers the agreement; to compare like with like, sample with --unit "
            "document."
        )
    if not np.any(np.bincount(sample.crowd.item) > 1):
        lines.append(
            f"No {unit} has two ratings, so there is no held-out rater, and the verdict rests on "
            "the rest of the rule."
        )
    elif lead.get(f"held_out_{lead.main}", "ci_high") < FLOOR:
        lines.append(
            "The raters agree little with each other, which caps any model's agreement with them. "
            f"More ratings of each {unit}, or a clearer question, would help."
        )
    if (raters := len(np.unique(sample.crowd.rater))) < _FEW_RATERS and sample.crowd.names_raters:
        said = "little" if clusters.allows_for_raters else "nothing"
        lines.append(
            f"With only {count(raters, 'rater')}, the results say {said} about other people."
        )
    return lines


def allowed_for(validation: CrowdValidation) -> str:
    """Name what the intervals allow for, as in "authors and raters"."""
    clusters, unit = validation.clusters, validation.lead.sample.predictions.unit
    kind = clusters.of_items[1]
    kind = f"{unit}s" if kind == "items" else kind
    has_raters = clusters.allows_for_raters and clusters.sample.crowd.names_raters
    return f"{kind} and raters" if has_raters else kind


def _asked(validation: CrowdValidation) -> str:
    sample = validation.lead.sample
    predictions, row = sample.predictions, sample.row
    text = count(len(row), predictions.unit)
    if len(predictions) > len(row):
        text = f"{len(row):,} of {count(len(predictions), predictions.unit)}"
    if authors := len(set(predictions.author[row]) - {""}):
        text += f", by {count(authors, 'author')},"
    text += f" {'was' if len(row) == 1 else 'were'} rated"
    if len(validation.standings) > 1:
        text += f" on {sample.crowd.question}"
    if predictions.probability is not None:
        text += ", and weighted by the chance of being drawn"
    return f"{text}. Intervals allow for other {allowed_for(validation)}."
