"""Make a study's items, from a model or from the user's own list."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

from crowdval.assembly.new_study import (
    BuiltItems,
    check_sources_kept,
    task_for,
    unrated_folder,
    write_study,
)
from crowdval.assembly.topic_study import INTRUSION, TopicSource, study_of_themes, study_of_topics
from crowdval.errors import CrowdvalError
from crowdval.model.lexicon import load_lexicon, resolve_model
from crowdval.model.theme_items import select_themes
from crowdval.study.items import (
    notes_on_unread_columns,
    read_items,
)
from crowdval.study.origin import Origin
from crowdval.study.selection import Counts, scored
from crowdval.tables import TableSource, origin_of
from crowdval.vocabulary import check_rater_groups


def build_items(
    study: str | Path = "instance",
    *,
    task: str | None = None,
    labels: str | Sequence[str] = (),
    topics: TopicSource | None = None,
    intruders: int = 5,
    rater_groups: Literal["political", "none"] | None = None,
    model: str | Path | None = None,
    preset: Literal["default", "paper"] = "default",
    themes: Sequence[str] = (),
    references: TableSource | None = None,
    mine_references: bool = False,
    nearest: int = 10,
    neighbors: int | None = None,
    per_side: int | None = None,
    controls: int | None = None,
    across_scores: int = 0,
    vocabulary: int = 10_000,
    seed: int = 0,
    recruiter: str | None = None,
    language: str | None = None,
    encoding: str | None = None,
) -> BuiltItems:
    """Write a study's ``items.csv`` from a model, and its ``study.toml`` if there is none.

    Args:
        study: The study folder. It must have no real ratings.
        task: What raters do, for a new ``study.toml``; by default ``likert``.
        labels: The answers of the task ``category``, as a list or as ``"A|B|C"``.
        topics: For the task ``intrusion``, in place of a `model`'s themes: a table of ``topic``,
            ``rank``, ``word`` and perhaps ``model``; a gensim model; or a dict of those by name.
        intruders: For the task ``intrusion``: how many to draw for each topic.
        rater_groups: With `topics`: ``political`` asks raters for their politics, and balances
            them by it. By default they are not asked.
        model: A model folder or ``builtin``; by default the study's own, else the built-in one.
        preset: ``paper`` draws 5 neighbors, has no controls and uses Table 5 as printed.
        themes: By default those of `references`; else those of the paper's six that the model
            has, if its corpus speaks as US politics does; else the model's own.
        references: A table of ``theme``, ``item`` and ``item_group``, in place of Table 5.
        mine_references: Take each theme's most partisan terms as its references, as is done
            anyway where Table 5 does not fit.
        nearest: Words nearest each context vector.
        neighbors: How many of those to draw at random; by default all.
        per_side: References on each side; by default all that are listed, or 5 when mined.
        controls: Words nearest each theme's unfiltered mean; by default as many as `nearest`.
        across_scores: Terms to add from the whole range of lean.
        vocabulary: Nearest words come from this many of the corpus's most frequent.
        seed: Seed for the draws.
        recruiter: ``prolific`` or ``link``, for a new ``study.toml``; by default ``prolific``.
        language: What a new ``study.toml`` is written in, and for which country: ``de``, ``en-GB``.
        encoding: How to read tables that are not Unicode, such as ``cp1250``.
    """
    folder = unrated_folder(study)
    task = task_for(folder, INTRUSION if topics is not None and task is None else task)
    if topics is not None and (task != INTRUSION or model or themes):
        raise CrowdvalError("--topics is for the task intrusion, and takes no --model or --themes.")
    check_rater_groups(rater_groups)
    if rater_groups and topics is None:
        raise CrowdvalError("--rater-groups is for --sample or --topics; drop it.")
    if task == INTRUSION:
        if labels or references is not None:
            raise CrowdvalError("The task intrusion takes no --labels or --references; drop them.")
        how: dict[str, Any] = {
            "intruders": intruders,
            "seed": seed,
            "recruiter": recruiter,
            "language": language,
        }
        if topics is not None:
            has_groups = rater_groups == "political"
            return study_of_topics(folder, topics, encoding=encoding, has_groups=has_groups, **how)
        lexicon = load_lexicon(resolve_model(model, folder))
        return study_of_themes(folder, lexicon, themes, vocabulary=vocabulary, **how)
    references = origin_of(references, encoding)
    check_sources_kept(folder, references)
    paper = preset == "paper"
    counts = Counts(
        nearest=nearest,
        neighbors=min(5, nearest) if paper and neighbors is None else neighbors,
        per_side=5 if mine_references and per_side is None else per_side,
        controls=(0 if paper else nearest) if controls is None else controls,
        across_scores=across_scores,
        vocabulary=vocabulary,
    )
    lexicon = load_lexicon(resolve_model(model, folder))
    selection = select_themes(
        lexicon, themes, counts, references, mine_references, as_printed=paper, seed=seed
    )
    origin = Origin(
        model=lexicon.name,
        fingerprint=lexicon.fingerprint,
        options={
            "preset": preset,
            "references": selection.references,
            **asdict(counts),
            "seed": seed,
        },
    )
    items = [item for theme in selection.themes for item in theme.items]
    return write_study(
        folder,
        items,
        origin,
        selection.themes,
        selection.notes,
        task=task,
        labels=labels,
        item_language=lexicon.language,
        recruiter=recruiter,
        language=language,
    )


def import_items(
    source: TableSource,
    study: str | Path = "instance",
    *,
    task: str | None = None,
    labels: str | Sequence[str] = (),
    model: str | Path | None = None,
    recruiter: str | None = None,
    language: str | None = None,
    encoding: str | None = None,
) -> BuiltItems:
    """Write a study's ``items.csv`` from your own table, and its ``study.toml`` if there is none.

    Args:
        source: A table with an ``item`` column, and any other column of ``items.csv``.
        study: The study folder. It must have no real ratings.
        task: What raters do, for a new ``study.toml``; by default ``likert``.
        labels: The answers of the task ``category``, as a list or as ``"A|B|C"``.
        model: A model whose ``score`` and ``distance`` replace the table's; by default none.
        recruiter: ``prolific`` or ``link``, for a new ``study.toml``; by default ``prolific``.
        language: What a new ``study.toml`` is written in, and for which country: ``de``, ``en-GB``.
        encoding: How to read tables that are not Unicode, such as ``cp1250``.
    """
    folder = unrated_folder(study)
    source = origin_of(source, encoding)
    check_sources_kept(folder, source)
    items = list(read_items(source))
    lexicon = None if model is None else load_lexicon(resolve_model(model, folder))
    if lexicon:
        items = [scored(lexicon, item, lexicon.find_theme(item.theme)) for item in items]
    origin = Origin(
        model=lexicon.name if lexicon else None,
        fingerprint=lexicon.fingerprint if lexicon else None,
        options={"from": source.name},
    )
    return write_study(
        folder,
        items,
        origin,
        notes=notes_on_unread_columns(source),
        task=task,
        labels=labels,
        recruiter=recruiter,
        language=language,
    )
