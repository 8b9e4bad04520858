"""Where the recorder and the live view post their frames, so that a frame costs no rerun."""

import base64
import json

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from classifier.core import images, markup
from classifier.core.errors import DatasetError
from classifier.core.workspace import Workspace
from classifier.data.store import bursts
from classifier.data.store.dataset import find_dataset
from classifier.inference import drawing, heatmaps
from classifier.inference.predictor import predictor_named

_BARS = 6


def add_burst(request: Request, workspace: Workspace, body: bytes) -> Response:
    """The body is JSON: a label, and frames as data addresses."""
    if not (dataset := find_dataset(workspace, request.path_params["dataset"])):
        raise DatasetError("The dataset was deleted. Pick another, and record again.")
    try:
        sent = json.loads(body)
        label = str(sent["label"])
        frames = [base64.b64decode(frame.partition(",")[2]) for frame in sent["frames"]]
    except (ValueError, KeyError, TypeError, AttributeError):
        raise DatasetError("The recording arrived damaged. Record it again.") from None
    return JSONResponse({"frames": bursts.add(dataset, label, frames)})


def classify_frame(request: Request, workspace: Workspace, body: bytes) -> Response:
    """The body is a picture. It is not stored."""
    predictor = predictor_named(workspace, request.path_params["run"])
    pixels = predictor.pixels_of(body)
    prediction = predictor.predict_pixels(pixels)
    # A few classes keep their places, so that the bars move and the names don't.
    few = len(predictor.classes) <= _BARS
    answer = {
        "label": prediction.label,
        "unfamiliar": prediction.unfamiliar,
        "bars": list(prediction.probabilities.items()) if few else prediction.ranked(_BARS),
        "resize": predictor.spec.resize,
    }
    if "heatmap" in request.query_params:
        label = predictor.classes.index(prediction.label or "")
        heat = heatmaps.heatmap(predictor.model, pixels, label)
        picture = images.to_picture(drawing.with_heat(pixels, heat))
        answer["heatmap"] = markup.data_address(images.thumbnail(picture))
    return JSONResponse(answer)
