"""What routes send to the modules, in the form that requests.js reads."""

import base64
import io
import json
from typing import Any

import numpy as np
from starlette.responses import Response

from classifier.core import images


def json_response(content: object) -> Response:
    """NumPy's arrays and numbers may be part of it."""
    # Declaring the encoding skips gzip, which would delay every stroke.
    text = json.dumps(content, default=_plain)
    return Response(text, 200, {"Content-Encoding": "identity"}, "application/json")


def png(pixels: images.Pixels) -> bytes:
    images.to_picture(pixels).save(content := io.BytesIO(), "PNG", compress_level=1)
    return content.getvalue()


def png_address(pixels: images.Pixels) -> str:
    return f"data:image/png;base64,{base64.b64encode(png(pixels)).decode()}"


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    array = value if value.dtype == np.int8 else value.astype(np.float32, copy=False)
    content = base64.b64encode(array.tobytes()).decode()
    return {"type": array.dtype.name, "shape": array.shape, "base64": content}
