"""The Flask application: its routes, its headers and its answer to every kind of failure."""

import logging
import traceback
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import quote
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, request
from flask.typing import ResponseReturnValue
from sqlalchemy import select
from werkzeug.exceptions import HTTPException

from crowdval.survey.dashboard import DashboardRoutes
from crowdval.survey.database import Database, connect, describe_failure
from crowdval.survey.deployment import Deployment, deploy
from crowdval.survey.enrollment import Enrollment
from crowdval.survey.entry import EntryRoutes
from crowdval.survey.progress import Progress
from crowdval.survey.questionnaire import QuestionnaireRoutes
from crowdval.survey.rendering import Renderer, Visit
from crowdval.survey.schema import notes

MAX_REQUEST_BYTES = 64 * 1024
_log = logging.getLogger("crowdval.survey")
_EXPLANATIONS = {
    404: (
        "This page was not found",
        "Please open the study again from Prolific. You will continue where you left off.",
    ),
    413: (
        "That was too much to send",
        "Please go back, shorten what you wrote and send it again. Your ratings are saved.",
    ),
}
_OTHERWISE = ("That request was not understood", _EXPLANATIONS[404][1])


def create_app(study: str | Path | Deployment, simulated: bool = False) -> Flask:
    """Build the survey as a WSGI application.

    Args:
        study: A study folder, or the result of `deploy`, which several workers can share.
        simulated: With a folder, make a rehearsal on the simulated database.
    """
    deployment = study if isinstance(study, Deployment) else deploy(study, simulated)
    database = connect(deployment.url, durable=not deployment.simulated)
    renderer = Renderer(deployment.study, deployment.simulated, deployment.overrides)
    enrollment = Enrollment(deployment, database)
    prefix = deployment.study.settings.path_prefix

    app = Flask(__name__, static_folder=None, instance_path=str(deployment.study.folder.resolve()))
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_BYTES
    app.url_map.merge_slashes = False
    app.extensions["database"] = database
    EntryRoutes(deployment, enrollment, renderer).register(app)
    progress = Progress(deployment, database)
    QuestionnaireRoutes(deployment, enrollment, progress, renderer).register(app)
    DashboardRoutes(deployment, database, renderer).register(app)

    @app.get("/health")
    def health() -> ResponseReturnValue:
        try:
            with database.read() as connection:
                connection.execute(select(notes.c.name).limit(1))
        except database.failures as error:
            _log_failure(error, database)
            return deployment.health | {"status": "database unavailable"}, 503
        return deployment.health

    @app.errorhandler(HTTPException)
    def explain(error: HTTPException) -> ResponseReturnValue:
        status = error.code or 400
        return renderer.error(*_EXPLANATIONS.get(status, _OTHERWISE)), status

    @app.errorhandler(Exception)
    def offer_retry(error: Exception) -> ResponseReturnValue:
        _log_failure(error, database)
        query = quote(request.query_string, safe="%&=+")
        address = prefix + quote(request.path) + (f"?{query}" if query else "")
        try:
            fields = list(request.form.items()) if request.method == "POST" else None
        except HTTPException as refusal:
            return explain(refusal)
        return renderer.retry(Visit(action=address), fields), 503, {"Retry-After": "5"}

    app.wsgi_app = _Front(app.wsgi_app, prefix, _headers(deployment, renderer))  # type: ignore[assignment]
    return app


class _Front:
    """Adds the security headers, and accepts paths with or without the public address's prefix."""

    def __init__(self, app: WSGIApplication, prefix: str, headers: list[tuple[str, str]]) -> None:
        self._app = app
        self._prefix = prefix
        self._headers = headers

    def __call__(self, environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        path = environ["PATH_INFO"]
        if f"{path}/".startswith(f"{self._prefix}/"):
            path = path[len(self._prefix) :]
        environ["PATH_INFO"] = path or "/"
        if environ.get("CONTENT_LENGTH"):
            # Or Werkzeug would take an upload that broke off for a whole one: "1" for "10".
            environ.pop("wsgi.input_terminated", None)

        def start_with_headers(status: str, headers: list[tuple[str, str]], *rest: Any) -> Any:
            return start(status, headers + self._headers, *rest)

        body = self._app(environ, start_with_headers)
        try:
            return list(body)  # granian sends a list in one step, and streams anything else.
        finally:
            if hasattr(body, "close"):
                body.close()


def _headers(deployment: Deployment, renderer: Renderer) -> list[tuple[str, str]]:
    policy = (
        f"default-src 'none'; style-src {renderer.style_hash}; img-src data:; "
        "form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
    )
    headers = [
        ("Content-Security-Policy", policy),
        ("Cache-Control", "no-store"),
        ("Referrer-Policy", "no-referrer"),
        ("X-Content-Type-Options", "nosniff"),
        ("X-Frame-Options", "DENY"),
    ]
    if deployment.study.settings.public_url.startswith("https:"):
        headers.append(("Strict-Transport-Security", "max-age=31536000"))
    return headers


def _log_failure(error: Exception, database: Database) -> None:
    """Log what failed, but not the address or any value, which could name a participant."""
    if isinstance(error, database.failures):
        _log.error("The database failed: %s. A retry page was sent.", describe_failure(error))
    else:
        frames = "".join(traceback.format_tb(error.__traceback__))
        _log.error("A request failed with %s at:\n%s", type(error).__name__, frames)
