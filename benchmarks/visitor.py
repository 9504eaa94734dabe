"""A visitor that speaks Streamlit's protocol without a browser.

A hundred real browsers would take the cores from the server that is being measured.
"""

import asyncio
import random
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import requests
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.asyncio.client import ClientConnection, connect
from websockets.typing import Subprotocol


class Visitor:
    """One browser tab on one page. `errors` collects the error pages that it was shown.

    `first_picture` is the seconds from the latest `rerun` to its first chart, once there is one.
    """

    def __init__(self, socket: ClientConnection, address: str, link: str) -> None:
        self._socket, self._address = socket, address
        self._page, _, self.query = link.partition("?")
        self._states: dict[str, WidgetState] = {}
        self._elements: dict[tuple[int, ...], Any] = {}
        self._started, self._finished = asyncio.Event(), asyncio.Event()
        self._upload_urls: asyncio.Queue[Any] = asyncio.Queue()
        self._asked = 0.0
        self.first_picture: float | None = None
        self.errors: list[str] = []

    async def rerun(self, patience: float | None = None) -> float | None:
        """Run the page and return the seconds that it took, or None if patience ran out."""
        message = BackMsg()
        message.rerun_script.page_name = self._page
        message.rerun_script.query_string = self.query
        shown = {widget.id for kind in ("slider", "file_uploader") for widget in self.shown(kind)}
        states = (state for widget, state in self._states.items() if widget in shown)
        message.rerun_script.widget_states.widgets.extend(states)
        self._started.clear()
        self._finished.clear()
        self._asked, self.first_picture = time.perf_counter(), None
        await self._socket.send(message.SerializeToString())
        try:
            await asyncio.wait_for(self._finished.wait(), patience)
        except TimeoutError:
            return None
        return time.perf_counter() - self._asked

    def move_slider(self, rng: random.Random, key: str = "") -> None:
        """Set one of the page's sliders, or the one with this key, to a random step."""
        sliders = [slider for slider in self.shown("slider") if slider.id.endswith(key)]
        if not sliders:
            return
        slider = rng.choice(sliders)
        state = self._states[slider.id] = WidgetState(id=slider.id)
        if slider.options:
            state.string_array_value.data.append(rng.choice(slider.options))
        else:
            step = rng.randint(0, round((slider.max - slider.min) / slider.step))
            state.double_array_value.data.append(min(slider.max, slider.min + step * slider.step))

    async def upload(self, name: str, data: bytes) -> None:
        request = BackMsg()
        request.file_urls_request.request_id = name
        request.file_urls_request.file_names.append(name)
        await self._socket.send(request.SerializeToString())
        urls = await self._upload_urls.get()
        await asyncio.to_thread(self._put, urls.upload_url, name, data)
        uploader = self.shown("file_uploader")[0]
        state = self._states[uploader.id] = WidgetState(id=uploader.id)
        state.file_uploader_state_value.uploaded_file_info.add(
            name=name, size=len(data), file_id=urls.file_id, file_urls=urls
        )

    def shown(self, kind: str) -> list[Any]:
        """The elements of one kind in the page's latest run."""
        elements = self._elements.values()
        return [getattr(element, kind) for element in elements if element.HasField(kind)]

    def _put(self, path: str, name: str, data: bytes) -> None:
        with requests.Session() as session:
            session.trust_env = False  # No proxy for loopback.
            session.get(f"http://{self._address}/_stcore/health")
            token = {"X-Xsrftoken": str(session.cookies["_streamlit_xsrf"])}
            url = f"http://{self._address}{path}"
            session.put(url, files={"file": (name, data)}, headers=token).raise_for_status()

    async def listen(self) -> None:
        async for payload in self._socket:
            assert isinstance(payload, bytes)
            message = ForwardMsg.FromString(payload)
            if message.HasField("new_session"):
                self._elements.clear()
                self._started.set()
            elif message.HasField("file_urls_response"):
                self._upload_urls.put_nowait(message.file_urls_response.file_urls[0])
            elif message.HasField("page_info_changed"):
                self.query = message.page_info_changed.query_string
            elif message.HasField("page_not_found"):
                self.errors.append(f"No page {self._page}")
            elif message.HasField("script_finished"):
                if (
                    self._started.is_set()
                    and message.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY
                ):
                    self._finished.set()
            elif message.delta.HasField("new_element"):
                element = message.delta.new_element
                self._elements[tuple(message.metadata.delta_path)] = element
                is_picture = element.HasField("plotly_chart") and self._started.is_set()
                if is_picture and self.first_picture is None:
                    self.first_picture = time.perf_counter() - self._asked
                if element.HasField("exception"):
                    self.errors.append(f"{self._page}: {element.exception.message}")


@asynccontextmanager
async def visit(port: int, link: str) -> AsyncIterator[Visitor]:
    address = f"127.0.0.1:{port}"
    async with connect(
        f"ws://{address}/_stcore/stream",
        subprotocols=[Subprotocol("streamlit")],
        max_size=None,
        proxy=None,
        open_timeout=60,
        ping_interval=None,
    ) as socket:
        visitor = Visitor(socket, address, link)
        listening = asyncio.create_task(visitor.listen())
        try:
            yield visitor
        finally:
            listening.cancel()
