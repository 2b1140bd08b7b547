"""A study's plan, its hash, and how the study has departed from it since the first real rating."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from datetime import datetime

from pydantic import BaseModel

from crowdval.study.folder import Study
from crowdval.study.items import Item
from crowdval.study.settings import Settings
from crowdval.vocabulary import describe_balance, parse_balance

_SETTING_NAMES = {
    "margin": "The margin for neutrality",
    "balance": "The balance of rater groups",
    "failed_checks_to_exclude": "The number of failed attention checks that excludes a rater",
    "min_gold_accuracy": "The accuracy on gold items below which a rater is excluded",
    "attention_checks": "The number of attention checks",
    "items_per_participant": "The number of items for each rater",
    "ratings_per_group": "The target of ratings for each item in each rater group",
    "close_when_full": "Turning people away once their group is full",
}


class PlanRecord(BaseModel, frozen=True):
    """The plan as it stood at the first real rating, and each departure from it as a sentence."""

    hash: str
    fixed_at: datetime
    departures: tuple[str, ...]


def plan_hash(study: Study) -> str:
    """The SHA-256 of all that decides the results: choices, questions, rater groups and items.

    Pay, codes, addresses and the order of the items are not part of it.
    """
    settings = study.settings
    plan = {
        **_choices(settings, settings.analysis.margin, settings.analysis.balance),
        **study.task_settings.for_plan(),
        "instructions": settings.instructions.split(),
        "rater_groups": (settings.rater_group.prompt.split(), settings.rater_group.groups),
        "items": sorted((i.theme, i.item, i.item_group, i.shown, *_scores(i)) for i in study.items),
    }
    # What version 1 lacked is covered only where it is used, so that its hashes stay the same.
    if not plan["min_gold_accuracy"]:
        del plan["min_gold_accuracy"]
    if answers := sorted((i.theme, i.item, i.offered, i.answer) for i in study.items if i.answer):
        plan["answers"] = answers
    if drawn := sorted((i.item, i.author, i.probability) for i in study.items if i.probability):
        plan["sample"] = drawn
    return hashlib.sha256(json.dumps(plan, sort_keys=True).encode()).hexdigest()


def list_departures(
    fixed: Study, study: Study, *, margin: float, balance: str, excluded_by_hand: int
) -> tuple[str, ...]:
    """Compare a study, as analyzed with this margin and balance, with its `fixed` plan."""
    plan = fixed.settings.analysis
    planned = _choices(fixed.settings, plan.margin, plan.balance)
    actual = _choices(study.settings, margin, balance)
    departures = [
        f"{name} is {actual[key]}; the plan had {planned[key]}."
        for key, name in _SETTING_NAMES.items()
        if actual[key] != planned[key]
    ]
    departures += _item_changes(fixed.items, study.items)
    if excluded_by_hand:
        departures.append(
            f"Raters excluded by the researcher, beyond the plan's rules: {excluded_by_hand}."
        )
    return tuple(departures)


def _choices(settings: Settings, margin: float, balance: str) -> dict[str, object]:
    weights = parse_balance(balance if settings.rater_group.groups else "none")
    if not isinstance(weights, str):
        total = sum(weights.values()) or 1
        weights = {group: round(weights[group] / total, 4) for group in sorted(weights)}
    return {
        "margin": margin,
        "balance": describe_balance(weights),
        "failed_checks_to_exclude": settings.analysis.failed_checks_to_exclude,
        "min_gold_accuracy": settings.analysis.min_gold_accuracy,
        "attention_checks": settings.attention_checks,
        "items_per_participant": settings.items_per_participant,
        "ratings_per_group": settings.ratings_per_group,
        "close_when_full": "on" if settings.rater_group.close_when_full else "off",
    }


def _scores(item: Item) -> tuple[float | None, float | None]:
    return item.distance, item.score


def _draw(item: Item) -> tuple[str, float] | None:
    return (item.author, item.probability) if item.probability else None


def _item_changes(planned: Sequence[Item], actual: Sequence[Item]) -> Iterator[str]:
    before, now = ({(i.theme, i.item): i for i in items} for items in (planned, actual))
    kept = [(before[key], now[key]) for key in now if key in before]
    changes = {
        "added": [now[key] for key in now if key not in before],
        "removed": [before[key] for key in before if key not in now],
        "whose model score or distance has changed": [
            new for old, new in kept if _scores(old) != _scores(new)
        ],
        "whose group or wording has changed": [
            new for old, new in kept if (old.item_group, old.shown) != (new.item_group, new.shown)
        ],
        "whose author or probability has changed": [
            new for old, new in kept if _draw(old) != _draw(new)
        ],
        "whose options or answer have changed": [
            new for old, new in kept if (old.offered, old.answer) != (new.offered, new.answer)
        ],
    }
    for change, items in changes.items():
        if items:
            examples = ", ".join(f'"{item.item[:40]}"' for item in items[:3])
            more = " and others" if len(items) > 3 else ""
            yield f"Items {change}: {len(items):,} ({examples}{more})."
