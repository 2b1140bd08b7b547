"""Settle a sample's task and question, and which predictions the answers will test."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from crowdval.assembly.sampling.population import CorpusUnits
from crowdval.assembly.sampling.predictions import (
    NO_LABEL,
    UnitPredictions,
    as_labels,
    as_numbers,
    holds_numbers,
    label_key,
    labels_in,
)
from crowdval.assembly.sampling.request import BEST_WORST, CATEGORY, LIKERT, PAIRS, SampleRequest
from crowdval.errors import CrowdvalError
from crowdval.study.language import Language

MODEL_COLUMN = "crowdval"

_FEWEST_PREDICTED = 0.25  # With less, most of the pay would go to items that test nothing.
_BARE_ANSWERS = {"yes", "no", "y", "n", "true", "false", "maybe", "unsure", "unclear"}


@dataclass
class SampleQuestion:
    """What raters will be asked, and the predictions of their answers.

    Attributes:
        labels: The answers of a category, or the points of a scale; none for the usual ones.
        is_political: Whether it asks for the leaning that a crowdval model scores.
        models: The predictions that answers can be compared with.
        guide: The predictions that the sample is spread over.
    """

    task: str
    labels: tuple[str, ...]
    is_political: bool
    guide: UnitPredictions
    models: list[UnitPredictions] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def are_labels_bare(self) -> bool:
        """Whether the labels mean nothing without a question, as numbers or Yes and No do."""
        keys = map(label_key, self.labels)
        return all(isinstance(key, float) or key in _BARE_ANSWERS for key in keys)


def check_wording(request: SampleRequest, task: str) -> None:
    """Refuse --question and --labels that do not fit a task."""
    wanted = 2 if task == BEST_WORST else 1
    if len(request.questions) not in (0, wanted):
        how = "twice, for the most and then the least" if task == BEST_WORST else "once"
        raise CrowdvalError(f"For the task {task}, give --question {how}.")
    labels = request.labels
    if labels and task in (PAIRS, BEST_WORST):
        raise CrowdvalError(f"The task {task} takes no --labels; drop them.")
    if labels and task == LIKERT and not (2 <= len(labels) <= 11 and labels[0] and labels[-1]):
        raise CrowdvalError(
            "--labels needs one label for each of the scale's 2 to 11 points, of which those "
            'between the ends may be empty, as in "Very negative||||Very positive" for five.'
        )


def settle_question(
    request: SampleRequest, population: CorpusUnits, language: Language
) -> SampleQuestion:
    """Choose the task by the first prediction column, unless it was named, and read them all."""
    task, source = request.task, request.corpus.name
    if task is None:
        first = next(iter(population.predictions.values()), [])
        is_category = not holds_numbers(first) or any("=" in label for label in request.labels)
        task = CATEGORY if is_category else LIKERT
    check_wording(request, task)
    for name, cells in population.predictions.items():
        if all(cell.casefold() in NO_LABEL for cell in set(cells)):
            raise CrowdvalError(f"{source}: the column {name} is empty; name another.")
    if task == CATEGORY:
        codes = _label_codes(request, population, language)
        labels = tuple(dict.fromkeys(codes.values()))
        read = [as_labels(population, name, codes) for name in population.predictions]
    else:
        labels = request.labels
        read = [as_numbers(population, name, labels, source) for name in population.predictions]
    models, notes = [model for model, _ in read], [note for _, own in read for note in own]
    if not request.uses_model:
        _check_predicted(models[0], len(population.documents), request)
        return SampleQuestion(task, labels, False, models[0], models, notes)

    scores = UnitPredictions(MODEL_COLUMN, _scores(population, request))
    tested = _as_sides(scores, labels, language) if task == CATEGORY else scores
    if tested is None:
        notes.append(
            "The labels do not name the model's two sides (Liberal and Conservative, or Left and "
            "Right), so its scores only spread the sample, and are not tested."
        )
    return SampleQuestion(
        task, labels, True, scores, [tested, *models] if tested else models, notes
    )


def _check_predicted(first: UnitPredictions, units: int, request: SampleRequest) -> None:
    if (predicted := units - first.missing()) < _FEWEST_PREDICTED * units:
        raise CrowdvalError(
            f"{request.corpus.name}: {first.name} has a prediction for only {predicted:,} of "
            f"{units:,} {request.unit}s, so most ratings would test nothing; fill it in, or sample "
            "a file of the rows that have one."
        )


def _label_codes(
    request: SampleRequest, population: CorpusUnits, language: Language
) -> dict[str | float, str]:
    """Give the label that each prediction stands for: itself, or as in ``0=No``."""
    labels = tuple(filter(None, request.labels))
    if not labels and request.uses_model:
        labels = _sides(language)[0 if language.is_us else 1]
    if not labels:
        labels = labels_in(population, request.corpus.name)
    elif all("=" in label for label in labels):
        pairs = [[part.strip() for part in label.split("=", 1)] for label in labels]
        return {label_key(key): label for code, label in pairs for key in (label, code)}
    if len(labels) < 2:
        raise CrowdvalError('The task category needs two labels or more, as in --labels "Yes|No".')
    return {label_key(label): " ".join(label.split()) for label in labels}


def _sides(language: Language) -> list[tuple[str, str]]:
    return [
        (language.gettext("Liberal"), language.gettext("Conservative")),
        (language.gettext("Left"), language.gettext("Right")),
    ]


def _scores(population: CorpusUnits, request: SampleRequest) -> NDArray[np.float64]:
    scores = np.concatenate(population.scores)
    if (share := np.isfinite(scores).mean()) < _FEWEST_PREDICTED:
        raise CrowdvalError(
            f"The model can score only {share:.0%} of the {request.unit}s of "
            f"{request.corpus.name}, whose language or subject is not its own; name your own "
            "predictions with --prediction-column, or train a model on this corpus."
        )
    return scores


def _as_sides(
    scores: UnitPredictions, labels: tuple[str, ...], language: Language
) -> UnitPredictions | None:
    """Label each unit by the sign of its score, if two of the labels are the sides."""
    spelled = {label_key(label): label for label in labels}
    for sides in [*_sides(language), *_sides(Language()), ("Democrat", "Republican")]:
        left, right = (spelled.get(label_key(side)) for side in sides)
        if left and right and scores.numbers is not None:
            names = ["", left, right]
            which = np.select([scores.numbers <= 0, scores.numbers > 0], [1, 2], 0)
            return UnitPredictions(scores.name, labels=[names[side] for side in which.tolist()])
    return None
