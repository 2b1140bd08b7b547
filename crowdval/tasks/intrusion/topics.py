"""A topic model's topics, from a table of its words or from a gensim model."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np

from crowdval.errors import CrowdvalError
from crowdval.tables import MissingColumnError, TableOrigin, read_table
from crowdval.tables.table import Table

TOP = 10
"""A topic's top words can intrude on the other topics."""

_LAYOUT = "give it the columns topic, rank and word, and a row for each of a topic's top words"
_WORD_COLUMNS = ("word", "term")
_WEIGHT_COLUMNS = ("weight", "probability", "beta")


@dataclass(frozen=True)
class Topic:
    """One topic.

    Attributes:
        model: Empty if there is only one.
        words: Those that are probable in it, the most probable first. None of them can intrude.
        score: A measure of it from elsewhere, such as its coherence.
    """

    model: str
    name: str
    words: tuple[str, ...]
    score: float | None = None


@runtime_checkable
class TopicModel(Protocol):
    """What gensim's LDA, NMF, LSI and HDP models have in common."""

    id2word: Any

    def get_topics(self) -> Any:
        """Give the weight of each word (a column) in each topic (a row)."""


def topics_of_models(models: Mapping[str, TopicModel]) -> list[Topic]:
    """Take the topics of gensim models, by each model's name."""
    return [topic for name, model in models.items() for topic in _topics_of(str(name), model)]


def _topics_of(name: str, model: TopicModel) -> Iterator[Topic]:
    if not isinstance(model, TopicModel):
        raise CrowdvalError(
            f"The model {name!r} is a {type(model).__name__}, not a gensim topic model; give one, "
            "or a table of model, topic, rank and word."
        )
    if type(model.id2word).__name__ == "FakeDict":
        raise CrowdvalError("The gensim model has numbers for words; train it with id2word=...")
    weights = np.abs(model.get_topics())  # LSI's have signs, and gensim ranks them by size.
    ranked = np.argsort(-weights, axis=1, kind="stable")
    # Only a word at the top of some topic is ever shown, so the rest need not be kept.
    is_wanted = np.zeros(weights.shape[1], bool)
    is_wanted[ranked[:, : 2 * TOP]] = True
    for number, (row, order) in enumerate(zip(weights, ranked, strict=True)):
        probable = order[is_wanted[order] & (row[order] > row.mean())]
        yield Topic(name, str(number), tuple(str(model.id2word[int(i)]) for i in probable))


def read_topics(source: TableOrigin) -> list[Topic]:
    """Read a table with a row for each word of each topic: ``topic``, ``rank`` and ``word``."""
    optional = ["model", "rank", "coherence", *_WORD_COLUMNS, *_WEIGHT_COLUMNS]
    try:
        table = read_table(source, ["topic"], optional=optional)
    except MissingColumnError as error:  # It may have a column for each topic, which no name mends.
        raise CrowdvalError(f"{source.name} has no column 'topic'; {_LAYOUT}.") from error
    word_column = next((name for name in _WORD_COLUMNS if name in table), None)
    if word_column is None or not len(table):
        raise CrowdvalError(f"{table.source} has no column of single words; {_LAYOUT}.")
    words, places, scores = table.text(word_column), _places(table), table.numbers("coherence")
    rows: defaultdict[str, defaultdict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, (model, topic) in enumerate(
        zip(table.text("model"), table.text("topic"), strict=True)
    ):
        if not topic or not words[index]:
            empty = word_column if topic else "topic"
            raise table.error(index, f"{empty} is empty; fill it in or delete the row.")
        # A spreadsheet or pandas may have saved the topic 7 as 7.0.
        rows[model][re.sub(r"^(-?\d+)\.0$", r"\1", topic)].append(index)
    topics = []
    for model, own in rows.items():
        vocabulary = len({words[index] for indexes in own.values() for index in indexes})
        for name, indexes in own.items():
            _refuse_repeats(table, indexes, words, places)
            ranked = [words[index] for index in sorted(indexes, key=places.__getitem__)]
            if len(ranked) == vocabulary and vocabulary >= TOP:  # It ranks every word.
                ranked = ranked[: vocabulary // 2]
            topics.append(Topic(model, name, tuple(ranked), scores[indexes[0]]))
    return topics


def _places(table: Table) -> list[float]:
    """Give each row a number that is least for a topic's top word."""
    column = next((name for name in ("rank", *_WEIGHT_COLUMNS) if name in table), None)
    if column is None:
        raise CrowdvalError(
            f"{table.source} does not say which words are a topic's top ones; add a column rank "
            "(1 for the top word) or weight."
        )
    places = []
    for index, number in enumerate(table.numbers(column)):
        if number is None:
            raise table.error(index, f"{column} is empty; fill it in or delete the row.")
        places.append(number if column == "rank" else -number)
    return places


def _refuse_repeats(
    table: Table, indexes: list[int], words: list[str], places: list[float]
) -> None:
    """A topic that has a word twice, or two first words, is probably two topics."""
    best = min(places[index] for index in indexes)
    firsts = [index for index in indexes if places[index] == best]
    if "rank" in table and len(firsts) > 1:
        raise table.error(
            firsts[1],
            f"the topic's top rank repeats row {table.rows[firsts[0]]}; give each word its own "
            "rank, or tell several models apart in a column model.",
        )
    seen: dict[str, int] = {}
    for index in indexes:
        if (first := seen.setdefault(words[index], index)) != index:
            raise table.error(
                index,
                f"{words[index][:60]!r} repeats row {table.rows[first]} in the same topic; delete "
                "one, or tell several models apart in a column model.",
            )
