"""Write a new study's items, and its settings if it has none."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from functools import partial
from pathlib import Path
from typing import cast

from crowdval.assembly.documents import task_template
from crowdval.assembly.loading import read_settings
from crowdval.assembly.pace import describe_pace, paced_settings
from crowdval.errors import CrowdvalError
from crowdval.model.storage import MANIFEST, read_manifest
from crowdval.recruiters import RECRUITERS
from crowdval.store.instrument import has_ratings
from crowdval.store.opening import URL_VARIABLE, database_url
from crowdval.study import Item, Study
from crowdval.study.folder import ITEMS_FILE, SETTINGS_FILE
from crowdval.study.items import COLUMNS, MAX_ITEMS, split_choices
from crowdval.study.language import ENGLISH, Language, checked_tag, new_study_language
from crowdval.study.origin import Origin, SampleRecord, read_origin, write_origin
from crowdval.study.review import expectation, review_flags
from crowdval.study.selection import ThemeItems
from crowdval.tables import TableSource, origin_of, table_bytes, write_atomically
from crowdval.tasks import TASKS, task_named, task_of

PREVIOUS_ITEMS_FILE = "items.previous.csv"

_SHOWN_ITEMS = 10
_POLITICAL_GROUPS = 3


@dataclass(frozen=True)
class SampleWording:
    """What a sample's new ``study.toml`` asks.

    Attributes:
        questions: The user's own; for best-worst, of the most and of the least.
        labels: The answers of a category, or the points of a scale.
        asks_leaning: Whether it is the usual question of left and right.
        needs_question: Whether the labels alone would leave raters guessing.
        has_groups: Whether raters are asked for their politics, and balanced by it.
        is_masked: Whether raters will meet a mask.
    """

    questions: tuple[str, ...]
    labels: tuple[str, ...]
    asks_leaning: bool
    needs_question: bool
    has_groups: bool
    is_masked: bool


@dataclass(frozen=True)
class BuiltItems:
    """The items that were written.

    Attributes:
        path: Their file.
        model: The model used, if any.
        flags: For each item, what to check: a name, an acronym or a duplicate.
        themes: Each theme's overlap with its seeds and controls; empty for the user's own items.
        participants: How many people reach the target in ``study.toml``.
        previous: Where the items that these replaced were kept, if they differed.
        notes: What the items or the settings leave out, a sentence each.
        expectation: What the model's own scores predict of its nearest words.
        sample: For a sample of a corpus, what was drawn from what.
        masked: For each item of a sample, the names and tags that raters do not see.
        predictions: For each item of a sample, the first model's.
    """

    path: Path
    model: str | None
    items: tuple[Item, ...]
    flags: tuple[tuple[str, ...], ...]
    themes: tuple[ThemeItems, ...]
    participants: int
    previous: Path | None
    notes: tuple[str, ...]
    expectation: str | None
    sample: SampleRecord | None = None
    masked: tuple[tuple[str, ...], ...] = ()
    predictions: tuple[str | float, ...] = ()

    def __repr__(self) -> str:
        model = f" with model {self.model}" if self.model else ""
        lines = [
            f"{len(self.items):,} items in {self.path}{model}, for about "
            f"{self.participants:,} participants.",
            *(
                f"  {item.item:10} {item.shown[:70]}"
                if self.sample
                else f"  {item.theme:16} {item.item_group:14} {item.shown[:50]}"
                for item in self.items[:_SHOWN_ITEMS]
            ),
            *self.notes,
        ]
        return "\n".join([*lines, self.expectation] if self.expectation else lines)


def unrated_folder(study: str | Path) -> Path:
    """Return a study's folder, if its items may still change."""
    folder = Path(study)
    if not has_ratings(folder):
        return folder
    if database_url(folder).get_backend_name() != "sqlite":
        raise CrowdvalError(
            f"The database at {URL_VARIABLE} already has ratings, so its items cannot change; for "
            "another study, unset that or name a new database, and use a new folder."
        )
    raise CrowdvalError(
        f"{folder} already has ratings, so its items cannot change; name a new folder with "
        f"--study, and copy {SETTINGS_FILE} there to keep the settings."
    )


def task_for(folder: Path, asked: str | None) -> str:
    """Name the task that new items are for: the one asked for, the study's own, or Likert."""
    if asked is not None:
        task_named(asked)
    if not (folder / SETTINGS_FILE).exists():
        return asked or "likert"
    own = read_settings(folder / SETTINGS_FILE)[0].task
    if asked not in {None, own}:
        raise CrowdvalError(
            f"{folder / SETTINGS_FILE} already has the task {own}, and is never changed for you; "
            "delete it, or name another folder with --study."
        )
    return own


def check_sources_kept(folder: Path, table: TableSource | None) -> None:
    """Refuse to build a study's items from the very file that they would replace."""
    path = folder / ITEMS_FILE
    for source in () if table is None else origin_of(table).paths:
        if source.exists() and path.exists() and path.samefile(source):
            raise CrowdvalError(
                f"{source} is read by this command, and would be replaced by the study's items; "
                "rename it, or name another folder with --study."
            )


def check_model_replaceable(model_folder: Path, study: str | Path) -> None:
    """Refuse to replace a model that ratings test: a rated study's own, or its items' source."""
    if not (model_folder / MANIFEST).exists():
        return
    for folder in (Path(study), model_folder.parent):
        origin = read_origin(folder)
        made_items = origin and origin.fingerprint == read_manifest(model_folder)["fingerprint"]
        is_own = model_folder.resolve() == (folder / "model").resolve()
        if (made_items or is_own) and (folder / SETTINGS_FILE).exists() and has_ratings(folder):
            raise CrowdvalError(
                f"{folder} has ratings that test the model in {model_folder}, so that model "
                "cannot be replaced; name another folder with -o."
            )


def write_study(
    folder: Path,
    items: Sequence[Item],
    origin: Origin,
    themes: Sequence[ThemeItems] = (),
    notes: Sequence[str] = (),
    *,
    task: str | None = None,
    labels: str | Sequence[str] = (),
    item_language: str = ENGLISH,
    recruiter: str | None = None,
    language: str | None = None,
    wording: SampleWording | None = None,
    has_groups: bool = True,
) -> BuiltItems:
    """Write ``items.csv`` and its record, and ``study.toml`` if there is none."""
    if not 0 < len(items) <= MAX_ITEMS:
        raise CrowdvalError(f"That makes {len(items):,} items; a study takes 1 to {MAX_ITEMS:,}.")
    earlier = read_origin(folder)
    if earlier and earlier.sample and not origin.sample and (folder / SETTINGS_FILE).exists():
        raise CrowdvalError(
            f"{folder} holds a sample of {earlier.sample.corpus}, which these items would replace; "
            "add --sample to draw again, or name another folder with --study."
        )
    if recruiter is not None and recruiter not in RECRUITERS:
        raise CrowdvalError(f"There is no recruiter {recruiter!r}. Use {' or '.join(RECRUITERS)}.")
    task, is_new = task_for(folder, task), not (folder / SETTINGS_FILE).exists()
    labels = _checked_labels(labels, task, needed=is_new and not wording)
    if is_new:
        write_settings = partial(
            write_default_settings,
            folder / SETTINGS_FILE,
            items,
            task,
            labels=wording.labels if wording else labels,
            recruiter=recruiter or "prolific",
            language=new_study_language(folder, language, item_language),
            wording=wording,
            has_groups=wording.has_groups if wording else has_groups,
        )
        write_settings()
        if wording:  # The time for a page depends on the question, so that is read back first.
            write_settings(pace=paced_settings(_study_with(folder, items, is_new)))
    study = _study_with(folder, items, is_new)
    if wording:
        task_of(study).check_items()
    if labels and labels != task_of(study).labels:
        raise CrowdvalError(
            f"{folder / SETTINGS_FILE} already has other labels, and is never changed for you; "
            "edit them there and leave out --labels, or name another folder with --study."
        )
    if recruiter not in {None, study.settings.recruiter}:
        raise CrowdvalError(
            f"{folder / SETTINGS_FILE} already has the recruiter {study.settings.recruiter}, and "
            "is never changed for you; edit or delete it, or name another folder with --study."
        )
    if language is not None and checked_tag(language) != study.settings.language:
        raise CrowdvalError(
            f"{folder / SETTINGS_FILE} already has the language {study.settings.language}, and "
            "is never changed for you; delete it, or name another folder with --study."
        )
    spoken = study.language()
    notes = [*notes, *task_of(study).notes_on_items(), *spoken.notes()]
    if study.items != tuple(items):
        later = ", ".join(name for name in COLUMNS if name not in study.settings.item_columns)
        notes.append(
            f"{SETTINGS_FILE} has format_version = 1, so these columns are not read: {later}. "
            "To use them, set it to 2."
        )
    if themes and spoken.tag.partition("-")[0] != item_language:
        notes.append(
            f"The survey is in {spoken.english_name}, but the model's words are not. Train a model "
            "on a corpus in that language, bring your own items with --from, or change --language."
        )
    if wording:
        notes += describe_pace(study)
    if blanks := study.unwritten_question():
        notes.append(
            f"crowdval cannot know what the predictions measure. Fill in {', '.join(blanks)} in "
            f"{SETTINGS_FILE}; until then the survey is not served."
        )
    if (
        origin.model
        and not wording
        and (unscored := sum(i.score is None and not i.options for i in items))
    ):
        notes.append(f"Items with no score, as the corpus seldom has them: {unscored}.")

    path, previous = folder / ITEMS_FILE, None
    before = path.read_bytes() if path.exists() else None
    written = table_bytes(COLUMNS, map(astuple, items))
    if before is not None and before != written:  # it may hold the researcher's own edits
        previous = _keep_earlier_items(folder, before)
    write_atomically(path, written)
    write_origin(folder, origin)
    names = {name for theme in themes for name in theme.names}
    return BuiltItems(
        path=path,
        model=origin.model,
        items=study.items,
        flags=() if wording else tuple(review_flags(items, names, item_language)),
        themes=tuple(themes),
        participants=study.participants_needed,
        previous=previous,
        notes=tuple(notes),
        expectation=expectation(items) if origin.model else None,
        sample=origin.sample,
    )


def _checked_labels(given: str | Sequence[str], task: str, needed: bool) -> tuple[str, ...]:
    labels = split_choices(given if isinstance(given, str) else "|".join(map(str, given)))
    example = "|".join(TASKS[task].example_labels)
    if labels and not example:
        raise CrowdvalError(
            f"The task {task} takes no --labels; drop them, or add --task category."
        )
    if example and (labels or needed) and len(labels) < 2:
        raise CrowdvalError(
            f'The task {task} needs two labels or more; give them as in --labels "{example}".'
        )
    return labels


def _study_with(folder: Path, items: Sequence[Item], is_new: bool) -> Study:
    """Join items to a folder's settings. New settings that cannot serve them are taken back."""
    try:
        settings, task_settings, recruiting = read_settings(folder / SETTINGS_FILE)
        columns = settings.item_columns
        as_read = tuple(Item(**{name: getattr(item, name) for name in columns}) for item in items)
        study = Study(folder, settings, task_settings, recruiting, as_read)
        if is_new or any(item.answer for item in as_read):
            task = task_of(study)
            task.check_gold()
            task.check_items()
    except CrowdvalError:
        if is_new:
            (folder / SETTINGS_FILE).unlink()
        raise
    return study


def _keep_earlier_items(folder: Path, content: bytes) -> Path:
    """Save replaced items under the first name that holds no other version of them."""
    path, number = folder / PREVIOUS_ITEMS_FILE, 1
    while path.exists() and path.read_bytes() != content:
        number += 1
        path = folder / f"items.previous-{number}.csv"
    write_atomically(path, content)
    return path


def write_default_settings(
    path: Path,
    items: Sequence[Item],
    task: str = "likert",
    recruiter: str = "prolific",
    language: Language | None = None,
    labels: Sequence[str] = (),
    wording: SampleWording | None = None,
    pace: Mapping[str, float] | None = None,
    has_groups: bool = True,
) -> None:
    """Write a commented ``study.toml`` that suits these items."""
    recruits, language = RECRUITERS[recruiter], language or Language()
    values = TASKS[task].defaults_for(items) | dict(pace or {})
    if wording:
        values["sentences"] = True
    elif not has_groups:  # A task's target is for each group, and a sample's pace has its own.
        values["ratings_per_group"] = _POLITICAL_GROUPS * cast("int", values["ratings_per_group"])
    text = task_template(TASKS[task], "study.toml.jinja").render(
        values,
        sample=wording,
        political=has_groups,
        quoted=partial(json.dumps, ensure_ascii=False),
        task=task,
        labels=labels,
        recruiter_name=recruiter,
        recruiter=recruits.settings_model.title_of_recruiter,
        id_name=language.gettext(recruits.id_name),
        language=language,
        _=language.toml,
        recruiter_settings=recruits.default_settings(language, has_groups),
    )
    write_atomically(path, text.encode())
