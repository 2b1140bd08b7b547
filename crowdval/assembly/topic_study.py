"""Write an intrusion study, from a topic model or from a BBBG model's themes."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from crowdval.assembly.new_study import BuiltItems, check_sources_kept, write_study
from crowdval.model.lexicon import Lexicon
from crowdval.study.language import ENGLISH, checked_tag
from crowdval.study.origin import Origin
from crowdval.tables import TableSource, origin_of
from crowdval.tasks.intrusion.intruders import intrusion_items
from crowdval.tasks.intrusion.topics import Topic, TopicModel, read_topics, topics_of_models

INTRUSION = "intrusion"

TopicSource = TableSource | TopicModel | Mapping[str, TopicModel]
"""A table of topics' words, a gensim model, or several by name."""

_NEAR_A_THEME = 0.05  # of the vocabulary
_FEWEST_NEAR = 20
_DISTINCT_AT_THE_TOP = 50


def study_of_topics(
    folder: Path,
    source: TopicSource,
    *,
    intruders: int,
    seed: int,
    recruiter: str | None,
    language: str | None,
    encoding: str | None,
    has_groups: bool,
) -> BuiltItems:
    """Test the topics of one topic model or several."""
    if isinstance(source, TopicModel | Mapping):
        models = source if isinstance(source, Mapping) else {"": source}
        topics, name = topics_of_models(models), "gensim"
    else:
        table = origin_of(source, encoding)
        check_sources_kept(folder, table)
        topics, name = read_topics(table), table.name
    of_words = checked_tag(language or ENGLISH).partition("-")[0]
    made = intrusion_items(topics, intruders, seed, of_words)
    options = {"topics": name, "intruders": intruders, "seed": seed}
    origin = Origin.model_validate({"model": None, "fingerprint": None, "options": options})
    return write_study(
        folder,
        made.items,
        origin,
        notes=made.notes,
        task=INTRUSION,
        recruiter=recruiter,
        language=language,
        has_groups=has_groups,
    )


def study_of_themes(
    folder: Path,
    lexicon: Lexicon,
    themes: Sequence[str],
    *,
    vocabulary: int,
    intruders: int,
    seed: int,
    recruiter: str | None,
    language: str | None,
) -> BuiltItems:
    """Test some of a model's themes, or all. Intruders come from all of them."""
    for theme in themes:
        lexicon.seeds(theme)  # It refuses a theme that the model lacks.
    topics = [Topic("", theme, _words_near(lexicon, theme, vocabulary)) for theme in lexicon.themes]
    only = {lexicon.find_theme(theme) or theme for theme in themes}
    made = intrusion_items(topics, intruders, seed, lexicon.language, only)
    origin = Origin(
        model=lexicon.name,
        fingerprint=lexicon.fingerprint,
        options={"vocabulary": vocabulary, "intruders": intruders, "seed": seed},
    )
    return write_study(
        folder,
        made.items,
        origin,
        notes=made.notes,
        task=INTRUSION,
        item_language=lexicon.language,
        recruiter=recruiter,
        language=language,
    )


def _words_near(lexicon: Lexicon, theme: str, vocabulary: int) -> tuple[str, ...]:
    """List the words nearest a context vector. Of the first, one form of each word is kept."""
    ranked = [
        word for word, _ in lexicon.nearest(theme, among=vocabulary) if not lexicon.is_filler(word)
    ]
    near = ranked[: max(int(_NEAR_A_THEME * len(ranked)), _FEWEST_NEAR)]
    forms: dict[tuple[str, ...], str] = {}
    for word in near[:_DISTINCT_AT_THE_TOP]:
        if not word.endswith("'s"):
            forms.setdefault(lexicon.family(word), word)
    return tuple(map(lexicon.spelling, [*forms.values(), *near[_DISTINCT_AT_THE_TOP:]]))
