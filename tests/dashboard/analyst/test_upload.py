"""An upload never reaches the disk."""

import asyncio
import tempfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from starlette.formparsers import MultiPartParser
from starlette.requests import Request

from marlr_core.dashboard.analyst.upload import keep_uploads_in_memory

DATA = b"a,b\n" * 2**20


async def receive_upload():
    """Parse a request as Streamlit's upload route does."""
    body = b'--edge\r\nContent-Disposition: form-data; name="f"; filename="t.csv"\r\n\r\n'

    async def receive():
        return {"type": "http.request", "body": body + DATA + b"\r\n--edge--\r\n"}

    headers = [(b"content-type", b"multipart/form-data; boundary=edge")]
    async with Request({"type": "http", "headers": headers}, receive).form() as form:
        return await form["f"].read()


def test_a_large_upload_is_not_spooled(monkeypatch):
    def refuse(**_):
        raise PermissionError("written to disk")

    monkeypatch.setattr(tempfile, "TemporaryFile", refuse)
    monkeypatch.setattr(MultiPartParser, "spool_max_size", 2**20)
    with ThreadPoolExecutor() as threads:  # The browser tests keep an event loop on this thread.
        with pytest.raises(PermissionError):
            threads.submit(asyncio.run, receive_upload()).result()
        keep_uploads_in_memory()
        assert threads.submit(asyncio.run, receive_upload()).result() == DATA
