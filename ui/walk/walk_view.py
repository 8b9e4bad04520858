"""The walk in a page."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, islice, zip_longest
from typing import Any
from urllib.parse import quote

from streamlit.typing import UploadedFile

from classifier.core.errors import ImageError
from classifier.data.sources import opening
from classifier.data.store.dataset import Dataset, find_dataset
from classifier.inference.predictor import Predictor
from classifier.inference.walk import digit_reader, overview
from classifier.inference.walk.network import OpenNetwork, open_network
from classifier.runs.examples import images_to_try
from classifier.runs.run import Run
from ui import session
from ui.browser import modules
from ui.browser.payloads import png_address
from ui.capture.camera import paper_for

_EXAMPLES = 10
_SHORT_NAME = 5


def show(predictor: Predictor, uploads: Sequence[UploadedFile]) -> None:
    """It offers the photos that were uploaded to the page, and then some of the dataset's."""
    run = predictor.run
    dataset = find_dataset(run.workspace, run.info.dataset_id) if run else None
    version = predictor.version, *(upload.file_id for upload in uploads)
    examples = session.remembered("walk", version, lambda: _uploaded(predictor, uploads))
    if run and dataset:
        examples = [*examples, *_held_out(run, dataset)][:_EXAMPLES]
    options = {
        "modes": ["pictures", "draw", "camera"],
        "examples": examples,
        "paper": paper_for(dataset),
    }
    _mount(predictor.name, open_network(predictor), options)


def show_digit_reader() -> None:
    options = {"modes": ["draw"], "examples": [], "paper": "black", "demonstrate": True}
    _mount(digit_reader.NAME, digit_reader.network(), options)


def _mount(name: str, network: OpenNetwork, options: dict[str, Any]) -> None:
    data = {
        "url": f"api/runs/{quote(name, safe='')}/walk",
        "steps": overview.layout(network),
        "rows": overview.ROWS,
        "classes": min(len(network.predictor.classes), overview.CLASSES),
        "hasShortNames": max(map(len, network.predictor.classes)) <= _SHORT_NAME,
    }
    modules.mount("walk/walk.js", data | options, key=f"walk_{hash(network.predictor.version)}")


def _uploaded(predictor: Predictor, uploads: Sequence[UploadedFile]) -> list[dict[str, str]]:
    examples: list[dict[str, str]] = []
    if not uploads:
        return examples
    with opening.open_uploads((upload.name, upload) for upload in uploads) as source:
        for file in source.files:
            with suppress(ImageError):  # The Photos tab lists these, with the reason.
                address = png_address(predictor.pixels_of(file.read()))
                examples.append({"name": file.path, "address": address})
            if len(examples) == _EXAMPLES:
                break
    return examples


def _held_out(run: Run, dataset: Dataset) -> list[dict[str, str]]:
    """The classes take turns."""
    pools = images_to_try(run, dataset)
    pool = pools["test"] or pools.get("validation") or pools["train"]
    by_class: dict[str | None, list[dict[str, str]]] = {name: [] for name in run.classes}
    for image in pool:
        address = f"api/runs/{run.id}/walk/examples/{image.digest}.png"
        by_class[image.label].append({"name": image.label or "", "address": address})
    in_turns = chain.from_iterable(zip_longest(*by_class.values()))
    return list(islice(filter(None, in_turns), _EXAMPLES))
