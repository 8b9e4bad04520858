"""Put the page together, with its style and scripts inside it."""

import base64
import html
import json
import zlib
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from classifier.core.locations import APP_FOLDER
from classifier.core.markup import tag
from classifier.data.store.dataset import find_dataset
from classifier.exporting.formats import WEIGHTS_FILE
from classifier.exporting.web import library, looks
from classifier.inference.drawing import paper_of
from classifier.runs.run import Run

SERVED = "serve"
"""Stands in place of a format, for the page that a server sends."""
PAYLOAD_FILE = "payload.html"
SIGNATURE = b'<!doctype html>\n<meta name="generator" content="CNN Workbench">'
_PAD = APP_FOLDER / "ui" / "browser" / "pad.js"
_GZIP = 31  # As zlib's window bits.


def page(run: Run, info: Mapping[str, Any], notes: Sequence[str], payload: str = "") -> str:
    """`info` is what model-info.json holds, and `notes` are the lines of the footer."""
    chosen, is_served = looks.read(run), info["format"] == SERVED
    settings = {
        **info,
        "looks": [chosen.of(name).model_dump() for name in run.classes],
        "speak": chosen.speak,
        "paper": paper_of(find_dataset(run.workspace, run.info.dataset_id)),
        "library": {"src": library.URL, "integrity": library.INTEGRITY},
    }
    privacy = (
        "Pictures go to the computer that serves this page, which does not keep them."
        if is_served
        else "Your pictures stay on this device."
    )
    engine = "on-server.js" if is_served else "in-browser.js"
    scripts = (_PAD.read_text(encoding="utf-8"), _read(engine), _read("page.js"))
    return Template(_read("page.html")).substitute(
        title=html.escape(run.name),
        style=_read("page.css"),
        footer="".join(tag("p", line) for line in (f"{privacy} Made with CNN Workbench.", *notes)),
        payload=payload,
        info=json.dumps(settings).replace("<", "\\u003c"),  # No name can close the script element.
        script="\n".join(scripts),
    )


def pack(model: Path, tensorflow_js: bytes) -> None:
    """Replace a TensorFlow.js model's files with the elements that `in-browser.js` unpacks."""
    weights = model.with_name(WEIGHTS_FILE)
    # Bytes of like significance compress well side by side, and rounded ones are all zero.
    planes = np.fromfile(weights, np.uint8).reshape(-1, 4).T.tobytes()
    parts = {
        "library": zlib.compress(tensorflow_js, wbits=_GZIP),
        "model": zlib.compress(model.read_bytes(), wbits=_GZIP),
        "weights": _compress_noise(planes),
    }
    elements = (
        f'<script id="{name}" type="text/plain">{base64.b64encode(content).decode()}</script>'
        for name, content in parts.items()
    )
    model.with_name(PAYLOAD_FILE).write_text("\n".join(elements), encoding="ascii")
    model.unlink()
    weights.unlink()


def _compress_noise(content: bytes) -> bytes:
    """Weights have no repeated phrases, and searching for them makes a larger file, slowly."""
    compressor = zlib.compressobj(wbits=_GZIP, strategy=zlib.Z_RLE)
    return compressor.compress(content) + compressor.flush()


def _read(name: str) -> str:
    return (files("classifier.exporting.web") / name).read_text(encoding="utf-8")
