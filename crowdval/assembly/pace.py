"""Fit a sample's study to the time that its texts take to read."""

import math
from statistics import median

from crowdval.recruiters.pay import Pay, seconds_besides_items
from crowdval.study import Study
from crowdval.study.folder import SETTINGS_FILE
from crowdval.tasks import task_of

_USUAL_SECONDS, _LONGEST_SECONDS = 600, 720
_ALT_TEST_ITEMS = 30
_ENOUGH_ITEMS = 33  # A few skips and "don't know"s still leave a rater enough for the alt-test.
_MOST_PAGES = 50  # More would leave too few raters to tell how they differ.
_USUAL_RATINGS, _USUAL_WORDS_READ = 900, 60_000  # What a small sample's extra ratings may reach.
_LONGEST_SITTING = 30  # Minutes.
_FEWEST_RATINGS_EACH = {1: 3, 2: 9, 4: 6}  # By the items on a page.
_SKIMMED_WORDS_A_SECOND = 15  # Nearly four times as fast as people read.
_READ_WORDS_A_MINUTE = 100  # A slow reader.


def paced_settings(study: Study) -> dict[str, float]:
    """Give the numbers of ``study.toml`` that depend on how long the items are."""
    slots, page = study.task_settings.items_per_page, task_of(study).seconds_per_page()
    besides = seconds_besides_items(study)
    pages = min(max(int((_USUAL_SECONDS - besides) / page), 1), _MOST_PAGES)
    if slots == 1 and besides + _ENOUGH_ITEMS * page <= _LONGEST_SECONDS:
        pages = max(pages, _ENOUGH_ITEMS)
    fewest = _FEWEST_RATINGS_EACH[slots]
    words = sorted(item.words for item in study.items)
    affordable = min(_USUAL_RATINGS // len(words), _USUAL_WORDS_READ // sum(words))
    ratings = min(max(affordable, fewest), 3 * fewest)
    groups = max(len(study.settings.rater_group.groups), 1)
    return {
        "items_per_participant": min(pages, max(len(study.items) // slots, 1)) * slots,
        "ratings_per_group": max(ratings // groups, 1),
        "speeding_seconds": round(max(slots * median(words) / _SKIMMED_WORDS_A_SECOND, 1.5), 1),
        "reservation_minutes": max(math.ceil(2 * sum(words[-slots:]) / _READ_WORDS_A_MINUTE), 5),
    }


def describe_pace(study: Study) -> list[str]:
    """Say what the study takes and costs, and whether that allows the alt-test."""
    pay = next(value for _, value in study.recruiter_settings if isinstance(value, Pay))
    minutes, people = pay.expected_minutes(study), study.participants_needed
    ratings = study.settings.ratings_per_group * max(len(study.settings.rater_group.groups), 1)
    notes = [
        f"Each item is judged {ratings} times, and each rater reads {study.items_each} in about "
        f"{minutes} minutes."
    ]
    if pay.hourly_pay:
        notes[0] += f" That costs about {pay.money(pay.cost(people, minutes))} in all."
    is_one_a_page = study.task_settings.items_per_page == 1
    if is_one_a_page and study.items_each < _ALT_TEST_ITEMS <= len(study.items):
        seconds = seconds_besides_items(study) + _ENOUGH_ITEMS * task_of(study).seconds_per_page()
        longer = math.ceil(seconds / 60)
        remedy = "sample a shorter --unit"
        if longer <= _LONGEST_SITTING:
            remedy = (
                f"set items_per_participant = {_ENOUGH_ITEMS} in {SETTINGS_FILE}: fewer people "
                f"then work {longer} minutes each"
            )
        notes.append(
            f"The alt-test, of whether the model may replace raters, needs {_ALT_TEST_ITEMS} items "
            f"from each. To have it, {remedy}."
        )
    return notes
