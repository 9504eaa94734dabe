import asyncio
from concurrent.futures import ThreadPoolExecutor

from streamlit import net_util
from streamlit.web.server.server_util import is_url_from_allowed_origins

from marlr_core.dashboard.warmup import kernels_ready, warming_up


def test_a_started_server_refuses_a_foreign_page_without_a_request_going_out(monkeypatch):
    requests = []
    monkeypatch.setattr(net_util, "_make_blocking_http_get", lambda url, **_: requests.append(url))
    monkeypatch.setattr(net_util, "get_internal_ip", lambda: "127.0.0.1")
    monkeypatch.setattr(net_util, "get_external_ip", net_util.get_external_ip.__wrapped__)

    async def visit():
        async with warming_up(None):
            return is_url_from_allowed_origins("http://elsewhere.example")

    # Playwright keeps an event loop running on this thread.
    with ThreadPoolExecutor(1) as other:
        assert not other.submit(asyncio.run, visit()).result()
    assert requests == []
    assert kernels_ready.wait(120)
