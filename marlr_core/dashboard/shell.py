"""The HTML that a browser gets first: Streamlit's own, with `browser.js` in its head."""

from collections.abc import Collection
from importlib.resources import files
from pathlib import Path

import streamlit as st
from starlette.responses import HTMLResponse
from starlette.types import ASGIApp, Receive, Scope, Send

_STATIC = Path(st.__file__).parent / "static"


class Shell:
    """Middleware. A script sent by a page would come too late for the page's first run."""

    def __init__(self, app: ASGIApp, pages: Collection[str]) -> None:
        self._app = app
        base = f"/{st.get_option('server.baseUrlPath').strip('/')}".rstrip("/")
        self._paths = {f"{base}/{page}" for page in ("", *pages)}
        script = files(__package__).joinpath("browser.js").read_text(encoding="utf-8")
        index = (_STATIC / "index.html").read_text(encoding="utf-8")
        # Streamlit fetches its largest script only when the first chart is waiting for it.
        charts = "".join(
            f'<script type="module" src="./static/js/{path.name}"></script>'
            for path in _STATIC.glob("static/js/PlotlyChart.*.js")
        )
        self._html = index.replace("</head>", f"<script>{script}</script>{charts}</head>")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_page = scope.get("method") == "GET" and scope["path"] in self._paths
        app = HTMLResponse(self._html, headers={"Cache-Control": "no-cache"}) if is_page else None
        await (app or self._app)(scope, receive, send)
