"""The Flask application: its blueprints and its headers."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, Request
from werkzeug.routing import MapAdapter

from crowdval.survey import dashboard, entry, failures, questionnaire
from crowdval.survey.context import Survey
from crowdval.survey.deployment import Deployment, deploy
from crowdval.survey.rendering import Renderer

MAX_REQUEST_BYTES = 64 * 1024


def create_app(study: str | Path | Deployment, simulated: bool = False) -> Flask:
    """Build the survey as a WSGI application.

    Args:
        study: A study folder, or the result of `deploy`, which several workers can share.
        simulated: With a folder, make a rehearsal on the simulated database.
    """
    deployment = study if isinstance(study, Deployment) else deploy(study, simulated)
    survey = Survey(deployment)
    app = _App(__name__, static_folder=None, instance_path=str(deployment.study.folder.resolve()))
    app.url_map.merge_slashes = False
    app.extensions["survey"] = survey
    for routes in (entry, questionnaire, dashboard, failures):
        app.register_blueprint(routes.blueprint)
    headers = _headers(deployment, survey.renderer)
    app.wsgi_app = _Front(app.wsgi_app, survey.settings.path_prefix, headers)  # type: ignore[assignment]
    return app


class _Request(Request):
    """Flask would look each limit up in the application's settings, several times a request."""

    max_content_length = MAX_REQUEST_BYTES
    max_form_memory_size = MAX_REQUEST_BYTES
    max_form_parts = 1_000


class _App(Flask):
    request_class = _Request

    def create_url_adapter(self, request: Request | None) -> MapAdapter | None:
        """Route by the path alone. Flask would parse the Host header twice, and no page uses it."""
        if request is None:
            return None
        return MapAdapter(
            self.url_map,
            server_name="",
            script_name=request.script_root,
            subdomain="",
            url_scheme=request.scheme,
            path_info=request.path,
            default_method=request.method,
            query_args=request.query_string.decode(errors="replace"),
        )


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
        environ["SCRIPT_NAME"], environ["PATH_INFO"] = self._prefix, path or "/"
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
