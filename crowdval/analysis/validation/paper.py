"""A sentence and a methods paragraph for a paper."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from crowdval.analysis.dataset import Dataset
from crowdval.analysis.frames import ALL
from crowdval.analysis.options import Options
from crowdval.analysis.report import methods
from crowdval.analysis.validation.alt_test import ITEMS_A_RATER, PASSING_RATE
from crowdval.analysis.validation.finding import allowed_for, crowd_noun, with_interval
from crowdval.analysis.validation.statistics import CrowdValidation
from crowdval.analysis.validation.verdict import ModelStanding
from crowdval.reporting.wording import count, figure, listed, quoted
from crowdval.vocabulary import UNSTATED

_RELIABILITIES = {
    "alpha_interval": "Krippendorff's alpha (interval)",
    "alpha_nominal": "Krippendorff's alpha (nominal)",
    "split_half": "the split-half reliability",
}


def result_sentence(validation: CrowdValidation, further: str, simulated: bool) -> str:
    """Give the best model's figures. `further` says what else was found."""
    lead, models = validation.lead, validation.standings[0]
    name, unit = lead.model.name, lead.sample.predictions.unit
    if not lead.has(lead.main):
        return ""
    if len(models) > 1:
        name += f", the best of the {len(models)} models that we compared on these ratings,"
    text = f"On {count(lead.n_items, f'rated {unit}')}, "
    if lead.main == "kappa":
        accuracy = with_interval(lead, "accuracy", as_share=True)
        text += f"{name} gave the label of {crowd_noun(lead)} in {accuracy} of cases, with a "
        text += f"kappa of {with_interval(lead, 'kappa')}"
    else:
        text += f"{name} had a Spearman correlation of {with_interval(lead, 'spearman')} with "
        text += crowd_noun(lead)
    if lead.has("bias"):
        text += f", a bias of {with_interval(lead, 'bias')} and a mean absolute error of "
        text += f"{figure(lead.get('mae'))} scale points"
    sentences = [
        f"{text}.",
        _held_out(lead),
        _alt_test(lead, validation.options.allowance),
        further,
    ]
    return " ".join(filter(None, ["[Simulated ratings.]" if simulated else "", *sentences]))


def _held_out(lead: ModelStanding) -> str:
    rater, own = (f"{kind}_{lead.compared}" for kind in ("held_out", "matched"))
    if not lead.has(rater) or not lead.has(own):
        return ""
    if lead.compared == "accuracy":
        return (
            f"A held-out rater put {lead.get(rater):.0%} of pairs in the remaining raters' order, "
            f"and the model {lead.get(own):.0%}."
        )
    return (
        f"Against the remaining raters, a held-out rater reached {figure(lead.get(rater))} and "
        f"the model {figure(lead.get(own))}."
    )


def _alt_test(lead: ModelStanding, epsilon: float) -> str:
    if not lead.has("winning_rate"):
        return ""
    rate = lead.get("winning_rate")
    return (
        f"It {'passed' if rate >= PASSING_RATE else 'failed'} the alt-test at epsilon {epsilon:g} "
        f"(winning rate {figure(rate)}, advantage {figure(lead.get('advantage'))})."
    )


def methods_paragraph(
    validation: CrowdValidation,
    dataset: Dataset,
    frames: Mapping[str, pd.DataFrame],
    plan: Options,
    further: str,
) -> str:
    """Describe what was done. `frames` are the task's own, and `plan` has the balance."""
    sample, counted = validation.lead.sample, frames["sample"]
    crowd, unit = sample.crowd, sample.predictions.unit
    used = counted[counted["used"]]
    raters, answers = int(used["n_raters"].sum()), int(used["n_answers"].sum())
    who = f" from {count(raters, 'rater')}" if crowd.names_raters else ""
    sentences = [
        _draw(validation),
        f"We analyzed {count(answers, 'answer')}{who} on {count(len(sample.row), unit)}.",
        _question(validation, dataset),
    ]
    if study := dataset.study:
        shown = count(min(study.items_per_participant, len(sample.row)), unit)
        sentences.append(methods.procedure(dataset, f"{shown} in random order"))
    if crowd.names_raters:
        sentences.append(methods.exclusions(counted, dataset))
    if crowd.is_balanced and not crowd.labels:
        groups = [name for name in used["rater_group"].unique() if name != UNSTATED]
        sentences.append(methods.balance(plan, groups))
    sentences += [among_raters(validation, frames["agreement"]), *_statistics(validation), further]
    return methods.paragraph(sentences, dataset.simulated)


def among_raters(validation: CrowdValidation, agreement: pd.DataFrame) -> str:
    """Say how far the raters agree with each other, from the task's frame `agreement`."""
    question = validation.lead.sample.crowd.question
    for row in agreement.dropna(subset="value").to_dict("records"):
        is_whole = row.get("theme", ALL) == ALL and row.get("question", question) == question
        if is_whole and row["measure"] in _RELIABILITIES:
            return f"Among the raters, {_RELIABILITIES[row['measure']]} was {figure(row['value'])}."
    return ""


def _draw(validation: CrowdValidation) -> str:
    sample = validation.lead.sample
    predictions = sample.predictions
    if (record := predictions.record) is None:
        if not predictions.random_sample or len(sample.row) == len(predictions):
            return ""
        return f"The rated items were drawn at random from {len(predictions):,}."
    corpus = count(record.units, record.unit)
    if record.unit != "document":
        corpus += f" of {count(record.documents, 'document')}"
    text = f"From {corpus} we drew {record.size:,} at random, with known probabilities"
    text += f", in strata of the predictions of {record.models[0]}." if record.models else "."
    if record.blinded:
        text += " Authors' names and party tags were masked."
    if record.inherited:
        text += f" Each {record.unit} carried the prediction for its whole document."
    return text


def _question(validation: CrowdValidation, dataset: Dataset) -> str:
    crowd = validation.lead.sample.crowd
    asked = dataset.study.questions if dataset.study else {}
    prompts = [asked[crowd.question]] if crowd.question in asked else asked.values()
    prompt = " and ".join(quoted(own.prompt, 300) for own in prompts)
    if crowd.labels:
        how = f"chose one of the labels {listed(map(quoted, crowd.labels), 20)}"
    elif scale := crowd.scale:
        low, high = f"{scale.low:g}", f"{scale.high:g}"
        if scale.ends and all(scale.ends):
            low, high = f"{low} ({scale.ends[0]})", f"{high} ({scale.ends[1]})"
        how = f"answered on a scale from {low} to {high}"
    else:
        how = "chose among items, whose positions we estimated by a logit model with a normal prior"
    return f"Asked {prompt}, raters {how}." if prompt else f"Raters {how}."


def _statistics(validation: CrowdValidation) -> list[str]:
    lead, frames = validation.lead, validation.frames
    sample, measured = lead.sample, set(frames["validation"].dropna(subset="value")["measure"])
    sentences = []
    if sample.crowd.labels:
        sentences.append(
            "We compared each predicted label with the raters' majority by accuracy, macro F1 and "
            "Cohen's kappa. Labels tied for the majority counted in equal parts."
        )
        if any(np.any(m.values[sample.row] == len(sample.crowd.labels)) for m in sample.models):
            sentences.append("A predicted label that no rater gave counted as wrong.")
    else:
        errors = ", bias and mean absolute error" if "bias" in measured else ""
        sentences.append(
            f"We compared the scores with {crowd_noun(lead)} by Spearman's correlation{errors}."
        )
    if any(own.n_items < len(sample.row) for own in validation.standings[0]):
        sentences.append("Items without a prediction were left out of that model's agreement.")
    if f"held_out_{lead.compared}" in measured:
        sentences.append(
            "As a yardstick, we scored each rater, and the model in their place, against the "
            "remaining raters."
        )
    if "winning_rate" in measured:
        sentences.append(
            "We ran the alternative annotator test (Calderon, Reichart and Dror 2025) on raters "
            f"with {ITEMS_A_RATER} shared items or more, with an epsilon of "
            f"{validation.options.allowance:g}."
        )
    if sample.predictions.probability is not None:
        sentences.append("Items were weighted by the inverse of their probability of being drawn.")
    sentences.append(
        "The 95% intervals rest on linearized standard errors, clustered by "
        f"{allowed_for(validation)}, with Satterthwaite's degrees of freedom."
    )
    if frames["model_tests"]["p_value"].notna().any():
        sentences.append(
            "Models were compared by paired tests with the same errors, and Holm's adjustment."
        )
    return sentences
