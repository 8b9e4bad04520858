"""The components in a page, and the route that sends a run's snapshots."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, sqrt

from PIL import Image, ImageOps
from starlette.requests import Request
from starlette.responses import Response

from classifier.core import markup
from classifier.core.threads import map_in_threads
from classifier.core.workspace import Workspace
from classifier.data.store.dataset import Dataset, find_dataset
from classifier.evaluation.image_map import Place
from classifier.runs import snapshots
from classifier.runs.run import Run, open_run
from ui.browser import modules
from ui.browser.payloads import json_response
from ui.server import links
from ui.widgets.chart import COLOURS

_SPRITE_SIDE = 40


def learning(run: Run, chart_name: str) -> None:
    """Live while the run trains, and then a replay, which is tied to that chart."""
    if not run.files.snapshots.exists():
        return
    data = {
        "url": f"api/runs/{run.id}/snapshots",
        "size": run.files.snapshots.stat().st_size,
        "isLive": run.is_active,
        "chart": chart_name,
    }
    modules.mount("learning/learning.js", data, key=f"learning_{run.id}")


def send_snapshots(request: Request, workspace: Workspace, body: bytes) -> Response:
    """Those from an offset on. The first answer also describes their images."""
    run = open_run(workspace, request.path_params["run"])
    asked = request.query_params.get("from", "")
    offset = min(int(asked), snapshots.MAX_BYTES) if asked.isdecimal() else 0
    found, next_offset = snapshots.read(run.files.snapshots, offset)
    answer = {"snapshots": [vars(snapshot) for snapshot in found], "next": next_offset}
    if found and not offset:
        dataset = find_dataset(workspace, run.info.dataset_id)
        validation = dict(enumerate(run.examples.splits["validation"]))
        images = [
            {
                "label": example.label,
                "url": dataset and links.thumbnail_url(dataset, example.digest),
            }
            for example in filter(None, map(validation.get, found[0].images))
        ]
        answer |= {"images": images, "classes": run.classes, "colours": COLOURS}
    return json_response(answer)


def sprite_sheet(dataset: Dataset, digests: Sequence[str]) -> str:
    """The address of one square JPEG, with all these pictures in its rows."""

    def sprite(digest: str) -> Image.Image:
        picture = dataset.pack.picture(dataset.snapshot.by_digest[digest])
        return ImageOps.fit(picture, (_SPRITE_SIDE, _SPRITE_SIDE), Image.Resampling.BILINEAR)

    across = ceil(sqrt(len(digests)))
    sheet = Image.new("RGB", (across * _SPRITE_SIDE, across * _SPRITE_SIDE))
    for number, picture in enumerate(map_in_threads(sprite, digests)):
        row, column = divmod(number, across)
        sheet.paste(picture, (column * _SPRITE_SIDE, row * _SPRITE_SIDE))
    sheet.save(content := io.BytesIO(), "JPEG", quality=80)
    return markup.data_address(content.getvalue())


@dataclass(frozen=True)
class PictureMap:
    places: Sequence[Place]
    sprites: str

    @classmethod
    def of(cls, places: Sequence[Place], dataset: Dataset) -> "PictureMap":
        return cls(places, sprite_sheet(dataset, [place.example.digest for place in places]))

    def show(self, run: Run, dataset: Dataset) -> None:
        data = {
            "images": [
                {"label": p.example.label, "url": links.thumbnail_url(dataset, p.example.digest)}
                for p in self.places
            ],
            "places": [[place.x, place.y] for place in self.places],
            "sprites": self.sprites,
            "classes": run.classes,
            "colours": COLOURS,
        }
        modules.mount("learning/picture_map.js", data, key=f"map_{hash((run.id, self.sprites))}")
