"""Which items a rater gets, and in what order. Pure functions: no database, no clock."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random


@dataclass(frozen=True)
class AttentionCheck:
    """A page that tells the rater which scale point to select."""

    answer: int


def choose_items(
    counts: Sequence[int], strata: Sequence[tuple[str, str]], size: int, rng: Random
) -> list[int]:
    """Choose the least-rated items for one rater.

    Ties are broken by systematic sampling from a list sorted by item group, then theme, then at
    random. Every tied item has the same chance, and the rater gets each item group, and each
    theme within it, in proportion.

    Args:
        counts: For each item, the ratings and reservations from this rater's group.
        strata: For each item, ``(item_group, theme)``.
        size: How many items the rater gets; all of them if there are fewer.
        rng: The source of randomness.

    Returns:
        Indices into ``counts``, in a random order for presentation.
    """
    size = min(size, len(counts))
    cutoff = heapq.nsmallest(size, counts)[-1]
    chosen = [index for index, count in enumerate(counts) if count < cutoff]
    tied = [index for index, count in enumerate(counts) if count == cutoff]
    rank = {name: rng.random() for name in dict.fromkeys(n for i in tied for n in strata[i])}
    tied.sort(key=lambda index: (rank[strata[index][0]], rank[strata[index][1]], rng.random()))
    wanted = size - len(chosen)
    start = rng.randrange(len(tied))
    chosen += [tied[(start + step * len(tied)) // wanted] for step in range(wanted)]
    rng.shuffle(chosen)
    return chosen


def add_checks(
    items: Sequence[int], checks: int, points: int, rng: Random
) -> list[int | AttentionCheck]:
    """Put one attention check somewhere in each of ``checks`` equal stretches of the items.

    A check is never the first page. Successive checks ask for different points of a scale with
    ``points`` points, and never for its middle, so that one repeated answer cannot pass them all.
    """
    answers = [point for point in range(1, points + 1) if 2 * point != points + 1]
    rng.shuffle(answers)
    pages: list[int | AttentionCheck] = list(items)
    for check in reversed(range(checks)):
        after = int((check + rng.random()) * max(len(items) - 1, 1) / checks)
        pages.insert(after + 1, AttentionCheck(answers[check % len(answers)]))
    return pages
