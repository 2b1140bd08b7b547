"""Simulated people, each of whom takes the survey by reading its pages and posting its forms."""

import html
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from urllib.parse import urlencode

import numpy as np

from crowdval.errors import CrowdvalError
from crowdval.simulation.model import NO_GROUP, RaterModel, draw_truth
from crowdval.simulation.pages import Form, Page
from crowdval.simulation.visitor import Visitor
from crowdval.study import Item, Study
from crowdval.study.settings import DECLINED
from crowdval.survey.records import UNSURE

EXITS = ("done", "declined", "withdrawn", "full")
# In whatever language, the first number in an attention check's question is its answer.
_INSTRUCTION = re.compile(r"<legend[^>]*>[^<\d]*(\d+)")
_RETRY_SECONDS = 0.2


@dataclass(frozen=True)
class Person:
    """Someone who will arrive.

    Attributes:
        number: Seeds their answers.
        group: Their answer to the question that defines rater groups.
        inattentive: They answer at random, attention checks included.
        leaves_after: They close the tab after this many item pages.
        session_id, study_id: What Prolific would put in their link.
    """

    number: int
    prolific_id: str
    group: str = DECLINED
    inattentive: bool = False
    leaves_after: int | None = None
    session_id: str = "simulated"
    study_id: str = "simulated"


class Population:
    """What simulated people think of a study's items. `truths` has an entry for each question."""

    def __init__(self, study: Study, seed: int = 0, model: RaterModel | None = None) -> None:
        self.study = study
        self.seed = seed
        self.groups = list(study.settings.rater_group.groups)
        rng = np.random.default_rng(seed)
        self.truths = {
            question.name: draw_truth(
                study.items,
                groups=len(self.groups),
                points=question.points,
                bipolar=question.bipolar,
                model=model or RaterModel(),
                rng=rng,
            )
            for question in study.settings.questions
        }
        self._indexes = {
            (" ".join(item.theme.replace("_", " ").split()), " ".join(item.shown.split())): index
            for index, item in enumerate(study.items)
        }

    def recognize(self, page: Page) -> int | None:
        """Give the index of the item that a page shows, if it shows one."""
        return self._indexes.get((page.text("theme"), page.text("item")))


class Sitting:
    """One person's way through the survey at `url`.

    Args:
        pause: Seconds spent on each page.
        patience: For how many seconds in a row they try again when the server fails.

    Attributes:
        page: The page that they are looking at.
        ratings: Each item whose page the server acknowledged, with the answers that were sent.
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
        self.ratings: list[tuple[Item, dict[str, str]]] = []
        self.waits: list[float] = []
        self.retry_pages = self.failed_connections = 0
        ids = {
            "PROLIFIC_PID": person.prolific_id,
            "STUDY_ID": person.study_id,
            "SESSION_ID": person.session_id,
        }
        self._link = f"{url}/?{urlencode(ids)}"
        self._visitor = Visitor(url)
        self._population = population
        self._pause, self._patience = pause, patience
        self._items_seen = 0
        self._rng = np.random.default_rng([population.seed, person.number, 1])
        self._tendencies = {
            name: truth.draw_raters(1, self._rng) for name, truth in population.truths.items()
        }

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
                time.sleep(self._pause)
                page = self.page = self._answer(page)
        finally:
            self._visitor.close()

    def _answer(self, page: Page) -> Page:
        if page.status != 200 or page.kind not in ("consent", "demographics", "item", "debrief"):
            raise _lost(f"got an unexpected page ({page.kind or 'no data-page'}, {page.status})")
        if not page.forms:
            raise _lost(f"found no form on the {page.kind} page")
        form = page.forms[0]
        index = self._population.recognize(page)
        if page.kind == "item":
            answers = self._rate(page, form, index)
            self._items_seen += 1
        elif page.kind == "consent":
            answers = {"consent": "yes"}
        else:
            answers = {name: self._any(values) for name, values in form.choices.items()}
            if "rater_group" in answers:
                answers["rater_group"] = self.person.group

        clicked = time.perf_counter()
        reply = self._persist(lambda: self._visitor.post(form, answers))
        if isinstance(reply, Page):
            raise _lost(f"had the {page.kind} page refused with status {reply.status}")
        if index is not None:
            self.ratings.append((self._population.study.items[index], answers))
        following = self._open(reply)
        self.waits.append(time.perf_counter() - clicked)
        return following

    def _rate(self, page: Page, form: Form, index: int | None) -> dict[str, str]:
        truths, groups = self._population.truths, self._population.groups
        if missing := truths.keys() - form.choices.keys():
            raise _lost(f"found no answers to choose from for {min(missing)}")
        if self.person.inattentive:
            return {name: self._any(form.choices[name]) for name in truths}
        if index is None:
            checks_seen = self._items_seen - len(self.ratings)
            instruction = _INSTRUCTION.search(html.unescape(page.source))
            if instruction and checks_seen < self._population.study.settings.attention_checks:
                return dict.fromkeys(truths, instruction[1])
            raise _lost('found neither an item (id="item", id="theme") nor an attention check')
        group = groups.index(self.person.group) if self.person.group in groups else NO_GROUP
        answers = {}
        for name, truth in truths.items():
            point = truth.answer(
                np.array([group]), np.array([index]), self._tendencies[name], self._rng
            )
            is_unsure = self._rng.random() < truth.model.unsure_rate
            answers[name] = UNSURE if is_unsure and UNSURE in form.choices[name] else str(point[0])
        return answers

    def _any(self, values: list[str]) -> str:
        return values[self._rng.integers(len(values))]

    def _open(self, url: str) -> Page:
        page = self._persist(lambda: self._visitor.get(url))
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
                    request = partial(self._visitor.post, reply.forms[0], {})
            if time.monotonic() >= deadline:
                raise CrowdvalError(f"A simulated rater gave up: {problem}; see the server's log.")
            time.sleep(_RETRY_SECONDS)


def _lost(what: str) -> CrowdvalError:
    return CrowdvalError(
        f"A simulated rater {what}; if the study has its own templates, "
        "keep the ids, field names and data-page of the shipped ones."
    )
