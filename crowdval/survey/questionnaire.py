"""Routes for someone who has consented.

Each page has an address of its own, ``/r/TOKEN/STEP``, and its form posts there. A request for
any step but the current one is sent on to the current one. That is why going back, reloading
and clicking twice can neither show an earlier answer nor store a second.
"""

import re

from flask import Flask, abort, request
from flask.typing import ResponseReturnValue

from crowdval.study.settings import DECLINED
from crowdval.survey.deployment import Deployment
from crowdval.survey.enrollment import Enrollment
from crowdval.survey.progress import OPEN_STAGES, Place, Progress
from crowdval.survey.records import UNSURE
from crowdval.survey.rendering import MAX_COMMENT_CHARACTERS, Renderer, Visit
from crowdval.survey.responses import see_other
from crowdval.survey.schema import Stage

_TOKEN = re.compile(r"[A-Za-z0-9_-]{22}")
_STEPS: dict[str, str] = {Stage.DEMOGRAPHICS: "about", Stage.DEBRIEF: "debrief"}
_EXITS: dict[str, str] = {
    Stage.FINISHED: "completed",
    Stage.WITHDRAWN: "withdrawn",
    Stage.GROUP_FULL: "group_full",
}


class QuestionnaireRoutes:
    """Demographics, the items, the debrief, withdrawal and the exits."""

    def __init__(
        self, deployment: Deployment, enrollment: Enrollment, progress: Progress, renderer: Renderer
    ) -> None:
        settings = deployment.study.settings
        self._enrollment = enrollment
        self._progress = progress
        self._renderer = renderer
        self._prefix = settings.path_prefix
        self._items = dict(zip(deployment.item_ids, deployment.study.items, strict=True))
        self._scales: dict[str, dict[str, int | None]] = {
            question.name: {str(point): point for point in range(1, question.points + 1)}
            | ({UNSURE: None} if question.dont_know else {})
            for question in settings.questions
        }
        self._choices = {asked.name: [*asked.choices, DECLINED] for asked in settings.demographics}
        if settings.rater_group.groups:
            self._choices["rater_group"] = [*settings.rater_group.answers, DECLINED]

    def register(self, app: Flask) -> None:
        """Add these routes to an app."""
        app.add_url_rule("/r/<token>/<step>", view_func=self.step, methods=["GET", "POST"])

    def step(self, token: str, step: str) -> ResponseReturnValue:
        """Show or store a participant's current page."""
        place = self._progress.place(token) if _TOKEN.fullmatch(token) else None
        if place is None:
            abort(404)
        base, current = f"{self._prefix}/r/{token}/", _step_of(place)
        is_post = request.method == "POST"
        if step == "withdraw" and place.stage in OPEN_STAGES:
            if not is_post:
                visit = Visit(place.preview, base + step)
                return self._renderer.page("withdraw", visit, back=base + current)
            self._progress.withdraw(place)
            return see_other(base + "end")
        if step != current or (is_post and step == "end"):
            return see_other(base + current)
        if step == "end":
            return self._renderer.exit(Visit(place.preview), _EXITS[place.stage])
        visit = Visit(place.preview, base + step, base + "withdraw")
        if place.stage == Stage.RATING:
            return self._rate(place, visit, base) if is_post else self._show_item(place, visit)
        if place.stage == Stage.DEMOGRAPHICS:
            if is_post:
                return self._describe(token, visit, base)
            return self._renderer.demographics(visit, {})
        return self._finish(place, visit, base) if is_post else self._renderer.debrief(visit)

    def _describe(self, token: str, visit: Visit, base: str) -> ResponseReturnValue:
        form = request.form
        answers = {name: form[name] for name in self._choices if form.get(name)}
        missing = [
            name
            for name, choices in self._choices.items()
            if answers.get(name, "" if name == "rater_group" else DECLINED) not in choices
        ]
        if missing:
            return self._renderer.demographics(visit, form, missing), 400
        if "rater_group" in answers:
            answers["rater_group_answer"] = answers.pop("rater_group")
        kept = {name: answer for name, answer in answers.items() if answer != DECLINED}
        self._enrollment.assign(token, kept)
        return see_other(base + "1")

    def _show_item(self, place: Place, visit: Visit, missing: list[str] | None = None) -> str:
        content = place.check_answer or self._items[place.item_id or 0]
        numbers = place.position + 1, place.page_count
        if missing:
            return self._renderer.item(visit, content, *numbers, request.form, missing)
        return self._renderer.item(visit, content, *numbers)

    def _rate(self, place: Place, visit: Visit, base: str) -> ResponseReturnValue:
        form = request.form
        if "skip" in form and place.item_id is not None:
            self._progress.save_page(place, None)
        else:
            scales = self._scales.items()
            if missing := [name for name, scale in scales if form.get(name) not in scale]:
                return self._show_item(place, visit, missing), 400
            self._progress.save_page(place, [scale[form[name]] for name, scale in scales])
        following = place.position + 2
        return see_other(base + (str(following) if following <= place.page_count else "debrief"))

    def _finish(self, place: Place, visit: Visit, base: str) -> ResponseReturnValue:
        comment = request.form.get("comment", "").replace("\r\n", "\n").replace("\0", "").strip()
        if len(comment) > MAX_COMMENT_CHARACTERS:
            return self._renderer.debrief(visit, comment), 400
        self._progress.finish(place, comment)
        return see_other(base + "end")


def _step_of(place: Place) -> str:
    if place.stage == Stage.RATING:
        return str(place.position + 1)
    return _STEPS.get(place.stage, "end")
