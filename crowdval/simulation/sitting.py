"""Simulated people, each of whom takes the survey by reading its pages and posting its forms."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from urllib.parse import urlencode

import numpy as np

from crowdval.errors import CrowdvalError
from crowdval.recruiters import recruiter_of
from crowdval.simulation.browser import Browser
from crowdval.simulation.pages import Form, Page
from crowdval.store.enrollment import Visitor
from crowdval.study import Item, Study
from crowdval.tasks import task_of
from crowdval.tasks.crowd import lost
from crowdval.tasks.rater_model import RaterModel
from crowdval.vocabulary import DECLINED

EXITS = ("done", "declined", "withdrawn", "full")
_RETRY_SECONDS = 0.2


@dataclass(frozen=True)
class Person:
    """Someone who will arrive.

    Attributes:
        number: Seeds their answers.
        group: Their answer to the question that defines rater groups.
        inattentive: They answer at random, attention checks included.
        leaves_after: They close the tab after this many item pages.
        session_id, study_id: What the recruiter would put in their link, besides their `id`.
    """

    number: int
    id: str
    group: str = DECLINED
    inattentive: bool = False
    leaves_after: int | None = None
    session_id: str = "simulated"
    study_id: str = "simulated"


class Population:
    """What simulated people think of a study's items, and the recruiter who sends them."""

    def __init__(self, study: Study, seed: int = 0, model: RaterModel | None = None) -> None:
        self.study = study
        self.seed = seed
        self.crowd = task_of(study).crowd(seed, model)
        self.recruiter = recruiter_of(study)


class Sitting:
    """One person's way through the survey at `url`.

    Args:
        pause: Seconds spent on each page.
        patience: For how many seconds in a row they try again when the server fails.

    Attributes:
        page: The page that they are looking at.
        ratings: The items of each page that the server acknowledged, with the answers sent.
        waits: Seconds from each click to the next page.
        retry_pages, failed_connections: How often they had to try again, and why.
    """

    def __init__(
        self,
        url: str,
        population: Population,
        person: Person,
        pause: float = 0.0,
        patience: float = 0.0,
    ) -> None:
        self.person = person
        self.page: Page | None = None
        self.ratings: list[tuple[tuple[Item, ...], dict[str, str]]] = []
        self.waits: list[float] = []
        self.retry_pages = self.failed_connections = 0
        ids = population.recruiter.link_for(Visitor(person.id, person.study_id, person.session_id))
        self._link = f"{url}/?{urlencode(ids)}"
        self._browser = Browser(url)
        self._population = population
        self._pause, self._patience = pause, patience
        self._items_seen = 0
        self._rng = np.random.default_rng([population.seed, person.number, 1])
        self._opinions = population.crowd.draw_person(person.group, self._rng)

    @property
    def exit(self) -> str | None:
        """The kind of last page that they reached; None for someone who has not."""
        return self.page.kind if self.page and self.page.kind in EXITS else None

    def go(self, until: str | None = None) -> None:
        """Answer pages until an exit, the time to leave, or a page of the kind `until`."""
        try:
            page = self.page = self.page or self._open(self._link)
            while page.kind not in (*EXITS, until):
                if page.kind == "item" and self._items_seen == self.person.leaves_after:
                    return
                if self._pause:  # Even a sleep of 0 gives up the processor.
                    time.sleep(self._pause)
                page = self.page = self._answer(page)
        finally:
            self._browser.close()

    def _answer(self, page: Page) -> Page:
        if page.status != 200 or page.kind not in ("consent", "demographics", "item", "debrief"):
            raise lost(f"got an unexpected page ({page.kind or 'no data-page'}, {page.status})")
        if not page.forms:
            raise lost(f"found no form on the {page.kind} page")
        form = page.forms[0]
        items = self._population.crowd.recognize(page)
        if page.kind == "item":
            answers = self._rate(page, form, is_item=bool(items))
            self._items_seen += 1
        elif page.kind == "consent":
            answers = {"consent": "yes"}
        else:
            answers = {name: self._any(values) for name, values in form.choices.items()}
            if "rater_group" in answers:
                answers["rater_group"] = self.person.group

        clicked = time.perf_counter()
        reply = self._persist(lambda: self._browser.post(form, answers))
        if isinstance(reply, Page):
            raise lost(f"had the {page.kind} page refused with status {reply.status}")
        if items:
            self.ratings.append((items, answers))
        following = self._open(reply)
        self.waits.append(time.perf_counter() - clicked)
        return following

    def _rate(self, page: Page, form: Form, is_item: bool) -> dict[str, str]:
        crowd = self._population.crowd
        if self.person.inattentive:
            return crowd.answer_at_random(form.choices, self._rng)
        if is_item:
            return self._opinions(page, form.choices)
        checks_seen = self._items_seen - len(self.ratings)
        answers = crowd.obey_check(page, form.choices)
        if answers is None or checks_seen >= self._population.study.settings.attention_checks:
            raise lost('found neither an item (id="item", id="theme") nor an attention check')
        return answers

    def _any(self, values: list[str]) -> str:
        return values[self._rng.integers(len(values))]

    def _open(self, url: str) -> Page:
        page = self._persist(lambda: self._browser.get(url))
        return page if isinstance(page, Page) else self._open(page)

    def _persist(self, request: Callable[[], Page | str]) -> Page | str:
        """Reload after a failed connection, and press the button of a retry page."""
        deadline = time.monotonic() + self._patience
        while True:
            try:
                reply = request()
            except ConnectionError as error:
                self.failed_connections += 1
                problem = str(error)
            else:
                if not isinstance(reply, Page) or reply.kind != "retry":
                    return reply
                self.retry_pages += 1
                problem = "the server asked to try again"
                if reply.forms:
                    request = partial(self._browser.post, reply.forms[0], {})
            if time.monotonic() >= deadline:
                raise CrowdvalError(f"A simulated rater gave up: {problem}; see the server's log.")
            time.sleep(_RETRY_SECONDS)
