"""A visitor without a browser. It speaks the app's own websocket protocol, as the page does."""

import re
import time
from contextlib import ExitStack
from typing import Any

import requests
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.sync.client import connect

_TIMEOUT = 60


class ProtocolVisitor:
    def __init__(self, url: str, join_path: str, resources: ExitStack) -> None:
        self._url, self._http = url, resources.enter_context(requests.Session())
        self._http.get(url + join_path, timeout=_TIMEOUT).raise_for_status()
        self._http.get(f"{url}/_stcore/health", timeout=_TIMEOUT)  # Sets the cookie for uploads.
        cookies = "; ".join(f"{cookie.name}={cookie.value}" for cookie in self._http.cookies)
        address = f"{url.replace('http', 'ws')}/_stcore/stream"
        self._socket = resources.enter_context(
            connect(address, additional_headers={"Cookie": cookies}, max_size=None, proxy=None)
        )
        self._page = self._page_hash = self._query = self._session = ""
        self._states: dict[str, WidgetState] = {}
        self._widgets: dict[str, Any] = {}
        self._refresh: Any = None
        self._fetched: set[str] = set()
        self.html = ""

    def go(self, page: str) -> None:
        self._page, self._page_hash, self._states = page.lower(), "", {}
        self._run()

    def open_tab(self, title: str) -> None:
        self._set(WidgetState(id=self._widgets["tabs"].id, string_value=title))

    def choose(self, label: str, option: str) -> None:
        self._set(WidgetState(id=self._widgets[label].id, string_value=option))

    def enter(self, label: str, number: int) -> None:
        self._set(WidgetState(id=self._widgets[label].id, double_value=number))

    def press(self, label: str) -> None:
        self._run(WidgetState(id=self._widgets[label].id, trigger_value=True))

    def wait_for_button(self, label: str, deadline: float) -> None:
        """Refreshes as often as the page asks a browser to."""
        while label not in self._widgets:
            if time.monotonic() > deadline or not self._refresh:
                raise TimeoutError(f"'{label}' never appeared")
            time.sleep(self._refresh.interval)
            self._run(fragment=self._refresh.fragment_id)

    def upload(self, name: str, content: bytes) -> None:
        request = BackMsg()
        request.file_urls_request.session_id = self._session
        request.file_urls_request.file_names.append(name)
        self._socket.send(request.SerializeToString())
        while not (message := self._receive()).HasField("file_urls_response"):
            pass
        [urls] = message.file_urls_response.file_urls
        token = {"X-Xsrftoken": str(self._http.cookies["_streamlit_xsrf"])}
        self._http.put(
            self._url + urls.upload_url,
            files={"file": (name, content)},
            headers=token,
            timeout=_TIMEOUT,
        ).raise_for_status()
        state = WidgetState(id=self._widgets["Drop one image, many, or a zip"].id)
        state.file_uploader_state_value.uploaded_file_info.add(
            name=name, size=len(content), file_id=urls.file_id, file_urls=urls
        )
        self._set(state)
        if f'alt="{name}"' not in self.html:
            raise RuntimeError("The upload was not classified")

    def _set(self, state: WidgetState) -> None:
        self._states[state.id] = state
        self._run()

    def _run(self, *triggers: WidgetState, fragment: str = "") -> None:
        """Until the page is drawn, and its pictures are fetched."""
        request = BackMsg()
        wish = request.rerun_script
        wish.page_name, wish.query_string = self._page, self._query
        wish.page_script_hash = self._page_hash
        wish.fragment_id, wish.is_auto_rerun = fragment, bool(fragment)
        wish.widget_states.widgets.extend([*self._states.values(), *triggers])
        self._socket.send(request.SerializeToString())
        while True:
            message = self._receive()
            match message.WhichOneof("type"):
                case "new_session":
                    self._session = message.new_session.initialize.session_id
                    if not message.metadata.run.fragment_ids:
                        self._widgets, self._refresh, self.html = {}, None, ""
                case "navigation":
                    self._page_hash = message.navigation.page_script_hash
                case "page_info_changed":
                    self._query = message.page_info_changed.query_string
                case "auto_rerun":
                    self._refresh = message.auto_rerun
                case "delta":
                    self._note(message.delta)
                case "script_finished" if (
                    message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN
                ):
                    break
        for address in set(re.findall(r'src="(api/[^"]+)"', self.html)) - self._fetched:
            self._http.get(f"{self._url}/{address}", timeout=_TIMEOUT).raise_for_status()
            self._fetched.add(address)

    def _note(self, delta: Any) -> None:
        if delta.add_block.HasField("tab_container"):
            self._widgets["tabs"] = delta.add_block.tab_container
        if not (kind := delta.new_element.WhichOneof("type")):
            return
        element = getattr(delta.new_element, kind)
        if kind == "exception" or (kind == "alert" and element.format == element.ERROR):
            raise RuntimeError(f"The page shows an error: {element}")
        if kind == "html":
            self.html += element.body
        elif kind == "bidi_component":
            self.html += element.json.replace('\\"', '"')
        elif hasattr(element, "id") and hasattr(element, "label"):
            self._widgets[element.label] = element
            if getattr(element, "set_value", False):  # A browser would take the server's value.
                self._states.pop(element.id, None)

    def _receive(self) -> Any:
        received = self._socket.recv(_TIMEOUT)
        assert isinstance(received, bytes)
        return ForwardMsg.FromString(received)
