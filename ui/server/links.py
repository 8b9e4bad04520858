"""How pages point at what `ui.server.lifespan.routes` serves."""

from urllib.parse import quote

from classifier.core import markup
from classifier.data.store.dataset import Dataset
from classifier.data.store.records import ImageRecord
from classifier.runs.run import Run

PLOTLY_URL = "api/plotly.js"


def thumbnail_url(dataset: Dataset, digest: str) -> str:
    return f"api/datasets/{dataset.id}/{digest}.jpg"


def thumbnail(dataset: Dataset, image: ImageRecord) -> markup.Html:
    url = thumbnail_url(dataset, image.digest)
    if image.scale:  # Browsers keep thumbnails, and a brighter image can change the scale.
        url += f"?scale={image.scale.name}"
    return markup.picture(url, image.path, image.width)


def thumbnail_if_kept(dataset: Dataset | None, digest: str) -> markup.Html:
    """A run outlives its dataset's pictures."""
    image = dataset and dataset.snapshot.by_digest.get(digest)
    return thumbnail(dataset, image) if dataset and image else markup.Html()


def curves_url(run: Run) -> str:
    return f"api/runs/{run.id}/curves.csv"


def bursts_url(dataset: Dataset) -> str:
    return f"api/datasets/{dataset.id}/bursts"


def frames_url(model_name: str) -> str:
    return f"api/runs/{quote(model_name, safe='')}/frames"
