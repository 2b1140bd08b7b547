"""The health check, and the survey's answer to every kind of failure."""

import logging
import traceback
from urllib.parse import quote

from flask import Blueprint, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from crowdval.store.database import Database
from crowdval.store.notes import write_note
from crowdval.store.opening import describe_failure
from crowdval.survey.context import current_survey
from crowdval.survey.rendering import Visit

_PROBE = "health"
_PROBE_BYTES = 65_536
"""More than any one page stores, so that the check fails no later than a rater would."""
_log = logging.getLogger("crowdval.survey")

blueprint = Blueprint("failures", __name__)


@blueprint.get("/health")
def health() -> ResponseReturnValue:
    """Say which study is served, and whether a rater's answers could be stored."""
    survey = current_survey()
    try:
        with survey.database.write() as connection:
            write_note(connection, _PROBE, "x" * _PROBE_BYTES)
            write_note(connection, _PROBE, "")
    except survey.database.failures as error:
        _log_failure(error, survey.database)
        return survey.deployment.health | {"status": "database unavailable"}, 503
    return survey.deployment.health


@blueprint.app_errorhandler(HTTPException)
def explain(error: HTTPException) -> ResponseReturnValue:
    """Say why a request was turned down, and how to go on."""
    status = error.code or 400
    return current_survey().renderer.http_error(status), status


@blueprint.app_errorhandler(Exception)
def offer_retry(error: Exception) -> ResponseReturnValue:
    """Give a page that holds the participant's answers, and sends them again."""
    survey = current_survey()
    _log_failure(error, survey.database)
    query = quote(request.query_string, safe="%&=+")
    address = request.script_root + quote(request.path) + (f"?{query}" if query else "")
    try:
        fields = list(request.form.items()) if request.method == "POST" else None
    except HTTPException as refusal:
        return explain(refusal)
    return survey.renderer.retry(Visit(action=address), fields), 503, {"Retry-After": "5"}


def _log_failure(error: Exception, database: Database) -> None:
    """Log what failed, but not the address or any value, which could name a participant."""
    if isinstance(error, database.failures):
        _log.error("The database failed: %s. A retry page was sent.", describe_failure(error))
    else:
        frames = "".join(traceback.format_tb(error.__traceback__))
        _log.error("A request failed with %s at:\n%s", type(error).__name__, frames)
