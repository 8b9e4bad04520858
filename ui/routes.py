"""Addresses beside the pages, for what a browser should fetch by itself and keep."""

from importlib.resources import files

from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Route

from classifier import images
from classifier.data.dataset import Dataset, find_dataset
from classifier.data.records import ImageRecord
from classifier.errors import WorkbenchError
from classifier.runs.run import Run, open_run
from classifier.workspace import Workspace
from ui import markup

PLOTLY_URL = "api/plotly.js"

_PRIVATE = {"Cross-Origin-Resource-Policy": "same-origin", "X-Content-Type-Options": "nosniff"}


def thumbnail(dataset: Dataset, image: ImageRecord) -> markup.Html:
    return markup.picture(f"api/datasets/{dataset.id}/{image.digest}.jpg", image.path, image.width)


def curves_url(run: Run) -> str:
    return f"api/runs/{run.id}/curves.csv"


def _plotly(request: Request) -> Response:
    """The copy inside the plotly package, so that charts need no network."""
    # Declaring the encoding skips gzip, which costs more than it saves on one machine.
    headers = {"Cache-Control": "max-age=86400", "Content-Encoding": "identity"}
    path = files("plotly") / "package_data" / "plotly.min.js"
    return FileResponse(str(path), media_type="text/javascript", headers=headers)


def _thumbnail(request: Request) -> Response:
    try:
        dataset = find_dataset(Workspace.default(), request.path_params["dataset"])
        image = dataset and dataset.snapshot.by_digest.get(request.path_params["digest"])
        if not dataset or not image:
            return PlainTextResponse("There is no such image.", 404)
        content = images.thumbnail(dataset.pack.picture(image))
    except WorkbenchError as error:
        return PlainTextResponse(str(error), 404)
    headers = {**_PRIVATE, "Cache-Control": "private, max-age=86400, immutable"}
    return Response(content, media_type="image/jpeg", headers=headers)


def _curves(request: Request) -> Response:
    try:
        run = open_run(Workspace.default(), request.path_params["run"])
    except WorkbenchError as error:
        return PlainTextResponse(str(error), 404)
    headers = {**_PRIVATE, "Cache-Control": "no-store"}
    return Response(run.history.to_csv(), media_type="text/csv", headers=headers)


ROUTES = [
    Route(f"/{PLOTLY_URL}", _plotly),
    Route("/api/datasets/{dataset}/{digest}.jpg", _thumbnail),
    Route("/api/runs/{run}/curves.csv", _curves),
]
