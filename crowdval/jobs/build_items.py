"""Make a study's items, from a model or from the user's own list."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import median
from typing import Literal

from crowdval.bbbg.lexicon import Lexicon, load_lexicon, resolve_model
from crowdval.errors import CrowdvalError
from crowdval.study import Item
from crowdval.study.folder import ITEMS_FILE, SETTINGS_FILE
from crowdval.study.items import COLUMNS, MAX_ITEMS, read_items, unread_columns, write_items
from crowdval.study.origin import Origin, write_origin
from crowdval.study.references import PAPER_THEMES, paper_references, read_references
from crowdval.study.review import review_flags
from crowdval.study.selection import Counts, ThemeItems, scored, select_theme, stem
from crowdval.study.settings import read_settings, write_default_settings
from crowdval.survey.database import URL_VARIABLE, database_url
from crowdval.survey.instrument import has_ratings
from crowdval.tables import write_atomically
from crowdval.text.words import theme_key

PREVIOUS_ITEMS_FILE = "items.previous.csv"
# 270 people in three equal groups, with 30 items each.
_RATINGS_FROM_EACH_GROUP = 2_700
_FEWEST_RATINGS, _MOST_RATINGS = 3, 30
_MOST_WORDS_IN_A_PHRASE = 5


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
    """

    path: Path
    model: str | None
    items: tuple[Item, ...]
    flags: tuple[tuple[str, ...], ...]
    themes: tuple[ThemeItems, ...]
    participants: int
    previous: Path | None
    notes: tuple[str, ...]


def build_items(
    study: str | Path = "instance",
    *,
    model: str | Path | None = None,
    preset: Literal["default", "paper"] = "default",
    themes: Sequence[str] = (),
    references: str | Path | None = None,
    mine_references: bool = False,
    nearest: int = 10,
    neighbors: int | None = None,
    per_side: int | None = None,
    controls: int | None = None,
    across_scores: int = 0,
    vocabulary: int = 10_000,
    seed: int = 0,
) -> BuiltItems:
    """Write a study's ``items.csv`` from a model, and its ``study.toml`` if there is none.

    Args:
        study: The study folder. It must have no real ratings.
        model: A model folder or ``builtin``; by default the study's own, else the built-in one.
        preset: ``paper`` draws 5 neighbors, has no controls and uses Table 5 as printed.
        themes: By default those of `references`, else the paper's six.
        references: A table of ``theme``, ``item`` and ``item_group``, in place of Table 5.
        mine_references: Take each theme's most partisan terms as its references.
        nearest: Words nearest each context vector.
        neighbors: How many of those to draw at random; by default all.
        per_side: References on each side; by default all that are listed, or 5 when mined.
        controls: Words nearest each theme's unfiltered mean; by default as many as `nearest`.
        across_scores: Terms to add from the whole range of lean.
        vocabulary: Nearest words come from this many of the corpus's most frequent.
        seed: Seed for the draws.
    """
    folder = _unrated(study)
    paper = preset == "paper"
    if references and mine_references:
        raise CrowdvalError("--references and --mine-references both give references; use one.")
    counts = Counts(
        nearest=nearest,
        neighbors=min(5, nearest) if paper and neighbors is None else neighbors,
        per_side=5 if mine_references and per_side is None else per_side,
        controls=(0 if paper else nearest) if controls is None else controls,
        across_scores=across_scores,
        vocabulary=vocabulary,
    )
    if (counts.neighbors or 0) > nearest:
        raise CrowdvalError(f"--neighbors {neighbors} is over --nearest {nearest}; raise that.")
    lexicon = load_lexicon(resolve_model(model, folder))
    listed = read_references(references) if references else paper_references(as_printed=paper)
    asked = themes or ([item.theme for item in listed] if references else PAPER_THEMES)
    known = {name: _theme_of(name, lexicon) for name in {*asked, *(item.theme for item in listed)}}
    selected = []
    for theme in dict.fromkeys(known[name] for name in asked):
        own = [item for item in listed if known[item.theme] == theme]
        # For a theme that the model lacks, its own error is the one to give.
        if not own and not mine_references and per_side != 0 and theme in lexicon.themes:
            raise CrowdvalError(
                f"{Path(references).name if references else 'Table 5'} has no reference words for "
                f"theme {theme!r}; list some with --references FILE, or use --mine-references."
            )
        selected.append(
            select_theme(lexicon, theme, counts, None if mine_references else own, seed)
        )
    origin = Origin(
        model=lexicon.name,
        fingerprint=lexicon.fingerprint,
        options={
            "preset": preset,
            "references": "mined" if mine_references else Path(references or "Table 5").name,
            **asdict(counts),
            "seed": seed,
        },
    )
    return _write(folder, [item for theme in selected for item in theme.items], origin, selected)


def import_items(
    source: str | Path, study: str | Path = "instance", *, model: str | Path | None = None
) -> BuiltItems:
    """Write a study's ``items.csv`` from your own table, and its ``study.toml`` if there is none.

    Args:
        source: A table with an ``item`` column, and any other column of ``items.csv``.
        study: The study folder. It must have no real ratings.
        model: A model whose ``score`` and ``distance`` replace the table's; by default none.
    """
    folder = _unrated(study)
    items = list(read_items(source))
    lexicon = None if model is None else load_lexicon(resolve_model(model, folder))
    if lexicon:
        items = [
            scored(lexicon, item, item.theme if theme_key(item.theme) in lexicon.themes else None)
            for item in items
        ]
    origin = Origin(
        model=lexicon.name if lexicon else None,
        fingerprint=lexicon.fingerprint if lexicon else None,
        options={"from": Path(source).name},
    )
    notes = []
    if unread := unread_columns(source):
        notes.append(
            f"Columns that were not read: {', '.join(repr(name[:30]) for name in unread[:12])}. "
            f"To use one, give it one of the names {', '.join(COLUMNS)}, and build again."
        )
    return _write(folder, items, origin, (), notes)


def _unrated(study: str | Path) -> Path:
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


def _theme_of(name: str, lexicon: Lexicon) -> str:
    """Return the model's name for a theme, so that "Guns" finds "gun". An unknown name stays."""
    alike = (theme for theme in lexicon.themes if stem(theme) == stem(name))
    return theme_key(name) if theme_key(name) in lexicon.themes else next(alike, name)


def _write(
    folder: Path,
    items: list[Item],
    origin: Origin,
    themes: Sequence[ThemeItems],
    notes: Sequence[str] = (),
) -> BuiltItems:
    if not 0 < len(items) <= MAX_ITEMS:
        raise CrowdvalError(f"That makes {len(items):,} items; a study takes 1 to {MAX_ITEMS:,}.")
    themed = all(item.theme for item in items)
    if not (folder / SETTINGS_FILE).exists():
        target = round(_RATINGS_FROM_EACH_GROUP / len(items))
        write_default_settings(
            folder / SETTINGS_FILE,
            ratings_per_group=min(max(target, _FEWEST_RATINGS), _MOST_RATINGS),
            themed=themed,
            sentences=median(len(item.shown.split()) for item in items) > _MOST_WORDS_IN_A_PHRASE,
        )
    settings = read_settings(folder / SETTINGS_FILE)
    if themed and not any("{theme}" in question.prompt for question in settings.questions):
        notes = [
            *notes,
            f"The items have themes, but no question in {SETTINGS_FILE} asks about them. To ask "
            "for relevance, move that file away and build again.",
        ]
    if origin.model and (unscored := sum(item.score is None for item in items)):
        notes = [*notes, f"Items with no score, as the corpus seldom has their words: {unscored}."]
    path, previous = folder / ITEMS_FILE, None
    before = path.read_bytes() if path.exists() else None
    write_items(path, items)
    if before not in {None, path.read_bytes()}:  # it may hold the researcher's own edits
        previous = folder / PREVIOUS_ITEMS_FILE
        write_atomically(previous, before or b"")
    write_origin(folder, origin)
    each = min(settings.items_per_participant, len(items))
    per_group = math.ceil(len(items) * settings.ratings_per_group / each)
    return BuiltItems(
        path=path,
        model=origin.model,
        items=tuple(items),
        flags=tuple(review_flags(items)),
        themes=tuple(themes),
        participants=per_group * len(settings.rater_group.groups),
        previous=previous,
        notes=tuple(notes),
    )
