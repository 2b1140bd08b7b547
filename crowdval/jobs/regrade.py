"""Correct the right answers of items that have been served."""

from pathlib import Path

from crowdval.assembly.loading import load_study
from crowdval.store.regrading import Regraded, regrade_pages
from crowdval.tasks import task_of


def regrade(study: str | Path = "instance") -> Regraded:
    """Judge every stored page by the column ``answer`` as it now stands in ``items.csv``.

    No rater's answers or pay change. The report lists the change as a departure from the plan. A
    running server must be restarted.
    """
    task = task_of(load_study(study))
    task.check_gold()
    task.check_items()
    return regrade_pages(task.study, task.is_right, task.check_answers)
