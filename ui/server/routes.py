"""Addresses beside the pages, for what a browser fetches by itself. Each checks whose it is."""

import re
import tempfile
import threading
from collections.abc import Awaitable, Callable
from functools import partial
from importlib.resources import files
from urllib.parse import quote

from cachetools import LRUCache, cached
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route

from classifier.core import images
from classifier.core.errors import WorkbenchError, explain
from classifier.core.workspace import Workspace
from classifier.data.store.dataset import Dataset, find_dataset
from classifier.data.store.records import ImageRecord
from classifier.runs.run import open_run
from ui.browser import modules
from ui.learning import views as learning
from ui.server import access, camera_routes
from ui.server.links import PLOTLY_URL
from ui.walk import routes as walk
from ui.widgets import downloads

Handler = Callable[[Request, Workspace, bytes], Response]

_PRIVATE = {"Cross-Origin-Resource-Policy": "same-origin", "X-Content-Type-Options": "nosniff"}
# Declaring the encoding skips gzip, which costs more than it saves.
_AS_IT_IS = {"Content-Encoding": "identity"}
_THUMBNAIL_BYTES = 30 * 10**6
_LARGE_SIDE = 1600


def _private(handler: Handler) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        # Another site's page can post here, but not with a header of its own.
        if request.method == "POST" and "x-workbench" not in request.headers:
            return PlainTextResponse("Only the app's own pages may post here.", 403)
        try:
            workspace = access.workspace_for(request.cookies)
            body = await request.body() if request.method == "POST" else b""
            response = await run_in_threadpool(handler, request, workspace, body)
        except WorkbenchError as error:
            response = PlainTextResponse(str(error), 400 if request.method == "POST" else 404)
        except OSError as error:
            response = PlainTextResponse(explain(error), 507)
        response.headers.update(_PRIVATE)
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    return endpoint


def _plotly(request: Request) -> Response:
    """The copy inside the plotly package, so that charts need no network."""
    path = files("plotly") / "package_data" / "plotly.min.js"
    headers = {"Cache-Control": "max-age=86400", **_AS_IT_IS}
    return FileResponse(str(path), media_type="text/javascript", headers=headers)


def _thumbnail(request: Request, workspace: Workspace, body: bytes) -> Response:
    dataset = find_dataset(workspace, request.path_params["dataset"])
    image = dataset and dataset.snapshot.by_digest.get(request.path_params["digest"])
    if not dataset or not image:
        raise WorkbenchError("There is no such image.")
    headers = {"Cache-Control": "private, max-age=86400, immutable", "Vary": "Cookie", **_AS_IT_IS}
    if "large" in request.query_params:
        picture = dataset.pack.picture(image, _LARGE_SIDE // 2)
        return Response(images.thumbnail(picture, _LARGE_SIDE), 200, headers, "image/jpeg")
    return Response(_thumbnail_of(dataset, image), 200, headers, "image/jpeg")


@cached(
    LRUCache(_THUMBNAIL_BYTES, len),
    key=lambda dataset, image: (dataset.folder, image.picture_key),
    condition=threading.Condition(),
)
def _thumbnail_of(dataset: Dataset, image: ImageRecord) -> bytes:
    """A whole class asks for the same ones at once."""
    return images.thumbnail(dataset.pack.picture(image))


def _curves(request: Request, workspace: Workspace, body: bytes) -> Response:
    run = open_run(workspace, request.path_params["run"])
    return Response(run.history.to_csv(), media_type="text/csv")


def _download(request: Request, workspace: Workspace, body: bytes) -> Response:
    offer = downloads.OFFERS.get(request.path_params["token"])
    if not offer or offer.owner != workspace:
        raise WorkbenchError("This download has expired. Reload the page.")
    file = tempfile.TemporaryFile()  # noqa: SIM115 (closed once it is sent)
    offer.write(file)
    name = quote(re.sub(r'[\\/:*?"<>|\x00-\x1f]', "_", offer.file_name))
    headers = {
        "Content-Disposition": f"attachment; filename*=utf-8''{name}",
        "Content-Length": str(file.seek(0, 2)),
        **_AS_IT_IS,
    }
    file.seek(0)
    chunks = iter(partial(file.read, 2**20), b"")
    return StreamingResponse(
        chunks, 200, headers, "application/octet-stream", BackgroundTask(file.close)
    )


ROUTES = [
    Route(f"/{PLOTLY_URL}", _plotly),
    Route(modules.ROUTE, modules.serve),
    Route("/api/datasets/{dataset}/{digest}.jpg", _private(_thumbnail)),
    Route("/api/datasets/{dataset}/bursts", _private(camera_routes.add_burst), methods=["POST"]),
    Route("/api/runs/{run}/curves.csv", _private(_curves)),
    Route("/api/runs/{run}/snapshots", _private(learning.send_snapshots)),
    # Typed classes stand where a run would, and may hold slashes.
    Route("/api/runs/{run:path}/frames", _private(camera_routes.classify_frame), methods=["POST"]),
    Route("/api/runs/{run:path}/walk/overview", _private(walk.send_overview), methods=["POST"]),
    Route("/api/runs/{run:path}/walk/close-up", _private(walk.send_close_up), methods=["POST"]),
    Route("/api/runs/{run:path}/walk/heatmap", _private(walk.send_heatmap), methods=["POST"]),
    Route("/api/runs/{run:path}/walk/patches", _private(walk.send_patches)),
    Route("/api/runs/{run}/walk/examples/{digest}.png", _private(walk.send_example)),
    Route("/api/downloads/{token}", _private(_download)),
]
