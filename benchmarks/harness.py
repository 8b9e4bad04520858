"""A real server on loopback and a real Chromium, for the benchmarks and the browser tests."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import psutil
from playwright.sync_api import Browser, Locator, Page, sync_playwright

ROOT = Path(__file__).resolve().parent.parent
COMMAND = (sys.executable, "-m", "classifier")
SHARING = (*COMMAND, "app", "--share", "--address", "127.0.0.1", "--port")

QUIET_CHROMIUM = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
]

# Shorter than the half second between a live chart's updates.
_AT_REST = """() => {
    const idle = document.querySelector('[data-test-script-state="notRunning"]');
    if (!idle || document.querySelector('[data-stale="true"]')) window.busyAt = performance.now();
    return performance.now() - (window.busyAt ??= performance.now()) > 150;
}"""


def find_chromium() -> str | None:
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium(*flags: str) -> Iterator[Browser]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=find_chromium(), args=[*QUIET_CHROMIUM, *flags]
        )
        yield browser
        browser.close()


@contextmanager
def standalone_chromium(
    profile: Path, *flags: str
) -> Iterator[tuple[psutil.Process, Callable[[], AbstractContextManager[Page]]]]:
    """A browser that runs by itself, and a way to drive its one page for a while."""
    port = free_port()
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    own = ["--headless", f"--remote-debugging-port={port}", f"--user-data-dir={profile}", *as_root]
    command = [str(find_chromium()), *QUIET_CHROMIUM, *own, *flags, "about:blank"]

    @contextmanager
    def attach() -> Iterator[Page]:
        with sync_playwright() as playwright:
            browser = playwright.chromium.connect_over_cdp(f"http://127.0.0.1:{port}")
            yield browser.contexts[0].pages[0]

    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            _wait_for_port(process, port)
            yield psutil.Process(process.pid), attach
        finally:
            process.terminate()


def _wait_for_port(process: subprocess.Popen[bytes], port: int) -> None:
    deadline = time.monotonic() + 60
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.02)
    process.kill()
    raise RuntimeError(f"It did not start: {process.args!r}")


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


class Server:
    """The app, started by `command` followed by a port number."""

    def __init__(
        self, home: Path, command: Sequence[str] = (*COMMAND, "app", "--port"), folder: Path = ROOT
    ) -> None:
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.home = home
        self._command, self._folder = [*command, str(self.port)], folder

    def __enter__(self) -> "Server":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stop(self) -> None:
        self.process.terminate()
        try:
            self.process.wait(10)
        except subprocess.TimeoutExpired:
            self.process.kill()

    def start(self) -> None:
        headless = os.environ.get("STREAMLIT_SERVER_HEADLESS", "true")
        settings = {"CNN_WORKBENCH_HOME": str(self.home), "STREAMLIT_SERVER_HEADLESS": headless}
        self.process = subprocess.Popen(
            self._command,
            cwd=self._folder,
            env=os.environ | settings,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
        )
        _wait_for_port(self.process, self.port)


def current(locator: Locator) -> Locator:
    """In mid-redraw an element that has moved is there twice. This leaves out its old copy."""
    return locator.and_(locator.page.locator(':not([data-stale="true"] *)'))


def field(page: Page, label: str) -> Locator:
    """A number or text field."""
    return current(page.locator(f'input[aria-label="{label}"]'))


def choose(page: Page, label: str, option: str) -> None:
    """Pick an option of a select box."""
    settle(page)  # A redraw would close the list.
    current(page.get_by_role("combobox", name=label, exact=True)).click()
    page.get_by_role("option", name=option, exact=True).click()
    settle(page)


def enter(page: Page, label: str, value: object) -> None:
    """Type into a number or text field."""
    settle(page)
    field(page, label).fill(str(value))
    field(page, label).press("Enter")
    settle(page)


def settle(page: Page) -> None:
    """Wait until the page has been drawn again, and what it replaced has gone."""
    page.evaluate("window.busyAt = performance.now()")
    page.wait_for_function(_AT_REST, polling=20)


def press(page: Page, label: str) -> None:
    button = current(page.get_by_role("button", name=label)).locator("visible=true").first
    button.wait_for()
    settle(page)
    button.click()
    settle(page)


def open_tab(page: Page, name: str) -> None:
    settle(page)
    page.get_by_role("tab", name=name).click()
    settle(page)


def draw(page: Page, points: Sequence[tuple[float, float]]) -> None:
    """One stroke on the drawing pad. The points are shares of its width and height."""
    box = page.get_by_label("Drawing pad").bounding_box()
    assert box
    first, *rest = ((box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in points)
    page.mouse.move(*first)
    page.mouse.down()
    for point in rest:
        page.mouse.move(*point, steps=4)
    page.mouse.up()
