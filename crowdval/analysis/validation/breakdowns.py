"""Where a model does well and badly: by author, rater group, label and item."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from crowdval.analysis.agreement import spearman_interval
from crowdval.analysis.frames import Row
from crowdval.analysis.inference import Estimate, Floats, TooLittleData, sums
from crowdval.analysis.validation import measures
from crowdval.analysis.validation.agreement import Agreement, attempt
from crowdval.analysis.validation.matching import RatedSample
from crowdval.analysis.validation.models import ModelAnswers
from crowdval.analysis.validation.scoring import label_counts
from crowdval.analysis.validation.uncertainty import FEWEST_ITEMS, correlation_interval

ITEMS_AN_AUTHOR = 5
"""An author needs so many rated items to count in the correlation over authors."""
_FEWEST_AUTHORS = 5
_MOST_AUTHORS = 100  # who get every measure, with intervals


def item_table(agreement: Agreement, model: ModelAnswers) -> pd.DataFrame:
    """Set each item's prediction beside the crowd's answer, the most different first.

    `difference` is the prediction less the mean rating where the scale is the raters', and else
    the difference of their percentile ranks, from -1 to 1. For labels, it is the share of raters
    who gave the majority's label less the share who gave the model's.
    """
    scorer = agreement.scorer(model)
    sample, weight = scorer.sample, scorer.clusters.weight
    crowd, predicted = sample.crowd, model.values[sample.row]
    table = crowd.items[["item", "display"]].assign(
        author=np.asarray(sample.predictions.author[sample.row], dtype=object),
        n=np.bincount(crowd.item),
        weight=sample.weight,
    )
    if crowd.labels:
        counts = np.pad(label_counts(crowd), ((0, 0), (0, 1)))
        given = counts[np.arange(len(counts)), predicted.astype(np.intp)]
        whole = scorer.whole
        majority = pd.Series(np.array(crowd.labels, dtype=object)[whole.value.astype(np.intp)])
        table["prediction"] = _spelled(sample, model)
        table["crowd"] = majority.groupby(whole.owner).agg(" / ".join)
        table["difference"] = (counts.max(axis=1) - given) / table["n"]
    else:
        means = scorer.whole.value
        ranks = measures.mid_ranks(predicted, weight) - measures.mid_ranks(means, weight)
        difference = predicted - means if model.on_scale else ranks
        table = table.assign(prediction=predicted, crowd=means, difference=difference)
    order = np.lexsort((-table["n"].to_numpy(), -table["difference"].abs().round(9).to_numpy()))
    return table.iloc[order]


def _spelled(sample: RatedSample, model: ModelAnswers) -> list[str]:
    """Spell each item's predicted label as raters do or, if none gave it, as the model did."""
    labels, written = sample.crowd.labels, sample.predictions.models[model.name][sample.row]
    places = model.values[sample.row].astype(np.intp)
    return [
        labels[place] if place < len(labels) else str(text)
        for place, text in zip(places, written, strict=True)
    ]


def confusion_matrix(agreement: Agreement, model: ModelAnswers) -> pd.DataFrame:
    """Count items by the crowd's majority and the model's label. `share` is weighted."""
    scorer = agreement.scorer(model)
    whole, labels = scorer.whole, list(scorer.sample.crowd.labels)
    spelled = np.array(_spelled(scorer.sample, model), dtype=object)
    cells = pd.DataFrame(
        {
            "crowd_label": pd.Categorical.from_codes(whole.value.astype(np.intp), pd.Index(labels)),
            "model_label": pd.Categorical(
                spelled[whole.owner], list(dict.fromkeys([*labels, *sorted(set(spelled))]))
            ),
            "n": whole.part,
            "share": whole.part * scorer.clusters.weight[whole.owner],
        }
    )
    totals = cells.groupby(["crowd_label", "model_label"], observed=False).sum().reset_index()
    return totals.astype({"crowd_label": str, "model_label": str})


def by_rater_group(sample: RatedSample) -> Iterator[Row]:
    """Yield each model's agreement with each group's raters alone."""
    crowd = sample.crowd.unbalanced()
    codes = np.unique(crowd.group)
    for code in codes if len(codes) > 1 else ():
        own = crowd
        if crowd.preferences is not None:
            own = replace(own, preferences=crowd.preferences.where(crowd.preferences.group == code))
        agreement = Agreement(replace(sample, crowd=own).where(crowd.group == code))
        common: Row = {"rater_group": crowd.groups[code]}
        common["n_raters"] = len(np.unique(crowd.rater[crowd.group == code]))
        for model in sample.models:
            for row in agreement.against_crowd(model):
                # Positions are of all raters together, so only choices tell groups apart.
                if crowd.preferences is None or row["measure"] == "accuracy":
                    yield {"model": model.name} | common | row


def author_means(agreement: Agreement, model: ModelAnswers) -> pd.DataFrame:
    """Give each named author's `n_items`, and the weighted means of what single items have."""
    scorer = agreement.scorer(model)
    sample, whole = scorer.sample, scorer.whole
    predicted, weight = model.values[sample.row], sample.weight
    values: dict[str, Floats] = {}
    if sample.crowd.labels:
        values["accuracy"] = sums(whole.owner, whole.part * (predicted[whole.owner] == whole.value))
    else:
        values = {"model_mean": predicted, "crowd_mean": whole.value}
    if model.on_scale:
        values |= {"bias": predicted - whole.value, "mae": np.abs(predicted - whole.value)}
    author = np.asarray(sample.predictions.author[sample.row], dtype=object)
    totals = pd.DataFrame(values).mul(weight, axis=0).assign(weight=weight, n_items=1)
    totals = totals.groupby(author).sum().drop(index="", errors="ignore")
    return totals[list(values)].div(totals["weight"], axis=0).assign(n_items=totals["n_items"])


def by_author(agreement: Agreement) -> Iterator[Row]:
    """Yield each author's results. One with few items gets only the plain means."""
    sample = agreement.sample
    author = pd.Series(np.asarray(sample.predictions.author[sample.row], dtype=object))
    sizes = author[author != ""].value_counts().head(_MOST_AUTHORS)
    large = {
        name: Agreement(sample.of_items((author == name).to_numpy()))
        for name in sizes.index[sizes >= FEWEST_ITEMS]
    }
    for model in sample.models:
        try:
            means = author_means(agreement, model)
        except TooLittleData:
            continue
        means = means.sort_values("n_items", ascending=False, kind="stable")
        for name, own in means.to_dict("index").items():
            rows: dict[object, Row] = {
                measure: {"measure": measure, "value": value, "n_items": own["n_items"]}
                for measure, value in own.items()
                if measure != "n_items"
            }
            for row in large[name].against_crowd(model) if name in large else ():
                if "value" in row:
                    rows[row["measure"]] = row
            yield from ({"model": model.name, "author": name} | row for row in rows.values())


def over_authors(agreement: Agreement, model: ModelAnswers) -> Iterator[Row]:
    """Yield the Spearman correlation of authors' mean scores, if there are enough authors."""
    try:
        means = author_means(agreement, model)
    except TooLittleData:
        return
    means = means[means["n_items"] >= ITEMS_AN_AUTHOR]

    def correlate() -> Row:
        x, y = (means[name].to_numpy().round(9) for name in ("model_mean", "crowd_mean"))
        rho = measures.spearman(x, y, np.full(len(means), 1 / len(means)))[0]
        low, high = spearman_interval(rho, len(means))
        if np.isnan(low):  # A few authors may well be in the same order by luck.
            low, high = correlation_interval(Estimate(rho, 0, np.inf), len(means))
        return {"value": rho, "ci_low": low, "ci_high": high, "n_items": len(means)}

    if "model_mean" in means and len(means) >= _FEWEST_AUTHORS:
        yield attempt("spearman_over_authors", correlate)
