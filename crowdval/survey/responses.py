"""Replies that several groups of routes share."""

from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Response
from flask.typing import ResponseReturnValue

from crowdval.survey.context import current_survey
from crowdval.survey.rendering import Visit

_HTML = "text/html; charset=utf-8"


class _Plain(Response):
    """A reply that is sent as it stands.

    Werkzeug would copy its headers, and parse and encode an address that came from ``url_for``.
    """

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        start_response(self.status, list(self.headers))
        return [] if environ["REQUEST_METHOD"] == "HEAD" else [self.get_data()]


def see_other(location: str) -> Response:
    """Redirect with a get, as after every post."""
    return _Plain([], 303, [("Location", location), ("Content-Length", "0")], content_type=_HTML)


def html(page: str) -> Response:
    """Send a page."""
    return _Plain(page, content_type=_HTML)


def too_late(stage: str | None, onward: str, preview: bool = False) -> ResponseReturnValue:
    """Say that a change was not stored, since its sender has reached the exit at `onward`."""
    visit = Visit(preview, onward=onward)
    return current_survey().renderer.page("unchanged", visit, stage=stage), 409
