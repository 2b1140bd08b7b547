"""Make word intrusion items from topics, after Chang et al. (2009)."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import tee
from random import Random

from crowdval.errors import CrowdvalError
from crowdval.reporting.wording import listed
from crowdval.study.items import MAX_ITEMS, Item
from crowdval.tasks.intrusion.topics import TOP, Topic
from crowdval.vocabulary import GOLD, word_family

SHOWN = 5
"""A topic's top words that stand beside the intruder."""

_CHECKED_FOR_FORMS = 100


@dataclass(frozen=True)
class IntrusionItems:
    """The items, and what to know about them, a sentence each."""

    items: list[Item]
    notes: list[str]


def intrusion_items(
    topics: Sequence[Topic],
    intruders: int,
    seed: int,
    language: str,
    only: Collection[str] = (),
) -> IntrusionItems:
    """Give each topic an item for each of several intruders.

    An intruder is among the top words of another topic of the same model. It is not probable in
    this topic, and is no other form of a word that is.

    Args:
        language: The words', as an ISO 639-1 code.
        only: The names of the topics that get items; by default all.
    """
    if intruders < 1:
        raise CrowdvalError(f"--intruders is {intruders}; give 1 or more.")
    if (tested := len(only or topics)) * intruders > MAX_ITEMS:
        raise CrowdvalError(
            f"{tested:,} topics with {intruders} intruders each are over the limit of "
            f"{MAX_ITEMS:,} items; lower --intruders, or test fewer topics."
        )
    models = defaultdict(list)
    for topic in topics:
        models[topic.model].append(topic)
    items, short = [], []
    for model, own in models.items():
        if model.casefold() == GOLD:
            raise CrowdvalError("The name gold is kept for gold items; rename that model.")
        tops = [_distinct(topic.words)[:TOP] for topic in own]
        for topic, top in zip(own, tops, strict=True):
            if only and topic.name not in only:
                continue
            name = _full_name(topic)
            if len(top) < SHOWN:
                raise CrowdvalError(
                    f"{name!r} has {len(top)} probable words, and an item shows {SHOWN}; give "
                    "each topic 20 or more if you can, or leave that topic out."
                )
            rng = Random(f"{seed} {name}")
            drawn = _draw(
                topic, [other for other in tops if other is not top], intruders, language, rng
            )
            if not drawn:
                raise CrowdvalError(
                    f"{name!r} has no intruder, as no other topic of its model has a top word "
                    "that it lacks; give all of the model's topics, or leave that one out."
                )
            if len(drawn) < intruders:
                short.append(name)
            items += [_item(topic, top[:SHOWN], intruder) for intruder in drawn]
    notes = []
    if short:
        notes.append(
            f"Topics with fewer than {intruders} intruders, for lack of words: {listed(short)}."
        )
    if any(topic.name == "-1" for topic in topics):
        notes.append(
            "There is a topic -1. If that is BERTopic's bin for outliers, delete its rows and "
            "build again, or it will count against the model."
        )
    return IntrusionItems(items, notes)


def _draw(
    topic: Topic, others: list[list[str]], wanted: int, language: str, rng: Random
) -> list[str]:
    """Draw intruders, from as many different topics as there are."""
    probable = {_readable(word).casefold() for word in topic.words}
    families = {word_family(_readable(word), language) for word in topic.words[:_CHECKED_FOR_FORMS]}
    # "gaza strip" is no intruder beside "gaza".
    parts = {
        part for word in _distinct(topic.words)[:SHOWN] for part in word_family(word, language)
    }
    # A topic's words are shuffled only once it is reached: of many topics, few ever are.
    shuffled = (rng.sample(words, len(words)) for words in rng.sample(others, len(others)))
    drawn: list[str] = []
    for turn, sources in enumerate(tee(shuffled, TOP)):
        for word in (words[turn] for words in sources if turn < len(words)):
            family = word_family(word, language)
            if word.casefold() in probable or family in families or not parts.isdisjoint(family):
                continue
            drawn.append(word)
            families.add(family)
            if len(drawn) == wanted:
                return drawn
    return drawn


def _item(topic: Topic, shown: list[str], intruder: str) -> Item:
    name = _full_name(topic)
    return Item(
        theme=name,
        item=f"{name}: {intruder}",
        item_group=topic.model,
        score=topic.score,
        options="|".join([*shown, intruder]),
        answer=intruder,
    )


def _full_name(topic: Topic) -> str:
    if topic.model:
        return f"{topic.model} {topic.name}"
    return f"topic {topic.name}" if topic.name.lstrip("-").isdigit() else topic.name


def _distinct(words: Sequence[str]) -> list[str]:
    """Write the top words as raters see them, without any that would then look the same."""
    spellings: dict[str, str] = {}
    for word in filter(None, map(_readable, words[:_CHECKED_FOR_FORMS])):
        spellings.setdefault(word.casefold(), word)
    return list(spellings.values())


def _readable(word: str) -> str:
    return " ".join(word.replace("_", " ").replace("|", " ").split())
