"""From intrusion answers to tidy frames."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

from crowdval.analysis.agreement import spearman_interval
from crowdval.analysis.balance import apply_balance
from crowdval.analysis.dataset import Dataset
from crowdval.analysis.frames import ALL, THEIR_KIND, Row
from crowdval.analysis.inference import (
    ALPHA,
    Flags,
    Floats,
    Integers,
    TooLittleData,
    benjamini_hochberg,
    holm,
    ratio,
    sums,
)
from crowdval.analysis.labels import encode, label_of_each
from crowdval.analysis.options import Options
from crowdval.analysis.raters import Raters, encode_raters
from crowdval.analysis.ratings import MAX_ITEM_GROUPS, Answers
from crowdval.analysis.sample import count_raters, sample_notes
from crowdval.errors import CrowdvalError
from crowdval.reporting.wording import count
from crowdval.study.items import split_choices
from crowdval.tasks.intrusion.finding import ABOVE, NOT_SHOWN, finding_of
from crowdval.tasks.intrusion.shares import (
    SharesRight,
    over_topics,
    p_above,
    share_interval,
    shares_of,
)
from crowdval.tasks.intrusion.task import CHOICE
from crowdval.tasks.results import TableResults
from crowdval.vocabulary import GOLD, UNGROUPED, UNSTATED, settle_balance

USUAL_OPTIONS = 6

_FEWEST_TO_CORRELATE = 5
_OF_A_MODEL = "n_topics n mean se df ci_low ci_high chance p_value reason"
_COLUMNS = {
    "group_means": f"question theme item_group {_OF_A_MODEL} n_items n_above_chance scope",
    "tests": "question theme group_a group_b method difference se df t p_value p_adjusted ci_low "
    "ci_high n_a n_b scope reason",
    "agreement": "question theme measure item_group value ci_low ci_high n_topics reason",
    "rater_group_means": f"rater_group item_group n_raters {_OF_A_MODEL}",
}


@dataclass(frozen=True, eq=False)
class _Coded:
    """The answers to the items that test a model, with a row of `items` for each item's code."""

    answers: Answers
    items: pd.DataFrame
    topic: Integers
    topics: pd.DataFrame
    chance: Floats


def analyze_answers(dataset: Dataset, options: Options) -> TableResults:
    """Compute every statistic."""
    raters, rater = encode_raters(dataset)
    is_gold = is_gold_row(dataset.ratings)
    usable = raters.used[rater] & ~is_gold
    if not usable.any():
        raise CrowdvalError("There is nothing to analyze: no usable rater answered a topic's item.")
    coded, notes = _encode(dataset.ratings[usable], rater[usable])
    present = np.unique(raters.group[coded.answers.rater])
    groups = [raters.groups[code] for code in present if raters.groups[code] != UNSTATED]
    balance = settle_balance(options.balance, groups)
    balanced = apply_balance(coded.answers, raters.group, raters.groups, balance, options.seed)
    by_topic = shares_of(balanced, coded.topic, coded.chance)
    by_item = shares_of(balanced, np.arange(len(coded.items)), coded.chance)

    topics = _scores(coded.topics, by_topic)
    sample = count_raters(raters, rater, balance)
    frames = {
        "group_means": _models(topics, by_topic),
        "topic_scores": topics,
        "item_scores": _scores(coded.items, by_item),
        "tests": _tests(topics, by_topic),
        "agreement": _agreement(topics),
        "rater_group_means": _by_rater_group(coded, raters)
        if groups
        else _frame("rater_group_means", []),
        "raters": _raters(dataset, coded.answers, raters),
        "sample": sample,
    }
    if n_gold := int(is_gold.sum()):
        notes.append(f"Answers to gold items ({n_gold:,}) count toward no topic and no model.")
    if dataset.items is not None:
        listed = dataset.items[~is_gold_row(dataset.items)]
        if (unanswered := len(listed) - int(np.sum(by_item.n > 0))) > 0:
            notes.append(
                f"The results leave out {count(unanswered, 'item')} with no usable answer."
            )
    notes += (
        sample_notes(sample, options.balance, balance)
        if groups
        else sample_notes(sample, "none", "none")
    )
    applied = Options(balance, options.margin, None, options.seed)
    finding = finding_of(frames, has_raters(dataset))
    return TableResults(finding, tuple(notes), applied, dataset.simulated, frames)


def is_gold_row(frame: pd.DataFrame) -> Flags:
    """Mark the rows of items that test the rater."""
    group, names = encode(frame["item_group"])
    return np.array([name.casefold() == GOLD for name in names])[group]


def has_raters(dataset: Dataset) -> bool:
    """Say whether raters can be told apart. In a file that names none, each row has its own."""
    return dataset.study is not None or len(dataset.participants) < len(dataset.ratings)


def is_right_row(frame: pd.DataFrame) -> Flags:
    """Mark the rows in which the intruder was chosen."""
    value, values = encode(frame["value"])
    answer, answers = encode(frame["answer"])
    return np.asarray(pd.Index(answers).get_indexer(pd.Index(values))[value] == answer)


def _encode(frame: pd.DataFrame, rater: Integers) -> tuple[_Coded, list[str]]:
    text, texts = encode(frame["item"])
    item = pd.factorize(encode(frame["theme"])[0] * len(texts) + text, sort=True)[0]
    items = pd.DataFrame(
        {name: label_of_each(frame[name], item) for name in ("theme", "item", "item_group")}
    )
    items["item_group"] = items["item_group"].replace("", UNGROUPED)
    if (models := items["item_group"].nunique()) > MAX_ITEM_GROUPS:
        raise CrowdvalError(
            f"The answers have {models:,} models in item_group, over the limit of "
            f"{MAX_ITEM_GROUPS}; analyze some at a time with --where."
        )
    items.insert(0, "question", CHOICE)
    items["topic"] = items["theme"].mask(items["theme"] == "", items["item"])
    items["theme"] = items["theme"].replace("", ALL)
    items["score"] = frame["score"].astype(float).groupby(item).mean().to_numpy()
    # Some files have a row for each topic's answers, whatever its intruder was.
    one_intruder = pd.Series(encode(frame["answer"])[0]).groupby(item).nunique() == 1
    items["answer"] = np.where(one_intruder, label_of_each(frame["answer"], item), "")

    shown, spellings = encode(frame["options"])
    sizes = np.array([len(split_choices(text)) for text in spellings])[shown]
    notes = []
    if not sizes.all():
        notes.append(
            f"Chance is taken to be 1 in {USUAL_OPTIONS}, as in word intrusion, where an item's "
            "options are not given. If there were more or fewer, list them in a column options."
        )
    chance = sums(item, 1 / np.where(sizes > 0, sizes, USUAL_OPTIONS)) / np.bincount(item)

    by_topic = items.groupby(["item_group", "topic"])
    topics = by_topic.agg(n_items=("item", "size"), score=("score", "mean")).reset_index()
    topic = np.asarray(by_topic.ngroup(), np.intp)
    topics["words"] = label_of_each(pd.Series(_topic_words(frame, item)), topic)
    answers = Answers(rater, item, is_right_row(frame).astype(float))
    return _Coded(answers, items, topic, topics, chance), notes


def _topic_words(frame: pd.DataFrame, item: Integers) -> list[str]:
    """List each item's options but for the intruder, in alphabetical order."""
    firsts = frame.iloc[np.unique(item, return_index=True)[1]]
    pairs = zip(firsts["options"].tolist(), firsts["answer"].tolist(), strict=True)
    return [", ".join(sorted(set(split_choices(options)) - {answer})) for options, answer in pairs]


def _scores(units: pd.DataFrame, shares: SharesRight) -> pd.DataFrame:
    low, high = shares.interval()
    p_values = shares.p_values()
    adjusted = benjamini_hochberg(p_values)
    return units.assign(
        n=shares.n,
        mean=shares.mean,
        se=shares.se,
        ci_low=low,
        ci_high=high,
        chance=shares.chance,
        p_value=p_values,
        p_adjusted=adjusted,
        verdict=np.where(adjusted < ALPHA, ABOVE, NOT_SHOWN),
        reason=np.where(shares.n > 0, "", "no answer has weight under this balance"),
    )


def _answered(topics: pd.DataFrame, shares: SharesRight) -> dict[str, Integers]:
    """Give each model's topics that have answers."""
    rows = np.flatnonzero(shares.n > 0)
    models = topics["item_group"].to_numpy()[rows]
    return {name: rows[models == name] for name in pd.unique(models)}


def _model_row(shares: SharesRight, chosen: Integers) -> Row:
    chance = float(shares.chance[chosen].mean())
    row: Row = {"n_topics": len(chosen), "n": int(shares.n[chosen].sum()), "chance": chance}
    row["mean"] = float(shares.mean[chosen].mean())
    try:
        estimate = over_topics(shares, chosen)
    except TooLittleData as reason:
        return row | {"reason": str(reason)}
    row["ci_low"], row["ci_high"] = share_interval(estimate)
    return row | {"se": estimate.se, "df": estimate.df, "p_value": p_above(estimate, chance)}


def _models(topics: pd.DataFrame, shares: SharesRight) -> pd.DataFrame:
    rows = []
    for name, chosen in _answered(topics, shares).items():
        own = topics.iloc[chosen]
        counts = {
            "n_items": own["n_items"].sum(),
            "n_above_chance": (own["verdict"] == ABOVE).sum(),
        }
        rows.append({"item_group": name, **counts, **_model_row(shares, chosen)})
    return _frame("group_means", rows)


def _tests(topics: pd.DataFrame, shares: SharesRight) -> pd.DataFrame:
    rows = []
    for (a, of_a), (b, of_b) in combinations(_answered(topics, shares).items(), 2):
        row: Row = {
            "group_a": a,
            "group_b": b,
            "method": "topics",
            "n_a": len(of_a),
            "n_b": len(of_b),
        }
        row["difference"] = shares.mean[of_a].mean() - shares.mean[of_b].mean()
        try:
            estimate = over_topics(shares, of_a, of_b)
            row |= {
                "se": estimate.se,
                "df": estimate.df,
                "t": estimate.t,
                "p_value": estimate.p_value,
            }
            row["ci_low"], row["ci_high"] = estimate.interval(-1, 1)
        except TooLittleData as reason:
            row["reason"] = str(reason)
        rows.append(row)
    tests = _frame("tests", rows)
    return tests.assign(p_adjusted=holm(tests["p_value"].to_numpy(float)))


def _agreement(topics: pd.DataFrame) -> pd.DataFrame:
    """Correlate the topics' shares with their own scores, such as their coherence."""
    scored = topics.dropna(subset=["score", "mean"])
    sets = [(str(name), own) for name, own in scored.groupby("item_group")]
    rows = []
    for name, own in [(ALL, scored), *(sets if len(sets) > 1 else [])] if sets else []:
        row: Row = {"measure": "spearman_score", "item_group": name, "n_topics": len(own)}
        means = own["mean"].round(12)  # Rounding keeps ties tied.
        if len(own) < _FEWEST_TO_CORRELATE:
            row["reason"] = f"fewer than {_FEWEST_TO_CORRELATE} topics have a score"
        elif means.nunique() == 1 or own["score"].nunique() == 1:
            row["reason"] = "the shares or the scores do not vary"
        else:
            row["value"] = rho = float(spearmanr(means, own["score"]).statistic)
            row["ci_low"], row["ci_high"] = spearman_interval(rho, len(own))
        rows.append(row)
    return _frame("agreement", rows)


def _by_rater_group(coded: _Coded, raters: Raters) -> pd.DataFrame:
    rows = []
    for code, group in enumerate(raters.groups):
        own = coded.answers.where(raters.group[coded.answers.rater] == code)
        if not len(own.item):
            continue
        balanced = apply_balance(own, raters.group, raters.groups, "none", 0)
        shares = shares_of(balanced, coded.topic, coded.chance)
        for name, chosen in _answered(coded.topics, shares).items():
            n_raters = len(np.unique(shares.rater[np.isin(shares.unit, chosen)]))
            about = {"rater_group": group, "item_group": name, "n_raters": n_raters}
            rows.append(about | _model_row(shares, chosen))
    return _frame("rater_group_means", rows)


def _raters(dataset: Dataset, answers: Answers, raters: Raters) -> pd.DataFrame:
    """Give each analyzed rater's own share. It describes them, and excludes nobody."""
    names = encode(dataset.ratings["participant"])[1]
    n = np.bincount(answers.rater, minlength=len(names))
    table = pd.DataFrame(
        {
            "participant": names,
            "rater_group": raters.table["rater_group"].to_numpy()[: len(names)],
            "n": n,
            "share_right": ratio(sums(answers.rater, answers.value, len(names)), n),
        }
    )
    return table[(n > 0) & has_raters(dataset)].reset_index(drop=True)


def _frame(name: str, rows: list[Row]) -> pd.DataFrame:
    common = {"question": CHOICE, "theme": ALL, "scope": THEIR_KIND, "reason": ""}
    return pd.DataFrame([common | row for row in rows], columns=_COLUMNS[name].split())
