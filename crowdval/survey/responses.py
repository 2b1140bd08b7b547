"""Replies that several groups of routes share."""

from flask import Response


def see_other(location: str) -> Response:
    """Redirect with a get, as after every post."""
    return Response(b"", 303, {"Location": location})
