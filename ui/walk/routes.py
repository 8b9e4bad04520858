"""Where walk.js gets its numbers. A posted body is a picture, and is not stored."""

from starlette.requests import Request
from starlette.responses import Response

from classifier.core import images, markup
from classifier.core.errors import RunError
from classifier.core.workspace import Workspace
from classifier.inference import drawing, heatmaps
from classifier.inference.walk import close_ups, digit_reader
from classifier.inference.walk.network import OpenNetwork, network_named
from classifier.inference.walk.overview import overview
from classifier.inference.walk.patches import strongest_patches
from classifier.runs.run import open_run
from ui.browser.payloads import json_response, png, png_address


def send_overview(request: Request, workspace: Workspace, body: bytes) -> Response:
    network = _network(request, workspace)
    pixels = network.predictor.pixels_of(body)
    pairs = (page.partition(":") for page in request.query_params.getlist("page"))
    view = overview(network, pixels, {_number(count): _number(page) for count, _, page in pairs})
    if "seen" in request.query_params:
        view["seen"] = png_address(pixels)
    return json_response(view)


def send_close_up(request: Request, workspace: Workspace, body: bytes) -> Response:
    network, query = _network(request, workspace), request.query_params
    position, channel = _number(query.get("step")), _number(query.get("channel"))
    source = _number(query["source"]) if "source" in query else None
    pixels = network.predictor.pixels_of(body)
    return json_response(close_ups.close_up(network, pixels, position, channel, source))


def send_heatmap(request: Request, workspace: Workspace, body: bytes) -> Response:
    predictor = _network(request, workspace).predictor
    label = _number(request.query_params.get("label")) % len(predictor.classes)
    pixels = predictor.pixels_of(body)
    picture = drawing.with_heat(pixels, heatmaps.heatmap(predictor.model, pixels, label))
    return json_response({"picture": png_address(picture), "name": predictor.classes[label]})


def send_patches(request: Request, workspace: Workspace, body: bytes) -> Response:
    position, channel = (_number(request.query_params.get(name)) for name in ("step", "channel"))
    found, searched = strongest_patches(_network(request, workspace), position, channel)
    patches = [
        {
            "picture": markup.data_address(images.thumbnail(images.to_picture(patch.pixels))),
            "row": patch.row,
            "column": patch.column,
            "value": patch.value,
        }
        for patch in found
    ]
    return json_response({"patches": patches, "searched": searched})


def send_example(request: Request, workspace: Workspace, body: bytes) -> Response:
    """A dataset's image as the run's network sees it, without loss."""
    run = open_run(workspace, request.path_params["run"])
    dataset = run.dataset()
    if not (image := dataset.snapshot.by_digest.get(request.path_params["digest"])):
        raise RunError("The dataset no longer has this image. Reload the page.")
    headers = {"Cache-Control": "private, max-age=86400, immutable", "Vary": "Cookie"}
    return Response(png(dataset.pack.pixels(image, run.model.input)), 200, headers, "image/png")


def _network(request: Request, workspace: Workspace) -> OpenNetwork:
    name = request.path_params["run"]
    return digit_reader.network() if name == digit_reader.NAME else network_named(workspace, name)


def _number(text: str | None) -> int:
    try:
        return int(text or "")
    except ValueError:
        raise RunError("The request lacks a whole number. Reload the page.") from None
