"""Corrected estimates for every question of a validation, as its report takes them in."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from crowdval.analysis.estimates import report, sentences
from crowdval.analysis.estimates.evidence import gather_evidence, is_comparison
from crowdval.analysis.estimates.formula import Formula, read_formula
from crowdval.analysis.estimates.table import Wanted, estimate_question
from crowdval.analysis.estimates.targets import coefficients, groups, whole_corpus
from crowdval.analysis.inference import TooLittleData, one_thread
from crowdval.analysis.validation.addition import Addition
from crowdval.analysis.validation.matching import RatedSample
from crowdval.analysis.validation.options import ValidationOptions
from crowdval.errors import CrowdvalError
from crowdval.reporting.wording import listed, quoted
from crowdval.tables import normalize_name

_THE_ANSWER = {"", "y", "value", "rating", "answer", "label", "outcome", "crowd", "mean", "score"}
"""Left of a formula's ``~``, these mean the raters' answer to every question."""


@one_thread()
def corrected_estimates(
    samples: Sequence[RatedSample], options: ValidationOptions, simulated: bool
) -> Addition:
    """Estimate what raters would say of the whole corpus, or say why that cannot be done."""
    wanted = _wanted(samples, options)
    results, refusals = [], []
    for sample, own in zip(samples, wanted, strict=True):
        try:
            results.append(_estimate(sample, own))
        except TooLittleData as reason:
            refusals.append((sample.crowd.question, reason))
    if not results:
        line = f"No corrected estimate for the corpus: {refusals[0][1]}."
        return Addition(details=[line], blocks=[line])
    main = results[0]
    notes = [note for result in results for note in sentences.notes(result, len(samples) > 1)]
    notes += [f"No corrected estimate for {name}: {reason}." for name, reason in refusals]
    grids = [grid for result in results for grid in report.grids(result, options.formula)]
    headline = sentences.headline(main, options.formula)
    return Addition(
        frames={"estimates": pd.concat([result.frame for result in results], ignore_index=True)},
        details=[*headline, *sentences.doubts(main)],
        notes=list(dict.fromkeys(notes)),
        blocks=[" ".join(headline), *sentences.doubts(main), sentences.estimand(main), *grids],
        figures=report.figures(main, simulated),
        tables={"estimates": grids},
        for_paper=sentences.for_paper(main),
        methods=sentences.methods(main),
    )


def _estimate(sample: RatedSample, wanted: list[Wanted]) -> sentences.QuestionEstimates:
    evidence = gather_evidence(sample)
    if is_comparison(sample.crowd):
        wanted = [Wanted(own.targets.without_origin()) for own in wanted]
    wanted = [
        replace(own, targets=own.targets.within(evidence.draw.covered))
        for own in wanted
        if own.targets.names
    ]
    if not wanted:
        raise TooLittleData(
            "choices between items fix no zero, so the corpus has no mean. Differences can be "
            "estimated: add --by or --formula"
        )
    return sentences.QuestionEstimates(
        sample, evidence, estimate_question(sample, evidence, wanted)
    )


def _wanted(samples: Sequence[RatedSample], options: ValidationOptions) -> list[list[Wanted]]:
    """List each question's targets. A wrong option is refused even if nothing can be estimated."""
    corpus, by = samples[0].predictions, list(dict.fromkeys(options.by))
    shared = [Wanted(whole_corpus(len(corpus)))]
    shared += [Wanted(groups(corpus, name, f"{name}=" if len(by) > 1 else "")) for name in by]
    if not options.formula:
        return [shared for _ in samples]
    formula = read_formula(options.formula)
    outcomes, targets = _outcomes(formula, samples), coefficients(corpus, formula)
    return [
        [*shared, Wanted(targets, outcomes[place])] if place in outcomes else shared
        for place in range(len(samples))
    ]


def _outcomes(formula: Formula, samples: Sequence[RatedSample]) -> dict[int, str | None]:
    """Find the questions that a formula is about, each with the label that it names, if any."""
    name = normalize_name(formula.outcome) or formula.outcome
    crowds = list(enumerate(sample.crowd for sample in samples))
    by_label: dict[int, str | None] = {
        place: label
        for place, crowd in crowds
        for label in sorted(crowd.labels, key=lambda label: label == formula.outcome)
        if label.casefold() == formula.outcome.casefold()
    }
    named = [place for place, crowd in crowds if normalize_name(crowd.question) == name]
    if named or by_label:
        return dict.fromkeys(named) or by_label
    if name in _THE_ANSWER:
        return dict.fromkeys(range(len(samples)))
    names = [word for _, crowd in crowds for word in (crowd.question, *crowd.labels)]
    raise CrowdvalError(
        f"--formula has {quoted(formula.outcome)} before the ~, where the raters' answer belongs; "
        f"choose from {listed(names, 12)}."
    )
