"""Routes for someone who has consented: demographics, the task, the debrief and the exits.

Each page has an address of its own, ``/r/TOKEN/STEP``, and its form posts there. A post to an
earlier step replaces what it stored, and then leads to the current one. So clicking twice stores
nothing new, while going back corrects an answer. After an exit, a change is refused aloud.
"""

import re
from functools import lru_cache

from flask import Blueprint, abort, request, url_for
from flask.typing import ResponseReturnValue

from crowdval.store.answering import Place
from crowdval.store.enrollment import GROUP_ANSWER, OPEN_STAGES
from crowdval.store.revising import SavedPage
from crowdval.store.schema import Outcome, Stage
from crowdval.study.pages import PlannedPage
from crowdval.survey.context import Survey, current_survey
from crowdval.survey.rendering import MAX_COMMENT_CHARACTERS, Visit
from crowdval.survey.responses import html, see_other, too_late
from crowdval.vocabulary import DECLINED, Exit

_TOKEN = re.compile(r"[A-Za-z0-9_-]{22}")
_PAGE_NUMBER = re.compile(r"[1-9][0-9]{0,5}")
_STEPS: dict[str, str] = {Stage.DEMOGRAPHICS: "about", Stage.DEBRIEF: "debrief"}
_EXITS: dict[str, Exit] = {
    Stage.FINISHED: Exit.COMPLETED,
    Stage.WITHDRAWN: Exit.WITHDRAWN,
    Stage.GROUP_FULL: Exit.GROUP_FULL,
}

blueprint = Blueprint("questionnaire", __name__)


@blueprint.route("/r/<token>/<step>", methods=["GET", "POST"])
def page(token: str, step: str) -> ResponseReturnValue:
    """Show or store one of a participant's pages."""
    if not _TOKEN.fullmatch(token):
        abort(404)
    turn = _Turn(current_survey(), token, step)
    is_post = request.method == "POST"
    if step == "withdraw":
        return turn.withdraw() if is_post and "ask" not in request.args else turn.ask_to_withdraw()
    if not turn.is_reached():
        return turn.go_on()
    return turn.store() if is_post else turn.show()


@lru_cache(maxsize=10_000)
def _address_before_step(script_root: str, token: str) -> str:
    """Remembered for each prefix and participant, as url_for takes a twentieth of a request."""
    return url_for("questionnaire.page", token=token, step="end").removesuffix("end")


class _Turn:
    """One request for a participant's page."""

    def __init__(self, survey: Survey, token: str, step: str) -> None:
        self._survey = survey
        self._token = token
        self._step = step
        self._base = _address_before_step(request.script_root, token)
        self._locate()

    def is_reached(self) -> bool:
        """Say whether the step is the current one, or lies behind it."""
        if self._step in (self._current, "about"):
            return True
        if self._step == "debrief":
            return self._place.stage not in OPEN_STAGES
        if not _PAGE_NUMBER.fullmatch(self._step):
            return False
        return self._place.stage == Stage.WITHDRAWN or int(self._step) <= self._place.position

    def go_on(self) -> ResponseReturnValue:
        """Send the participant to their current page."""
        return see_other(self._base + self._current)

    def show(self) -> ResponseReturnValue:
        """Show the step's page."""
        place, renderer = self._place, self._survey.renderer
        if self._step != self._current:
            return self._show_earlier() if place.stage in OPEN_STAGES else self.go_on()
        if place.stage == Stage.RATING:
            return html(renderer.task_page(self._visit(), place.page, *self._numbers()))
        if place.stage == Stage.DEMOGRAPHICS:
            return renderer.demographics(self._visit(), {})
        if place.stage == Stage.DEBRIEF:
            return renderer.debrief(self._visit())
        return renderer.exit(Visit(place.preview), _EXITS[place.stage], place.visitor_id)

    def store(self) -> ResponseReturnValue:
        """Store the step's form."""
        if self._step == "about":
            return self._describe()
        if self._step == "debrief":
            return self._finish()
        if self._step == "end":
            return self.go_on()
        if self._step == self._current:
            return self._answer(self._place.page, None)
        saved = self._saved_page()
        return self._answer(saved.page, saved) if saved else self._settle(False)

    def ask_to_withdraw(self) -> ResponseReturnValue:
        """Ask whether to withdraw. A comment that was posted here is carried along."""
        if self._place.stage not in OPEN_STAGES:
            return self._settle(self._place.stage == Stage.WITHDRAWN)
        visit = Visit(self._place.preview, self._base + "withdraw")
        comment = _posted_comment() if self._place.stage == Stage.DEBRIEF else ""
        return self._survey.renderer.withdraw(visit, self._base + self._current, comment)

    def withdraw(self) -> ResponseReturnValue:
        """Delete the participant's answers."""
        self._survey.answering.withdraw(self._place)
        self._locate()
        return self._settle(self._place.stage == Stage.WITHDRAWN)

    def _show_earlier(self) -> ResponseReturnValue:
        renderer, revising = self._survey.renderer, self._survey.revising
        # Where an id alone resumes a survey, whoever knows it must not read the answers.
        may_show = revising.is_private(self._place.participant)
        if self._step == "about":
            about = revising.saved_about(self._place.participant)
            given = {"rater_group": about.get(GROUP_ANSWER, DECLINED), **about}
            return renderer.demographics(self._visit(), given if may_show else {})
        saved = self._saved_page()
        if saved is None:
            return self.go_on()
        answers = saved.answers if may_show else {}
        return renderer.task_page(self._visit(), saved.page, *self._numbers(), answers)

    def _describe(self) -> ResponseReturnValue:
        survey, form = self._survey, request.form
        grouping = survey.settings.rater_group
        offered = {asked.name: [*asked.choices, DECLINED] for asked in survey.settings.demographics}
        if grouping.groups:
            offered["rater_group"] = [*grouping.answers, DECLINED]
        answers = {name: form[name] for name in offered if form.get(name)}
        missing = [
            name
            for name, choices in offered.items()
            if answers.get(name, "" if name == "rater_group" else DECLINED) not in choices
        ]
        if missing:
            return survey.renderer.demographics(self._visit(), form, missing), 400
        if "rater_group" in answers:
            answers[GROUP_ANSWER] = answers.pop("rater_group")
        if survey.enrollment.assign(self._token, answers, survey.task.pages_with_gold):
            return see_other(self._base + "1")
        who = self._place.participant
        return self._settle(survey.revising.replace_about(who, answers, survey.task.choose_again))

    def _answer(self, shown: PlannedPage, saved: SavedPage | None) -> ResponseReturnValue:
        survey, form, place = self._survey, request.form, self._place
        task, renderer = survey.task, survey.renderer
        answers = {name: form[name] for name in task.choices(shown) if name in form}
        if "skip" in form and shown.expected is None:
            are_new = answers and (saved is None or answers != saved.answers)
            if are_new and "warned" not in request.args and place.stage in OPEN_STAGES:
                visit = self._visit()
                visit = visit._replace(action=f"{visit.action}?warned=yes")
                return renderer.task_page(visit, shown, *self._numbers(), form, warn_of_skip=True)
            outcome = Outcome.SKIPPED
        elif missing := task.faulty_fields(shown, form):
            return renderer.task_page(self._visit(), shown, *self._numbers(), form, missing), 400
        elif shown.expected is None:
            outcome = Outcome.RATED
        else:
            outcome = Outcome.PASSED if task.passes(shown, answers) else Outcome.FAILED
        is_right = None
        if outcome == Outcome.RATED and task.study.gold:
            is_right = task.is_right([task.study.items[index] for index in shown.items], answers)
        if saved is None and survey.answering.save_page(place, outcome, answers, is_right):
            following = place.position + 2
            is_last = following > place.page_count
            return see_other(self._base + ("debrief" if is_last else str(following)))
        position = int(self._step) - 1
        holds = survey.revising.replace_page(
            place.participant, position, outcome, answers, is_right
        )
        return self._settle(holds)

    def _finish(self) -> ResponseReturnValue:
        survey, comment = self._survey, _posted_comment()
        if self._place.stage == Stage.DEBRIEF:
            if len(comment) > MAX_COMMENT_CHARACTERS:
                return survey.renderer.debrief(self._visit(), comment), 400
            if "draft" in request.args:
                return survey.renderer.debrief(self._visit(), comment)
            if survey.answering.finish(self._place, comment):
                return see_other(self._base + "end")
        return self._settle(comment == survey.revising.saved_comment(self._place.participant))

    def _settle(self, holds: bool) -> ResponseReturnValue:
        """Go on if the database holds what was sent, and otherwise say that it does not."""
        self._locate()  # Another tab may have moved on since this request began.
        if holds:
            return self.go_on()
        return too_late(self._place.stage, self._base + self._current, self._place.preview)

    def _locate(self) -> None:
        place = self._survey.answering.place(self._token)
        if place is None:
            abort(404)
        self._place, self._current = place, _step_of(place)

    def _saved_page(self) -> SavedPage | None:
        return self._survey.revising.saved_page(self._place.participant, int(self._step) - 1)

    def _numbers(self) -> tuple[int, int]:
        return int(self._step), self._place.page_count

    def _visit(self) -> Visit:
        base = self._base
        onward = "" if self._step == self._current else base + self._current
        return Visit(self._place.preview, base + self._step, base + "withdraw", onward)


def _posted_comment() -> str:
    return request.form.get("comment", "").replace("\r\n", "\n").replace("\0", "").strip()


def _step_of(place: Place) -> str:
    if place.stage == Stage.RATING:
        return str(place.position + 1)
    return _STEPS.get(place.stage, "end")
