"""Draw the sample, and write its items, the predictions of all units and the settings."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from crowdval.analysis.validation.rule import ITEMS_TO_JUDGE
from crowdval.assembly.loading import read_settings
from crowdval.assembly.new_study import BuiltItems, SampleWording, check_sources_kept, write_study
from crowdval.assembly.sampling.population import CorpusUnits, read_population
from crowdval.assembly.sampling.question import (
    MODEL_COLUMN,
    SampleQuestion,
    check_wording,
    settle_question,
)
from crowdval.assembly.sampling.request import BEST_WORST, CATEGORY, PAIRS, SampleRequest
from crowdval.assembly.sampling.showing import CUT_MARK, show_units
from crowdval.errors import CrowdvalError
from crowdval.model.lexicon import resolve_model
from crowdval.model.progress import Progress
from crowdval.model.unit_scores import UnitScorer
from crowdval.study import Item
from crowdval.study.drawing import SamplingDesign, plan_draw
from crowdval.study.folder import PREDICTIONS_FILE, SETTINGS_FILE
from crowdval.study.items import MAX_ITEM_CHARACTERS
from crowdval.study.language import ENGLISH, new_study_language
from crowdval.study.origin import Origin, SampleRecord, read_origin
from crowdval.tables import normalize_name, write_atomically
from crowdval.tables.writing import delimited_chunks
from crowdval.text.blinding.masking import Blinded

_OWN_COLUMNS = ("item", "author", "probability", "document", "stratum")
_USUAL_SIZE, _SMALLEST_USUAL_SIZE = 300, 50
_USUAL_WORDS = 27_000  # In all the items together; longer units make a smaller sample.
_TIMES_THE_READING = {PAIRS: 3, BEST_WORST: 2}
_MOST_CUT = 0.2
_WHOSE_PREDICTIONS = (
    "This tests a crowdval model's scores of political leaning. To test labels or scores that are "
    "in the corpus, give --prediction-column."
)


def study_of_sample(folder: Path, request: SampleRequest, progress: Progress) -> BuiltItems:
    """Sample a corpus into a study's folder."""
    _check_folder(folder, request)
    request = _with_own_settings(folder, request)
    new_study_language(folder, request.language, ENGLISH)  # Refused now, not after the reading.
    if request.task:
        check_wording(request, request.task)
    scorer = UnitScorer(resolve_model(request.model, folder)) if request.uses_model else None

    progress(f"Reading the {request.unit}s", None)
    population = read_population(request, scorer)
    _check_lengths(population, request)
    language = new_study_language(folder, request.language, population.language)
    question = settle_question(request, population, language)
    size = request.size or _usual_size(population, question.task)
    authors = population.author_codes()
    design = plan_draw(question.guide.bands(size), authors, size)
    drawn = design.draw(authors, population.documents, request.seed).tolist()

    progress("Fetching the sample", None)
    shown = show_units(request, population, drawn, language)
    items = [
        _item(population, question, design, unit, text, request)
        for unit, text in zip(drawn, shown.texts, strict=True)
    ]
    others = population.shareable_columns()
    headers = _headers([*(model.name for model in question.models), *others])
    models = tuple(headers[: len(question.models)])
    has_own_model = len(models) > len(request.prediction_columns)
    record = SampleRecord(
        corpus=request.corpus.name,
        unit=request.unit,
        units=len(population.documents),
        documents=len(population.counts),
        size=len(items),
        models=models,
        crowdval_column=models[0] if has_own_model else None,
        inherited=bool(request.prediction_columns) and max(population.counts) > 1,
        blinded=request.blind,
    )
    origin = Origin(
        model=scorer.lexicon.name if scorer else None,
        fingerprint=scorer.lexicon.fingerprint if scorer else None,
        options={"sample": record.corpus, "size": size, "unit": record.unit, "seed": request.seed},
        sample=record,
    )
    notes = [
        *(scorer.warnings() if scorer else []),
        *([_WHOSE_PREDICTIONS] if request.model is None and request.uses_model else []),
        *_notes_on_corpus(population, question, record, size),
        *question.notes,
        *shown.notes,
    ]
    built = write_study(
        folder,
        items,
        origin,
        notes=notes,
        task=question.task,
        item_language=population.language,
        recruiter=request.recruiter,
        language=request.language,
        wording=_wording(request, question, shown.texts),
    )

    progress("Writing the predictions", None)
    # An earlier sample's file must not outlive an interruption here.
    (folder / PREDICTIONS_FILE).unlink(missing_ok=True)
    columns = [*_OWN_COLUMNS[:3], *models, *_OWN_COLUMNS[3:], *headers[len(models) :]]
    rows = _prediction_rows(population, question, design, others, request.unit)
    write_atomically(folder / PREDICTIONS_FILE, delimited_chunks(columns, rows))
    predicted = question.models[0].cells() if question.models else None
    return replace(
        built,
        flags=_flags(items, shown.texts),
        masked=tuple(text.masked for text in shown.texts),
        predictions=tuple(predicted[unit] for unit in drawn) if predicted else (),
    )


def _check_folder(folder: Path, request: SampleRequest) -> None:
    check_sources_kept(folder, request.corpus)
    path, origin = folder / PREDICTIONS_FILE, read_origin(folder)
    is_read = any(source.resolve() == path.resolve() for source in request.corpus.paths)
    if path.exists() and (is_read or not (origin and origin.sample)):
        raise CrowdvalError(
            f"{path} would be replaced by the study's own file of that name; rename it, or name "
            "another folder with --study."
        )
    if origin and not origin.sample and (folder / SETTINGS_FILE).exists():
        raise CrowdvalError(
            f"{folder / SETTINGS_FILE} was written for other items, and its question, length and "
            "cost would not suit a sample; delete it, or name another folder with --study."
        )
    for source in request.corpus.paths:
        if source.is_dir() and folder.resolve().is_relative_to(source.resolve()):
            raise CrowdvalError(
                f"{folder} is inside the corpus {source}, so its files would count as documents; "
                "name another folder with --study."
            )


def _with_own_settings(folder: Path, request: SampleRequest) -> SampleRequest:
    """Take the task, language and labels from a ``study.toml`` that is already there."""
    path = folder / SETTINGS_FILE
    if not path.exists():
        return request
    settings, task_settings, _ = read_settings(path)
    if "probability" not in settings.item_columns:
        raise CrowdvalError(
            f"{path} has format_version = 1, which knows no samples; set it to 2, or name another "
            "folder with --study."
        )
    keys = task_settings.model_dump()
    first = keys["questions"][0] if "questions" in keys else keys
    labels = tuple(first.get("labels", ()))
    prompts = tuple(value for key, value in first.items() if key.endswith("prompt"))
    asked = [label.split("=", 1)[-1].strip() for label in request.labels]
    differences = {
        "another task": request.task not in (None, settings.task),
        "another question": request.questions not in ((), prompts),
        "other labels": request.labels not in ((), labels) and tuple(asked) != labels,
        "other rater groups": request.rater_groups
        not in (None, "political" if settings.rater_group.groups else "none"),
    }
    for what, differs in differences.items():
        if differs:
            raise CrowdvalError(
                f"{path} already has {what}, and is never changed for you; edit or delete it, or "
                "name another folder with --study."
            )
    language = request.language or settings.language
    return replace(request, task=settings.task, labels=request.labels or labels, language=language)


def _check_lengths(population: CorpusUnits, request: SampleRequest) -> None:
    if (share := population.too_long / len(population.counts)) > _MOST_CUT:
        raise CrowdvalError(
            f"{share:.0%} of the documents of {request.corpus.name} are over the "
            f"{MAX_ITEM_CHARACTERS:,} characters that a page shows, so raters would judge only "
            "their openings; use --unit passage."
        )


def _usual_size(population: CorpusUnits, task: str) -> int:
    words_each = max(population.words / len(population.documents), 1)
    affordable = _USUAL_WORDS / (words_each * _TIMES_THE_READING.get(task, 1))
    return min(max(int(round(affordable, -1)), _SMALLEST_USUAL_SIZE), _USUAL_SIZE)


def _item(
    population: CorpusUnits,
    question: SampleQuestion,
    design: SamplingDesign,
    unit: int,
    text: Blinded,
    request: SampleRequest,
) -> Item:
    document, numbers = int(population.documents[unit]), question.guide.numbers
    has_score = numbers is not None and np.isfinite(numbers[unit])
    return Item(
        theme="",
        item=population.item_id(document, int(population.parts[unit]), request.unit),
        score=float(numbers[unit]) if numbers is not None and has_score else None,
        display=text.text,
        picked_by="sample",
        author=population.authors[document],
        probability=float(design.probabilities[design.strata[unit]]),
    )


def _headers(names: Sequence[str]) -> list[str]:
    """Keep each column's name, unless the file has its own use for it."""
    taken, headers = set(_OWN_COLUMNS), []
    for name in names:
        while normalize_name(name) in taken:
            name = f"corpus_{name}"
        taken.add(normalize_name(name))
        headers.append(name)
    return headers


def _prediction_rows(
    population: CorpusUnits,
    question: SampleQuestion,
    design: SamplingDesign,
    others: dict[str, list[str]],
    unit: str,
) -> Iterator[list[object]]:
    probabilities, strata = design.probabilities.tolist(), iter(design.strata.tolist())
    models = [iter(model.cells()) for model in question.models]
    for document, count in enumerate(population.counts):
        author, number = population.authors[document], population.numbers[document]
        about = [cells[document] for cells in others.values()]
        for part in range(count):
            item, stratum = population.item_id(document, part, unit), next(strata)
            predictions = [next(model) for model in models]
            yield [item, author, probabilities[stratum], *predictions, number, stratum + 1, *about]


def _wording(
    request: SampleRequest, question: SampleQuestion, texts: Sequence[Blinded]
) -> SampleWording:
    has_sides = question.task == CATEGORY and any(m.name == MODEL_COLUMN for m in question.models)
    is_usual = not request.questions and (has_sides or not question.labels)
    return SampleWording(
        questions=request.questions,
        labels=question.labels,
        asks_leaning=question.is_political and is_usual,
        needs_question=question.task != CATEGORY or question.are_labels_bare,
        has_groups=request.rater_groups == "political"
        or (request.rater_groups is None and question.is_political),
        is_masked=any(text.masked for text in texts),
    )


def _notes_on_corpus(
    population: CorpusUnits, question: SampleQuestion, record: SampleRecord, size: int
) -> Iterator[str]:
    unit = record.unit
    if size >= record.units:
        yield f"The corpus has only {record.units:,} {unit}s, so all of them are items."
    if record.size < ITEMS_TO_JUDGE:
        yield f"That is too few for a verdict on the model, which needs {ITEMS_TO_JUDGE} items."
    if population.empty:
        yield f"Rows with no text, which are no part of the corpus: {population.empty:,}."
    if population.too_long:
        yield (
            f"Documents over {MAX_ITEM_CHARACTERS:,} characters, of which raters would see only "
            f"the opening: {population.too_long:,}."
        )
    for model in question.models:
        if missing := model.missing():
            yield (
                f"{unit.capitalize()}s with no prediction from {model.name}, which can be drawn "
                f"all the same: {missing:,}."
            )
    if record.inherited:
        several = sum(count > 1 for count in population.counts)
        yield (
            f"Documents with several {unit}s: {several:,} of {record.documents:,}. Each {unit} "
            "carries its whole document's prediction, though raters read only that part. So the "
            "model will seem to agree less than it does, and estimates give long documents more "
            "weight. To test predictions as they were made, use --unit document."
        )


def _flags(items: Sequence[Item], texts: Sequence[Blinded]) -> tuple[tuple[str, ...], ...]:
    times = Counter(item.shown for item in items)
    flags = []
    for item, text in zip(items, texts, strict=True):
        own = [f"kept {words!r}" for words in text.kept]
        if item.shown.endswith(CUT_MARK):
            own.append("cut short")
        if times[item.shown] > 1:
            own.append("duplicate")
        flags.append(tuple(own))
    return tuple(flags)
