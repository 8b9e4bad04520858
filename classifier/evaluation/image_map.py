"""A flat map of a run's images, on which those that the model finds alike lie together."""

from typing import NamedTuple

import numpy as np

from classifier.core.arrays import Floats
from classifier.core.threads import Progress
from classifier.inference.scoring import outputs_for
from classifier.models.scaling import Scaling
from classifier.runs.records import Example
from classifier.runs.run import Run

MOST_IMAGES = 600


class Place(NamedTuple):
    example: Example
    x: float
    y: float


def image_map(run: Run, progress: Progress) -> list[Place]:
    # Digests are as good as random, so this is a fair sample, and the same each time.
    examples = sorted(run.examples.all, key=lambda example: example.digest)[:MOST_IMAGES]
    rows = outputs_for(
        run, run.dataset(), [example.digest for example in examples], progress
    ).embedding
    widths = [base.features for base in run.model.bases] or [rows.shape[1]]
    places = lay_out(Scaling.fit(rows, widths, length=1)(rows), progress)
    return [Place(example, *place) for example, place in zip(examples, places, strict=True)]


def lay_out(rows: Floats, progress: Progress) -> list[list[float]]:
    """An x and a y for each row of features, by t-SNE."""
    progress("Laying out the map", 0, 0)
    from sklearn.decomposition import PCA  # It takes a second to load.
    from sklearn.manifold import TSNE

    rows = PCA(min(30, *rows.shape), random_state=0).fit_transform(rows)
    layout = TSNE(perplexity=min(25, len(rows) / 4), max_iter=400, random_state=0, angle=0.8)
    places: list[list[float]] = np.nan_to_num(layout.fit_transform(rows)).round(2).tolist()
    return places
