"""Routes from Prolific's link, or the preview link, to the answer on consent."""

import hmac
import re
from dataclasses import astuple

from flask import Flask, abort, request
from flask.typing import ResponseReturnValue
from itsdangerous import BadData, URLSafeSerializer

from crowdval.survey.deployment import Deployment
from crowdval.survey.enrollment import Decision, Enrollment, Visitor
from crowdval.survey.rendering import Renderer, Visit
from crowdval.survey.responses import see_other

SIMULATED_PREFIX = "simulated-"
"""A rehearsal admits only ids that start with this, and a real survey admits none of them."""

_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.@+-]{0,99}")
_NOT_IDS = {"prolific_pid", "study_id", "session_id", "null", "none", "undefined"}
# The Preview button of a draft on Prolific has been seen to send a session id of this shape. One
# that is all hexadecimal is more likely a real id that was cut short, and a preview is not stored.
_PROLIFIC_PREVIEW = re.compile(r"[0-9a-f]{24} (?=.*[g-z])[0-9a-z]{12}")


class EntryRoutes:
    """Until consent, a visitor's ids are kept only in a signed ticket that their browser holds."""

    def __init__(self, deployment: Deployment, enrollment: Enrollment, renderer: Renderer) -> None:
        settings = deployment.study.settings
        self._deployment = deployment
        self._enrollment = enrollment
        self._renderer = renderer
        self._prefix = settings.path_prefix
        self._consent_version = settings.consent.version
        self._tickets = URLSafeSerializer(deployment.keys.derive("ticket"))
        self._links = None
        if settings.prolific.secure_links:
            from crowdval.survey.secure_links import SecureLinks

            prolific = settings.prolific
            self._links = SecureLinks(settings.public_url, prolific.keys_url, prolific.workspace_id)

    def register(self, app: Flask) -> None:
        """Add these routes to an app."""
        app.add_url_rule("/", view_func=self.enter)
        app.add_url_rule("/preview/<key>", view_func=self.preview)
        app.add_url_rule("/consent", view_func=self.consent, methods=["GET", "POST"])
        app.add_url_rule("/declined", view_func=self.declined)

    def enter(self) -> ResponseReturnValue:
        """Resume someone who has been here, and send anyone else to the consent page."""
        given = {name.upper(): value for name, value in request.args.items()}
        names = ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")
        visitor = Visitor(*(_clean(given.get(name, "")) for name in names))
        if visitor.prolific_id is None:
            return self._renderer.error(
                "Your Prolific ID is missing from this link",
                "Please go back to Prolific and open the study from there. If you see this page "
                "again, send the researcher a message through Prolific.",
            ), 400
        if visitor.prolific_id.startswith(SIMULATED_PREFIX) != self._deployment.simulated:
            return self._renderer.error(
                "This study is not open at this address",
                "A rehearsal takes only simulated raters, and the real survey takes none. If you "
                "came from Prolific, please send the researcher a message there.",
            ), 403
        earlier = self._enrollment.earlier_decision(visitor)
        ids = f"{visitor.prolific_id} {visitor.session_id}"
        if earlier is None and _PROLIFIC_PREVIEW.fullmatch(ids):
            return see_other(self._consent_address(Visitor()))
        if refusal := self._check_signature(visitor, earlier):
            return self._renderer.error("This link cannot be used", refusal), 403
        if earlier is None:
            return see_other(self._consent_address(visitor))
        if earlier.token and visitor.session_id not in (None, earlier.session_id):
            self._enrollment.note_session(visitor)
        return self._go_on(earlier)

    def preview(self, key: str) -> ResponseReturnValue:
        """Start a trial of the survey that counts for nothing."""
        expected = self._deployment.keys.preview_path
        if not hmac.compare_digest(f"/preview/{key}".encode(), expected.encode()):
            abort(404)
        return see_other(self._consent_address(Visitor()))

    def consent(self) -> ResponseReturnValue:
        """Show the consent form, or store its answer."""
        try:
            *ids, version = self._tickets.loads(request.args.get("ticket", ""))
        except BadData:
            abort(404)
        visitor = Visitor(*ids)
        visit = Visit(visitor.prolific_id is None, self._consent_address(visitor))
        if request.method != "POST":
            earlier = self._enrollment.earlier_decision(visitor)
            return self._go_on(earlier) if earlier else self._renderer.consent(visit)
        answer = request.form.get("consent")
        if answer not in ("yes", "no"):
            return self._renderer.consent(visit, unanswered=True), 400
        return self._go_on(self._enrollment.decide(visitor, answer == "yes", version), visit)

    def declined(self) -> ResponseReturnValue:
        """Show the exit for people who do not consent."""
        return self._renderer.exit(Visit(preview="preview" in request.args), "no_consent")

    def _go_on(self, decision: Decision, visit: Visit | None = None) -> ResponseReturnValue:
        if decision.token:
            return see_other(f"{self._prefix}/r/{decision.token}/about")
        return see_other(f"{self._prefix}/declined{'?preview' if visit and visit.preview else ''}")

    def _consent_address(self, visitor: Visitor) -> str:
        ticket = self._tickets.dumps([*astuple(visitor), self._consent_version])
        return f"{self._prefix}/consent?ticket={ticket}"

    def _check_signature(self, visitor: Visitor, earlier: Decision | None) -> str | None:
        """Return the reason to turn a link away, if secure links are on and there is one."""
        if self._links is None:
            return None
        from crowdval.survey.secure_links import KeysUnavailable, LinkRefused

        try:
            token = request.args.get("prolific_token", "")
            signed = self._links.verify(token, allow_expired=earlier is not None)
        except LinkRefused as error:
            return str(error)
        except KeysUnavailable as error:
            # A paid arrival must get work, and `prolific sync` checks them later. Someone who
            # is already here is let back in only by the session id that they came with.
            if earlier is None or not earlier.token or earlier.session_id == visitor.session_id:
                return None
            return f"{error} Please try again in a minute."
        if (signed.prolific_id, signed.session_id) != (visitor.prolific_id, visitor.session_id):
            return "This link was not recognized. Please open the study from Prolific."
        return None


def _clean(given: str) -> str | None:
    """Return an id, or None for a blank or an unfilled placeholder that many could share."""
    given = given.strip()
    return given if _ID.fullmatch(given) and given.lower() not in _NOT_IDS else None
