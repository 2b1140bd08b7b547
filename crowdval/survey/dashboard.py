"""The researcher's read-only view of a running study, behind the generated password."""

import hmac
import threading
import time
from collections import deque

from flask import Flask, request
from flask.typing import ResponseReturnValue
from itsdangerous import TimestampSigner

from crowdval.survey.database import Database
from crowdval.survey.deployment import Deployment
from crowdval.survey.records import Records
from crowdval.survey.rendering import Renderer, Visit
from crowdval.survey.responses import see_other
from crowdval.survey.summary import summarize

MAX_FAILED_LOGINS = 10
LOGIN_WINDOW_SECONDS = 60
SESSION_SECONDS = 12 * 3600


class DashboardRoutes:
    """Wrong passwords are counted for the login form alone, never by address."""

    def __init__(self, deployment: Deployment, database: Database, renderer: Renderer) -> None:
        self._deployment = deployment
        self._database = database
        self._renderer = renderer
        self._prefix = deployment.study.settings.path_prefix
        self._visit = Visit(action=f"{self._prefix}/dashboard")
        self._signer = TimestampSigner(deployment.keys.derive("dashboard session"))
        # Browsers share cookies among the ports of a host, so each study needs its own name.
        self._cookie = f"crowdval_{deployment.health['study']}"
        self._failures: deque[float] = deque(maxlen=MAX_FAILED_LOGINS)
        self._lock = threading.Lock()

    def register(self, app: Flask) -> None:
        """Add these routes to an app."""
        app.add_url_rule("/dashboard", view_func=self.dashboard, strict_slashes=False)
        app.add_url_rule("/dashboard", view_func=self.log_in, methods=["POST"])

    def dashboard(self) -> ResponseReturnValue:
        """Show the study's progress, or the login form."""
        if not self._signer.validate(request.cookies.get(self._cookie, ""), SESSION_SECONDS):
            return self._login_form("")
        study, simulated = self._deployment.study, self._deployment.simulated
        with self._database.read() as connection:
            summary = summarize(Records(study, simulated, connection, time.time()))
        preview = self._prefix + self._deployment.keys.preview_path
        return self._renderer.page("dashboard", self._visit, summary=summary, preview=preview)

    def log_in(self) -> ResponseReturnValue:
        """Check the password and start a session."""
        given = request.form.get("password", "").strip().encode()
        with self._lock:
            now = time.monotonic()
            recent = sum(now - failure < LOGIN_WINDOW_SECONDS for failure in self._failures)
            if recent >= MAX_FAILED_LOGINS:
                return self._login_form("Too many wrong passwords. Try again in a minute."), 429
            if not hmac.compare_digest(given, self._deployment.keys.password.encode()):
                self._failures.append(now)
                return self._login_form("That is not the password."), 403
        response = see_other(self._visit.action)
        response.set_cookie(
            self._cookie,
            self._signer.sign("researcher").decode(),
            path=self._visit.action,
            secure=self._deployment.study.settings.public_url.startswith("https:"),
            httponly=True,
            samesite="Strict",
        )
        return response

    def _login_form(self, problem: str) -> str:
        return self._renderer.page("password", self._visit, problem=problem)
