"""Make a study's items from a sample of a corpus."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from crowdval.assembly.new_study import BuiltItems, unrated_folder
from crowdval.assembly.sampling.request import SampleRequest
from crowdval.assembly.sampling.study import study_of_sample
from crowdval.model.progress import Progress, silent
from crowdval.tables import TableSource, origin_of


def sample_items(
    corpus: TableSource,
    study: str | Path = "instance",
    *,
    size: int | None = None,
    unit: Literal["sentence", "passage", "document"] = "passage",
    prediction_columns: str | Sequence[str] = (),
    model: str | Path | None = None,
    task: str | None = None,
    question: str | Sequence[str] = (),
    labels: str | Sequence[str] = (),
    rater_groups: Literal["political", "none"] | None = None,
    blind: bool = True,
    text_column: str = "text",
    author_column: str | None = None,
    name_column: str | None = None,
    seed: int = 0,
    recruiter: str | None = None,
    language: str | None = None,
    encoding: str | None = None,
    progress: Progress = silent,
) -> BuiltItems:
    """Draw texts from a corpus with known probabilities, as ``build-items --sample`` does.

    It writes ``items.csv``, ``predictions.csv``, and ``study.toml`` if there is none.

    Args:
        corpus: A table of texts: a file, several, a folder or a DataFrame.
        study: The study folder. It must have no real ratings.
        size: How many to draw; by default 300, or fewer if they are long.
        unit: What to draw. A passage is whole sentences, about 60 words.
        prediction_columns: The corpus's columns with models' numbers or labels.
        model: A model folder or ``builtin``, which scores each unit. Without any
            `prediction_columns` it is the study's own, else the built-in one.
        task: ``likert``, ``category``, ``pairs`` or ``best-worst``; by default ``category`` for
            predictions that are labels, and ``likert`` for numbers.
        question: What raters are asked. For ``best-worst``, two: of the most, and of the least.
        labels: The answers of a category, or a label for each point of a scale, as a list or as
            ``"A|B|C"``. By default a category has the labels that the models give.
        rater_groups: Whether raters are balanced by their politics; by default only if
            a crowdval model is tested.
        blind: Mask each author's name, and party tags.
        text_column: The column with the texts.
        author_column: The column that says who wrote each; by default ``author``, if there is one.
        name_column: The column with their names, if authors are ids; by default ``author_name``.
        seed: Seed for the draw.
        recruiter: ``prolific`` or ``link``, for a new ``study.toml``; by default ``prolific``.
        language: What a new ``study.toml`` is written in; by default the corpus's, or English.
        encoding: How to read tables that are not Unicode, such as ``cp1250``.
        progress: Called with each stage's name.
    """
    if isinstance(labels, str):
        labels = labels.split("|") if labels.strip() else ()
    request = SampleRequest(
        corpus=origin_of(corpus, encoding),
        size=size,
        unit=unit,
        prediction_columns=_each(prediction_columns),
        model=model,
        task=task,
        questions=_each(question),
        labels=_each(labels),
        rater_groups=rater_groups,
        blind=blind,
        text_column=text_column,
        author_column=author_column,
        name_column=name_column,
        seed=seed,
        recruiter=recruiter,
        language=language,
    )
    return study_of_sample(unrated_folder(study), request, progress)


def _each(given: str | Sequence[str]) -> tuple[str, ...]:
    return tuple(str(text).strip() for text in ([given] if isinstance(given, str) else given))
