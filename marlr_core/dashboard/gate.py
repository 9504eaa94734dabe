"""`marlr --share`: every address starts with a random code, and all others are turned away."""

import os
from hmac import compare_digest
from urllib.parse import quote, urlsplit

from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

_REFUSAL = "This dashboard needs the whole link, with its code. Ask whoever started it."
_POLICY_VIOLATION = 1008


def class_link() -> str | None:
    """`http://host:port/code/`, which the launcher sets for a shared server."""
    return os.environ.get("MARLR_CLASS_LINK")


class Gate:
    """Middleware. The code is part of the path, so any link that is copied carries it.

    A browser that opens `/code` gets a cookie. Its links without the code, such as those of the
    lecture plan, then lead on to the class's address.
    """

    def __init__(self, app: ASGIApp, link: str) -> None:
        self._app, self._link = app, link
        self._code = urlsplit(link).path.strip("/")
        self._cookie = f"marlr-{urlsplit(link).port}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app if scope["type"] == "lifespan" else self._answer(scope)
        await answer(scope, receive, send)

    def _answer(self, scope: Scope) -> ASGIApp:
        path = scope["path"].removeprefix("/")
        first, slash, _ = path.partition("/")
        has_code = self._is_code(first)
        if has_code and slash:
            return self._app
        if scope["type"] == "websocket":
            return WebSocketClose(_POLICY_VIOLATION)
        if has_code:
            response = self._lead_to("", scope)
            response.set_cookie(self._cookie, self._code, httponly=True)
            return response
        known = self._is_code(HTTPConnection(scope).cookies.get(self._cookie, ""))
        if known and scope["method"] == "GET":
            return self._lead_to(path, scope)
        return PlainTextResponse(_REFUSAL, 403)

    def _is_code(self, text: str) -> bool:
        return compare_digest(text.encode(errors="replace"), self._code.encode())

    def _lead_to(self, page: str, scope: Scope) -> Response:
        query = scope["query_string"].decode("latin-1")
        return RedirectResponse(self._link + quote(page) + (f"?{query}" if query else ""))
