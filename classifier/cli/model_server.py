"""The `serve` command: one model's page and `POST /predict`, without TensorFlow or Streamlit."""

import asyncio
import socket
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message

from classifier.classroom import network
from classifier.cli.server import check_sharing
from classifier.cli.terminal import printable
from classifier.core.errors import ImageError, NotAnImageError, WorkbenchError
from classifier.core.hardware import usable_cores
from classifier.core.workspace import Workspace
from classifier.exporting.companions import served_page
from classifier.inference.predictor import Predictor
from classifier.runs.run import Run, open_run

MAX_UPLOAD_MB = 32
_UPLOADS_AT_ONCE = 32  # Others wait unread, which bounds the memory.
_UPLOAD_SECONDS = 60
_HOW_TO_SEND = "Send one image: as the request's body, or as the file of a multipart form."
_CODE_FORM = """<!doctype html>
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Image classifier</title>
<form style="max-width: 20rem; margin: 20vh auto; font: 1.2rem/2 system-ui, sans-serif">
  <label>Enter the code that came with this link.
    <input name="code" autocapitalize="characters" style="font: inherit; width: 10rem"></label>
  <button style="font: inherit">Open</button>
</form>"""


class ModelServer:
    def __init__(self, run: Run, code: str | None) -> None:
        """Without a code, it answers only its own computer."""
        self._predictor, self._page, self._code = Predictor.of(run), served_page(run), code
        self._threads = ThreadPoolExecutor(usable_cores())
        self._uploads = asyncio.Semaphore(_UPLOADS_AT_ONCE)

    def app(self) -> ASGIApp:
        routes = [Route("/", self._show_page), Route("/predict", self._predict, methods=["POST"])]
        app = Starlette(routes=routes, exception_handlers={HTTPException: _as_json})
        return app if self._code else network.with_host_check(app)

    def _admits(self, request: Request) -> bool:
        if not self._code:
            if network.is_from_elsewhere(request):
                raise HTTPException(
                    403, "This serves only its own computer. Start it with --share."
                )
            return True
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        given = request.query_params.get("code", bearer)
        return network.is_secret(given.strip().upper(), self._code)

    async def _show_page(self, request: Request) -> Response:
        return HTMLResponse(self._page) if self._admits(request) else HTMLResponse(_CODE_FORM, 403)

    async def _predict(self, request: Request) -> Response:
        if not self._admits(request):
            raise HTTPException(403, "The code is missing or wrong. Ask for the current link.")
        async with self._uploads:
            content = await _upload(request)
            loop = asyncio.get_running_loop()
            return JSONResponse(await loop.run_in_executor(self._threads, self._classify, content))

    def _classify(self, content: bytes) -> dict[str, Any]:
        try:
            pixels = self._predictor.pixels_of(content)
        except ImageError as error:
            raise HTTPException(
                415 if isinstance(error, NotAnImageError) else 422, str(error)
            ) from None
        answer = self._predictor.predict_pixels(pixels).summary()
        # Not `nearest`: the training images' names are private.
        return {key: answer[key] for key in ("label", "confidence", "probabilities", "unfamiliar")}


async def _upload(request: Request) -> bytes:
    received = 0

    def check_size(size: int) -> None:
        if size > MAX_UPLOAD_MB * 2**20:
            raise HTTPException(
                413, f"An image can be at most {MAX_UPLOAD_MB} MB. Send a smaller one."
            )

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        check_size(received)
        return message

    check_size(int(request.headers.get("content-length", 0)))
    try:
        async with asyncio.timeout(_UPLOAD_SECONDS):
            content = await _image_in(Request(request.scope, receive))
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, "The image did not arrive in time. Send it again.") from None
    if not content:
        raise HTTPException(400, f"No image arrived. {_HOW_TO_SEND}")
    return content


async def _image_in(request: Request) -> bytes:
    if not request.headers.get("content-type", "").startswith("multipart/form-data"):
        return await request.body()
    async with request.form(max_files=1) as form:
        uploads = [value for value in form.values() if isinstance(value, UploadFile)]
        return await uploads[0].read() if uploads else b""


async def _as_json(request: Request, error: Any) -> Response:
    return JSONResponse({"error": error.detail}, error.status_code, error.headers)


def serve_model(arguments: Namespace) -> None:
    check_sharing(arguments)
    run = open_run(Workspace.default(), arguments.run)
    code = network.new_code() if arguments.share else None
    config = uvicorn.Config(
        ModelServer(run, code).app(),
        ssl_certfile=arguments.certificate,
        ssl_keyfile=arguments.key,
        log_level="warning",
        ws="none",
        timeout_graceful_shutdown=2,
    )
    address = (arguments.address or "0.0.0.0") if arguments.share else "127.0.0.1"
    with _listen(address, arguments.port) as listener:
        url, *others = public_urls(arguments, address, listener.getsockname()[1])
        query = f"?code={code}" if code else ""
        if code:
            network.print_qr_code(f"{url}/{query}")
            print(f"The code is {code}.")
        print(printable(f"'{run.name}' is at {url}/{query} (Ctrl-C quits)"))
        for other in others:
            print(f"If that link doesn't open, try {other}/{query}")
        print(
            f'Programs post an image: curl --data-binary @photo.jpg "{url}/predict{query}"',
            flush=True,
        )
        uvicorn.Server(config).run([listener])


def public_urls(arguments: Namespace, address: str, port: int) -> list[str]:
    """One for each network that the server listens on, since the first may be a VPN."""
    if arguments.url:
        return [arguments.url.rstrip("/")]
    scheme = "https" if arguments.certificate else "http"
    hosts = network.own_addresses() if address == "0.0.0.0" else [address]
    return [f"{scheme}://{host}:{port}" for host in hosts]


def _listen(address: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((address, port))
    except (OSError, OverflowError) as error:
        raise WorkbenchError(
            f"Port {port} of {address} is in use or not allowed. Choose another with --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # Or each answer waits 40 ms.
    return listener
